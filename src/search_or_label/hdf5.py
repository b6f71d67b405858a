"""Named arrays in versioned HDF5 files."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from search_or_label.errors import StudyError
from search_or_label.files import written_whole

FORMAT_VERSION = 1


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any] | list[str]]) -> None:
    """Store numeric arrays and lists of text under their names."""
    # HDF5 can crash when its own write meets a full disk, so Python does the writing.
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
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        raise StudyError(f"{path} is damaged ({error}). Delete it and run again.") from error
    with file:
        if file.attrs["format_version"] > FORMAT_VERSION:
            raise StudyError(f"{path} was written by a newer search-or-label. Upgrade to read it.")
        yield file


def read_arrays(path: Path, *names: str) -> dict[str, NDArray[Any]]:
    """Read the named arrays, or all of them. Text comes back as an array of `str` objects."""
    with opened(path) as file:
        return {
            name: (file[name].asstr() if file[name].dtype == object else file[name])[()]
            for name in names or file
        }
