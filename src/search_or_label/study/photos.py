"""Listing the picture files below a folder."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import splitext
from typing import NamedTuple

from search_or_label.errors import StudyError

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".gif"),
    *(".tif", ".tiff", ".bmp", ".heic", ".heif", ".hif"),
)
_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw")
# Where network drives, Windows, macOS and Lightroom keep thumbnails and deleted files.
_SYSTEM_FOLDERS = ("@eadir", "@__thumb", "#recycle", "$recycle.bin", "__macosx", ".lrdata")

_CAMERA_RAW = "a camera raw file; export it as JPEG"


class PhotoFile(NamedTuple):
    path: str
    """Starts with the folder, as that was given."""
    stamp: str
    """Changes when the file does."""


@dataclass
class Scan:
    """The pictures below a folder, and the files that are left out with the reason, by id."""

    photos: dict[str, PhotoFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    sidecars: dict[str, PhotoFile] = field(default_factory=dict)
    """The XMP files among the skipped."""
    unreachable: list[str] = field(default_factory=list)
    """The links and folders among the skipped that may lead to photos another day."""

    def note_unreachable(self, name: str, reason: str) -> None:
        self.skipped[name] = reason
        self.unreachable.append(name)


def photo_id(relative_path: str) -> str:
    """Compose accents, so that a name is the same id on macOS as anywhere else."""
    return unicodedata.normalize("NFC", relative_path)


def require_folder(folder: Path, setting: str) -> None:
    if not folder.is_dir():
        raise StudyError(f"{folder}: there is no such folder (set as `{setting}`).")


def scan_folder(folder: Path, leave_out: Iterable[Path] = (), root: Path = Path()) -> Scan:
    """Walk `root / folder` and its links, entering each real folder once, but not `leave_out`."""
    scan = Scan()
    entered = {path.resolve() for path in (root / folder, *leave_out)}
    pending = [(str(folder), "")]
    linked: list[tuple[str, str]] = []
    # Links wait, so that a photo which can be reached both ways keeps its real path as its id.
    while pending or linked:
        path, prefix = (pending or linked).pop()
        real = (root / path).resolve()
        if prefix and real in entered:
            continue
        entered.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            if not prefix:
                raise StudyError(f"{root / path}: cannot be listed ({error.strerror}).") from error
            scan.note_unreachable(printable(prefix), f"cannot be listed: {error.strerror}")
            continue
        for entry in entries:
            name, entry_path = printable(prefix + entry.name), f"{path}/{entry.name}"
            try:
                if entry.name.startswith(".") or entry.name.lower().endswith(_SYSTEM_FOLDERS):
                    scan.skipped[name] = "hidden"
                elif entry.is_dir():
                    queue = linked if entry.is_symlink() else pending
                    queue.append((entry_path, f"{prefix}{entry.name}/"))
                else:
                    _add_file(scan, entry, entry_path, name)
            except OSError as error:
                scan.note_unreachable(name, f"cannot be read: {error.strerror}")
    return scan


def raw_files_notice(scan: Scan) -> list[str]:
    """Warn of raw files that have no picture beside them, as those shots go untagged."""
    raws = [name for name, reason in scan.skipped.items() if reason == _CAMERA_RAW]
    shots = {splitext(image)[0] for image in scan.photos} if raws else set()
    if alone := sorted(name for name in raws if splitext(name)[0] not in shots):
        return [
            f"{len(alone):,} camera raw files, such as '{alone[0]}', cannot be read. "
            "Export them as JPEG to have them tagged."
        ]
    return []


def unreachable_notice(scan: Scan) -> list[str]:
    return [
        f"{len(scan.unreachable):,} links or folders among the photos are out of reach, and left "
        f"out, such as '{name}': {scan.skipped[name]}."
        for name in sorted(scan.unreachable)[:1]
    ]


def printable(path: str) -> str:
    """A name from an old disk may not be UTF-8, which ids in tables and pages must be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _add_file(scan: Scan, entry: os.DirEntry[str], path: str, relative_path: str) -> None:
    image, name = photo_id(relative_path), entry.name.lower()
    if not entry.is_file():
        scan.note_unreachable(image, "a link to nothing, or not a regular file")
    elif name.endswith(".xmp"):
        scan.skipped[image] = "an XMP sidecar"
        scan.sidecars[image] = PhotoFile(path, stamp_of(entry))
    elif name.endswith(_RAW_SUFFIXES):
        scan.skipped[image] = _CAMERA_RAW
    elif not name.endswith(PICTURE_SUFFIXES):
        scan.skipped[image] = "not a picture, by its extension"
    elif image in scan.photos:
        scan.skipped[relative_path] = "another file has this name, but for how accents are stored"
    else:
        scan.photos[image] = PhotoFile(path, stamp_of(entry))


def stamp_of(file: Path | os.DirEntry[str]) -> str:
    status = file.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"
