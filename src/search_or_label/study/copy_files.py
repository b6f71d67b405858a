"""Exporting a study's photos with their tags: into a folder, or as the files of a download."""

import errno
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.formats.copies import Copier, Copy, size_of
from search_or_label.formats.copy_folder import CopyFolder
from search_or_label.formats.keywords import XmpError
from search_or_label.formats.records import PhotoTags, by_photo
from search_or_label.library.inventory import Inventory
from search_or_label.library.library import Library
from search_or_label.study.orders import Exported, Order
from search_or_label.study.sidecar_files import sidecars_of
from search_or_label.study.user_files import UserFiles
from search_or_label.terminal import explain

WARNINGS_FILE = "export warnings.txt"

_ADVICE = (
    "JPEG, PNG, WebP and TIFF files have their tags inside. Any other has them in a sidecar, "
    "which must stay beside it."
)
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT}


def write_copies(
    order: Order, images: list[str], tags: pd.DataFrame, library: Library, files: UserFiles
) -> tuple[Exported, set[str]]:
    """Also return the photos that are left out."""
    out, inventory, copier = order.out, files.inventory, _copier(files)
    _refuse_among_the_photos(out, inventory)
    photos, left = by_photo(images, tags, inventory.path_on_disk), dict[str, str]()
    _require_room(out, photos, copier)
    pictures = files.hashes.of(images)
    with CopyFolder.opened(out) as folder:
        paths = map(inventory.path_on_disk, library.images)
        copier.keep_apart(paths, ignoring_case=folder.ignores_case)
        for image, photo in zip(images, photos, strict=True):
            try:
                folder.put(pictures[image], copier.files(photo), copier.names(photo.path))
            except (OSError, XmpError) as error:
                if getattr(error, "errno", None) in _NO_ROOM:
                    raise StudyError(f"{out}: is full. Make room, and export again.") from error
                left[image] = explain(error)
        others = folder.others(name for photo in photos for name in copier.names(photo.path))
    warnings = _warnings(copier, photos, left)
    if left and len(left) == len(images):
        raise StudyError(warnings[0])
    if others and not order.changed:
        warnings.append(
            f"{out} also holds {len(others):,} files of an earlier export, such as '{others[0]}'. "
            "To hand over only this one, choose an empty folder."
        )
    return Exported("", warnings, advice=_ADVICE), set(left)


def offer_copies(images: list[str], tags: pd.DataFrame, files: UserFiles) -> Exported:
    """No photo is read until it is sent, so the warnings come as the last file."""
    photos = by_photo(images, tags, files.inventory.path_on_disk)
    size = sum(map(_copier(files).bytes_of, photos))

    def members() -> Iterator[Copy]:
        copier, left = _copier(files), dict[str, str]()
        # It may be unpacked anywhere.
        copier.keep_apart((photo.path for photo in photos), ignoring_case=True)
        for image, photo in zip(images, photos, strict=True):
            try:
                copies = copier.files(photo)
                # Once a file has begun, its failure would end the whole download.
                for copy in copies:
                    copy.open().close()
            except (OSError, XmpError) as error:
                left[image] = getattr(error, "strerror", None) or str(error)
            else:
                yield from copies
        if warnings := _warnings(copier, photos, left):
            lines = [*warnings, *(f"Not copied: {image} ({why})" for image, why in left.items())]
            yield Copy(WARNINGS_FILE, None, "\n".join([*lines, ""]).encode(errors="replace"))

    return Exported("", [], advice=f"It has about {_in_words(size)}. {_ADVICE}", members=members)


def _copier(files: UserFiles) -> Copier:
    if (folder := files.inventory.folder) is None:
        raise StudyError("This study has no `photos` folder, so there is nothing to copy.")
    return Copier(folder, sidecars_of(files))


def _refuse_among_the_photos(out: Path, inventory: Inventory) -> None:
    """Links and letter case give a folder many paths, so folders are compared by what they are."""
    if out.exists() and not out.is_dir():
        raise StudyError(f"{out}: is a file. Choose a folder as --out.")
    if out.suffix.lower() == ".zip":
        raise StudyError(f"{out}: the copies go into a folder. The page offers them as an archive.")
    real, scanned = out.resolve(), list(map(Path, inventory.scan.folders))
    around_out = _identities([real, *real.parents])
    around_photos = _identities(list({parent for folder in scanned for parent in folder.parents}))
    if around_out & _identities(scanned):
        raise StudyError(
            f"{out}: is among the study's photos, where the copies would count as new ones. "
            "Choose an --out elsewhere."
        )
    if _identities([real]) & around_photos:
        raise StudyError(f"{out}: holds the study's photos. Choose an --out elsewhere.")


def _identities(folders: Sequence[Path]) -> set[tuple[int, int]]:
    found = set()
    for folder in folders:
        with suppress(OSError):
            status = folder.stat()
            found.add((status.st_dev, status.st_ino))
    return found


def _require_room(out: Path, photos: Sequence[PhotoTags], copier: Copier) -> None:
    """A copy that is replaced gives its room back, but only once the new one is whole."""
    growth, largest_replaced = 0, 0
    for photo in photos:
        there = sum(size_of(out / name) for name in copier.names(photo.path))
        growth += max(copier.most_bytes(photo) - there, 0)
        largest_replaced = max(largest_replaced, there)
    nearest = next(place for place in (out, *out.parents) if place.exists())
    if (needed := growth + largest_replaced) > (free := shutil.disk_usage(nearest).free):
        raise StudyError(
            f"{out}: the copies need about {_in_words(needed)}, and only {_in_words(free)} are "
            "free. Choose another --out, or fewer photos with --where."
        )


def _in_words(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def _warnings(copier: Copier, photos: Sequence[PhotoTags], left: Mapping[str, str]) -> list[str]:
    moved = {
        photo.path: f"it is in '{copier.moved[photo.path]}'"
        for photo in photos
        if photo.path in copier.moved
    }
    troubles = {
        "photos were not copied": left,
        "pictures have their tags in a sidecar, and not inside": copier.not_inside,
        "sidecars of your own were copied without the tags": copier.unmerged,
        "photos went into a subfolder, as another has their name": moved,
    }
    return [
        f"{len(reasons):,} {what}, such as '{min(reasons)}': {reasons[min(reasons)].rstrip('.')}."
        for what, reasons in troubles.items()
        if reasons
    ]
