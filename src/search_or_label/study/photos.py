"""Listing the picture files below a folder."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from search_or_label.errors import StudyError

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".gif"),
    *(".tif", ".tiff", ".bmp", ".heic", ".heif"),
)


class PhotoFile(NamedTuple):
    path: str
    stamp: str
    """Changes when the file does."""


@dataclass
class Scan:
    """The pictures below a folder, and the files that are left out with the reason, by id."""

    photos: dict[str, PhotoFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def photo_id(relative_path: str) -> str:
    """Compose accents, so that a name is the same id on macOS as anywhere else."""
    return unicodedata.normalize("NFC", relative_path)


def require_folder(folder: Path, setting: str) -> None:
    if not folder.is_dir():
        raise StudyError(f"{folder}: there is no such folder (set as `{setting}`).")


def scan_folder(folder: Path, leave_out: frozenset[Path] = frozenset()) -> Scan:
    """Walk a folder and its links, entering each real folder once and none of `leave_out`."""
    scan = Scan()
    entered = {path.resolve() for path in (folder, *leave_out)}
    pending = [(str(folder), "")]
    linked: list[tuple[str, str]] = []
    # Links wait, so that a photo which can be reached both ways keeps its real path as its id.
    while pending or linked:
        path, prefix = (pending or linked).pop()
        real = Path(path).resolve()
        if prefix and real in entered:
            continue
        entered.add(real)
        for entry in _entries(path):
            if entry.is_dir() and not entry.name.startswith("."):
                queue = linked if entry.is_symlink() else pending
                queue.append((entry.path, f"{prefix}{entry.name}/"))
            else:
                _add_file(scan, entry, prefix + entry.name)
    return scan


def _entries(path: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        raise StudyError(f"{path}: cannot be listed ({error.strerror}).") from error


def _add_file(scan: Scan, entry: os.DirEntry[str], relative_path: str) -> None:
    printable = os.fsencode(relative_path).decode(errors="backslashreplace")
    image = photo_id(printable)
    if entry.name.startswith("."):
        scan.skipped[image] = "hidden"
    elif not entry.name.lower().endswith(PICTURE_SUFFIXES):
        scan.skipped[image] = "not a picture, by its extension"
    elif not entry.is_file():
        scan.skipped[image] = "a link to nothing, or not a regular file"
    elif image in scan.photos:
        scan.skipped[printable] = "another file has the same name, but for how accents are stored"
    else:
        status = entry.stat()
        scan.photos[image] = PhotoFile(entry.path, f"{status.st_size}:{status.st_mtime_ns}")
