"""Listing the photos and clips below a folder."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from search_or_label.errors import StudyError
from search_or_label.files import stamp_of
from search_or_label.formats.media import (
    INSTALL_MEDIA,
    can_decode,
    is_unsupported,
    kind_of,
    shot_of,
    shots_of,
)

# Where network drives, Windows, macOS and photo managers keep thumbnails, old and deleted files.
_SYSTEM_FOLDERS = (
    *("@eadir", "@__thumb", "@recently-snapshot", "@recycle", "@sharesnap", "@transcode"),
    *("#recycle", "#snapshot", "~snapshot", "$recycle.bin", "system volume information"),
    *("lost+found", "__macosx", ".lrdata"),
)
# Of Apple Photos, iPhoto and Aperture. All their other folders hold previews, faces and records.
_APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary")
_APPLE_ORIGINALS = {"originals", "masters"}
_MOST_BYTES_OF_A_LIVE_PHOTO = 20_000_000
"""A larger clip is a film, which need not be opened to know that."""

EXCLUDED = "left out by `exclude`"
VIDEOS_ARE_OFF = "a clip, and `videos` is not turned on"
APPLES_OWN = "part of Apple's library, but not of its originals"
_IN_THE_CLOUD = "a placeholder for a file in iCloud"
_NAMESAKE = "another file has this name, but for how accents are stored"
_NEEDS_MEDIA = f"needs {INSTALL_MEDIA}"
_UNSUPPORTED = "in a format that cannot be read; export it as JPEG or MP4"


class PhotoFile(NamedTuple):
    """Where a file lies, and how to tell that it has changed."""

    path: str
    """Starts with the folder, as that was given."""
    stamp: str
    """Changes when the file does."""

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])


AreOneShot = Callable[[PhotoFile, PhotoFile], bool]
"""Whether a raw file or a clip, the second, belongs to the still whose name it has."""


@dataclass
class Scan:
    """The photos below a folder, and the files that are left out with the reason, by id."""

    photos: dict[str, PhotoFile] = field(default_factory=dict)
    """Clips too, if they were asked for."""
    skipped: dict[str, str] = field(default_factory=dict)
    sidecars: dict[str, PhotoFile] = field(default_factory=dict)
    """The XMP and JSON files among the skipped."""
    twins: dict[str, list[str]] = field(default_factory=dict)
    """For a photo, the raw files and Live Photo clips among the skipped that belong to it."""
    unreachable: list[str] = field(default_factory=list)
    """The links and folders among the skipped that may lead to photos another day."""

    folders: dict[str, int] = field(default_factory=dict)
    """When each real folder last had a file added, renamed or removed, in nanoseconds."""

    def note_unreachable(self, name: str, reason: str) -> None:
        self.skipped[name] = reason
        self.unreachable.append(name)


def photo_id(relative_path: str) -> str:
    """Compose accents, so that a name is the same id on macOS as anywhere else."""
    return unicodedata.normalize("NFC", relative_path)


def require_folder(folder: Path, setting: str) -> None:
    if not folder.is_dir():
        raise StudyError(f"{folder}: there is no such folder (set as `{setting}`).")


def scan_folder(
    folder: Path,
    leave_out: Iterable[Path] = (),
    root: Path = Path(),
    *,
    exclude: Sequence[str] = (),
    videos: bool = False,
    are_one_shot: AreOneShot = lambda *_: True,
) -> Scan:
    """Walk `root / folder` and its links, entering each real folder once, but not `leave_out`."""
    scan, excluded = Scan(), exclusion(exclude)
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
            scan.folders[str(real)] = real.stat().st_mtime_ns
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            if not prefix:
                raise StudyError(f"{root / path}: cannot be listed ({error.strerror}).") from error
            scan.note_unreachable(printable(prefix), f"cannot be listed: {error.strerror}")
            continue
        further: dict[str, PhotoFile] = {}
        pictures = len(scan.photos)
        is_apples = real.name.lower().endswith(_APPLE_LIBRARIES) or real.name == "iPhoto Library"
        for entry in entries:
            name, entry_path = printable(prefix + entry.name), f"{path}/{entry.name}"
            try:
                if entry.name.startswith(".") or entry.name.lower().endswith(_SYSTEM_FOLDERS):
                    is_away = entry.name.endswith(".icloud") and kind_of(Path(entry.name).stem)
                    scan.skipped[name] = _IN_THE_CLOUD if is_away else "hidden"
                elif is_apples and entry.name.lower() not in _APPLE_ORIGINALS:
                    scan.skipped[name] = APPLES_OWN
                elif exclude and excluded.match(photo_id(f"{name}/" if entry.is_dir() else name)):
                    scan.skipped[name] = EXCLUDED
                elif entry.is_dir():
                    queue = linked if entry.is_symlink() else pending
                    queue.append((entry_path, f"{prefix}{entry.name}/"))
                else:
                    _add_file(scan, further, entry, entry_path, name)
            except OSError as error:
                scan.note_unreachable(name, f"cannot be read: {error.strerror}")
        if further:
            beside = islice(reversed(scan.photos), len(scan.photos) - pictures)
            _add_further(scan, further, sorted(beside), are_one_shot, videos=videos)
    return scan


def exclusion(patterns: Sequence[str]) -> re.Pattern[str]:
    """Matches an id, or a folder's path with a slash. As in .gitignore, a bare name is anywhere."""
    forms = []
    for typed in patterns:
        pattern = photo_id(typed).replace("\\", "/").removeprefix("./").rstrip("/")
        is_anywhere = "/" not in pattern or pattern.startswith("**/")
        pattern = pattern.removeprefix("**/").lstrip("/")
        # Folders are often called `[2019] Rome`, and seldom picked by a class of characters.
        literal = pattern.replace("[", "[[]")
        forms += [literal, f"{literal}/*"]
        if is_anywhere:
            forms += [f"*/{literal}", f"*/{literal}/*"]
    return re.compile("|".join(map(translate, forms)) or "(?!)", re.IGNORECASE)


def left_out_notices(scan: Scan, videos_option: str = "Set `videos: true`") -> list[str]:
    """Warn of what looks like a photo or a clip, as it goes untagged."""
    causes = {
        VIDEOS_ARE_OFF: f"are clips. {videos_option} to have them tagged",
        _NEEDS_MEDIA: f"are camera raw or JPEG XL, and need {INSTALL_MEDIA}",
        _UNSUPPORTED: "are in formats that cannot be read. Export them as JPEG or MP4",
        _IN_THE_CLOUD: "stand for files in iCloud. Download those to have them tagged",
        _NAMESAKE: "have another file's name, but for how accents are stored. Rename them",
    }
    files = defaultdict(list)
    for name, reason in scan.skipped.items():
        files[reason].append(name)
    return [
        f"{len(names):,} files are left out, such as '{min(names)}': they {cause}."
        for reason, cause in causes.items()
        if (names := files[reason])
    ]


def unreachable_notice(scan: Scan) -> list[str]:
    if not scan.unreachable:
        return []
    name = min(scan.unreachable)
    return [
        f"{len(scan.unreachable):,} links or folders among the photos are out of reach, and left "
        f"out, such as '{name}': {scan.skipped[name]}."
    ]


def printable(path: str) -> str:
    """A name from an old disk may not be UTF-8, which ids in tables and pages must be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _add_file(
    scan: Scan, further: dict[str, PhotoFile], entry: os.DirEntry[str], path: str, name: str
) -> None:
    """What is no plain picture waits in `further`, until its folder's pictures are known."""
    image, lower, kind = photo_id(name), entry.name.lower(), kind_of(entry.name)
    if not entry.is_file():
        scan.note_unreachable(image, "a link to nothing, or not a regular file")
    elif lower.endswith((".xmp", ".json")):
        scan.skipped[image] = "an XMP sidecar" if lower.endswith(".xmp") else "a JSON file"
        scan.sidecars[image] = PhotoFile(path, stamp_of(entry))
    elif kind is None:
        is_media = is_unsupported(lower)
        scan.skipped[image] = _UNSUPPORTED if is_media else "not a picture, by its extension"
    elif image in scan.photos or image in further:
        scan.skipped[name] = _NAMESAKE
    else:
        (scan.photos if kind == "picture" else further)[image] = PhotoFile(path, stamp_of(entry))


def _add_further(
    scan: Scan,
    files: dict[str, PhotoFile],
    pictures: Iterable[str],
    are_one_shot: AreOneShot,
    *,
    videos: bool,
) -> None:
    """A raw file or a clip may belong to one of the folder's `pictures`."""

    def is_twin(still: str, image: str) -> bool:
        try:
            return are_one_shot(scan.photos[still], files[image])
        except OSError:
            return True

    stills = defaultdict(list)
    for picture in pictures:
        stills[shot_of(picture)].append(picture)
    for kind in ("JPEG XL", "camera raw", "video"):
        for image in (image for image in files if kind_of(image) == kind):
            is_small = files[image].size <= _MOST_BYTES_OF_A_LIVE_PHOTO
            can_be_twin = kind == "camera raw" or (kind == "video" and is_small)
            namesakes = (still for shot in shots_of(image) for still in stills[shot])
            twins = (still for still in namesakes if is_twin(still, image))
            if can_be_twin and (photo := next(twins, None)):
                part = "Live Photo clip" if kind == "video" else "camera raw twin"
                scan.skipped[image] = f"the {part} of {photo}"
                scan.twins.setdefault(photo, []).append(image)
            elif kind == "video" and not videos:
                scan.skipped[image] = VIDEOS_ARE_OFF
            elif not can_decode(kind):
                scan.skipped[image] = _NEEDS_MEDIA
            else:
                scan.photos[image] = files[image]
                if kind != "video":
                    stills[shot_of(image)].append(image)
