"""The one rule of staleness: a result holds for as long as the digest of its inputs is the same."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from search_or_label import hdf5
from search_or_label.arrays import Arrays
from search_or_label.errors import StudyError

Result = TypeVar("Result")

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*from search_or_label([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DIGEST = "digest"


def digest(content: object) -> str:
    """A short text that changes when `content` does: JSON, arrays, tables and dataclasses."""
    return _hash(json.dumps(content, default=_as_json).encode())


def array_digest(values: NDArray[Any]) -> str:
    return _hash(f"{values.dtype}{values.shape}".encode() + values.tobytes())


@cache
def code_digest(module: str) -> str:
    """The digest of a module, all that it imports from this package, and the data beside those.

    With it among their inputs, results are made again after an upgrade that could change them.
    """
    found, pending = set(), [_PACKAGE / f"{module.replace('.', '/')}.py"]
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            pending += _imported_by(path)
    for package in {path.parent for path in found}:
        found.update(package.glob("*.json"))
    if _PACKAGE / "rendering.py" in found:
        found.update(_PACKAGE.glob("templates/*"))
    return _hash(b"".join(path.read_bytes() for path in sorted(found)))


class Cache:
    """The latest result for each name. Safe to share between threads.

    Args:
        folder: Where `stored` keeps results for other processes. Without one, it keeps none.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._results: dict[str, tuple[str, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def peek(self, name: str, inputs: str) -> Any:
        """Return the result for the digest `inputs` if there is one, and otherwise None."""
        made_from, result = self._results.get(name, ("", None))
        return result if made_from == inputs else None

    def get(self, name: str, inputs: str, compute: Callable[[], Result]) -> Result:
        """Return the result for the digest `inputs`. Threads that want the same compute it once."""
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._results or self._results[name][0] != inputs:
                self._results[name] = inputs, compute()
            return self._results[name][1]

    def stored(self, name: str, inputs: str, compute: Callable[[], Arrays]) -> Arrays:
        """As `get`, for arrays that are worth a file. `name` is its path below the folder."""

        def read_or_compute() -> Arrays:
            arrays = self._read(name, inputs)
            return self._write(name, inputs, compute()) if arrays is None else arrays

        return self.get(name, inputs, read_or_compute)

    def stored_together(
        self, wanted: Sequence[tuple[str, str]], compute: Callable[[list[int]], Sequence[Arrays]]
    ) -> list[Arrays]:
        """As `stored`, for pairs of a name and inputs. `compute` gets the places of the missing."""
        found = [self.peek(*pair) or self._read(*pair) for pair in wanted]
        if missing := [place for place, arrays in enumerate(found) if arrays is None]:
            for place, arrays in zip(missing, compute(missing), strict=True):
                found[place] = self._write(*wanted[place], arrays)
        return [self.get(*pair, arrays.copy) for pair, arrays in zip(wanted, found, strict=True)]

    def _read(self, name: str, inputs: str) -> Any:
        """A file that is missing, damaged or not writable only costs the time to compute it."""
        with suppress(StudyError, KeyError):
            arrays = hdf5.map_arrays(self._folder / f"{name}.h5") if self._folder else {}
            if arrays.pop(_DIGEST)[0] == inputs:
                return arrays
        return None

    def _write(self, name: str, inputs: str, arrays: Arrays) -> Arrays:
        if self._folder:
            with suppress(OSError):
                hdf5.write_arrays(self._folder / f"{name}.h5", {**arrays, _DIGEST: [inputs]})
        return arrays


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _as_json(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype == object else array_digest(value)
    if isinstance(value, pd.DataFrame):
        return array_digest(pd.util.hash_pandas_object(value, index=False).to_numpy())
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return {column.name: getattr(value, column.name) for column in fields(value)}


@cache
def _imported_by(path: Path) -> list[Path]:
    paths = []
    for package, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        origin = _PACKAGE.joinpath(*package.split("."))
        modules = [origin, *(origin / name for name in re.findall(r"\w+", names))]
        paths += [file for module in modules if (file := module.with_suffix(".py")).is_file()]
    return paths
