"""Named arrays in versioned HDF5 files."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Arrays
from search_or_label.errors import StudyError
from search_or_label.files import written_whole

FORMAT_VERSION = 1
_MOST_BYTES_COPIED = 2**24


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any] | list[str]]) -> None:
    """Store numeric arrays and lists of text under their names."""
    # HDF5 can crash when it meets a full disk, even through a Python file. So it writes to memory.
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for name, values in arrays.items():
            is_text = isinstance(values, list) or values.dtype == object
            file.create_dataset(name, data=values, dtype=h5py.string_dtype() if is_text else None)
    with written_whole(path) as partial:
        partial.write_bytes(content.getbuffer())


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Open a file that `write_arrays` made, to read parts of it."""
    try:
        # A file has one writer and is renamed into place, so it needs no lock, which NFS may lack.
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise StudyError(
                    f"{path} was written by a newer search-or-label. Upgrade to read it."
                )
            yield file
    except (OSError, RuntimeError, KeyError) as error:
        raise StudyError(f"{path} is damaged ({error}). Delete it and run again.") from error


def read_arrays(path: Path, *names: str) -> Arrays:
    """Read the named arrays, or all of them. Text comes back as an array of `str` objects."""
    with opened(path) as file:
        return {name: _read(file[name]) for name in names or file}


def map_arrays(path: Path) -> Arrays:
    """As `read_arrays`, but large arrays stay on the disk, where processes share them."""
    arrays: Arrays = {}
    # The open file is mapped, and not its path, which another process may give to a new file.
    with opened(path) as file, open(file.id.get_vfd_handle(), "rb", closefd=False) as content:
        for name, dataset in file.items():
            if dataset.nbytes > _MOST_BYTES_COPIED and dataset.dtype != object:
                offset = dataset.id.get_offset()
                arrays[name] = np.memmap(content, dataset.dtype, "r", offset, dataset.shape)
            else:
                arrays[name] = _read(dataset)
    return {name: np.asarray(values) for name, values in arrays.items()}


def _read(dataset: h5py.Dataset) -> NDArray[Any]:
    return (dataset.asstr() if dataset.dtype == object else dataset)[()]
