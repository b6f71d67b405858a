"""Names for the kinds of array that the package passes around."""

import hashlib
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Pixels = NDArray[np.uint8]
"""An upright sRGB picture of shape (height, width, 3)."""

Keys = NDArray[np.uint64]
"""One pseudo-random number a photo, from which its fold and its place in samples derive."""

States = NDArray[np.int8]
"""One of `PRESENT`, `ABSENT` and `NOT_JUDGED` for each photo."""

PRESENT, ABSENT, NOT_JUDGED = 1, 0, -1


class Rows(Protocol):
    """A feature matrix that may be too large for memory. A plain array is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Ints, /) -> Floats: ...


@dataclass(frozen=True)
class Excerpt:
    """Some rows and columns of `Rows`, which are read only when they are asked for."""

    whole: Rows
    rows: Ints
    columns: slice | EllipsisType = ...

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints, /) -> Floats:
        return self.whole[self.rows[rows]][:, self.columns]


def array_digest(values: NDArray[Any]) -> str:
    """A short text that is the same for equal arrays alone."""
    kind = f"{values.dtype}{values.shape}".encode()
    return hashlib.sha256(kind + values.tobytes()).hexdigest()[:32]
