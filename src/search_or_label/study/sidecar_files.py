"""Exporting a study's tags as sidecars, and taking them out again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from posixpath import dirname, join

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.formats.copies import Copy
from search_or_label.formats.records import PhotoTags, by_photo
from search_or_label.formats.sidecars import IN_THE_WAY, STEPS_IN_PHOTO_MANAGERS, Outcome, Sidecars
from search_or_label.library.inventory import Inventory
from search_or_label.library.library import Library
from search_or_label.library.notes import xmp_sidecars
from search_or_label.library.scanning import APPLES_OWN, photo_id, printable
from search_or_label.settings.concepts import keyword_paths
from search_or_label.study.orders import Exported, Order
from search_or_label.study.user_files import UserFiles

IN_PLACE = "-in-place"
"""Ends the name of the record of the sidecars beside the photos."""


def unmerge(files: UserFiles) -> Exported:
    """Take our tags out of every sidecar in the library, whatever is left out now."""
    everything = files.config.model_copy(update={"exclude": (), "videos": True})
    whole = UserFiles(layout := files.layout, everything)
    sidecars = sidecars_of(whole)
    owned = {name for names in sidecars.existing.values() for name in names}
    strays = [name for name in _every_sidecar(whole.inventory) if name not in owned]
    outcome = sidecars.unmerge(strays, layout.sidecar_backups)
    for kind in ("xmp", "xmp-lightroom"):
        layout.last_export(kind + IN_PLACE).unlink(missing_ok=True)
    return Exported(f"{outcome.written:,} sidecars", _warnings(outcome))


def write_sidecars(
    order: Order, images: list[str], tags: pd.DataFrame, library: Library, files: UserFiles
) -> tuple[Exported, set[str], set[str]]:
    """Also return the photos that lack their tags in some sidecar, and those that do in all."""
    path_of = files.inventory.path_on_disk
    outcome = _write(order, by_photo(images, tags, path_of), library, files)
    left = {image for image in images if path_of(image) in outcome.photos_left}
    lacking = {image for image in left if path_of(image) not in outcome.photos_done}
    warnings = _warnings(outcome)
    if outcome.left and not outcome.written and tags["image"].isin(lacking).all():
        raise StudyError(" ".join(["No tag was written.", *warnings]))

    def members() -> Iterator[Copy]:
        for path in filter(Path.exists, sorted(outcome.sidecars)):
            yield Copy(path.relative_to(order.out).as_posix(), path)

    return Exported("", warnings, advice=_advice(order, files), members=members), left, lacking


def sidecars_of(files: UserFiles, *, by_stem: bool = False) -> Sidecars:
    inventory, concepts = files.inventory, files.concepts
    existing = {
        inventory.path_on_disk(image): list(map(inventory.path_on_disk, names))
        for image, names in xmp_sidecars(inventory.scan).items()
        if names
    }
    names = (concept.name for concept in concepts)
    paths = dict(zip(names, keyword_paths(concepts), strict=True))
    return Sidecars(inventory.folder, existing, _twins_on_disk(inventory), paths, by_stem)


def is_in_place(order: Order, inventory: Inventory) -> bool:
    return inventory.folder is not None and order.out.resolve() == inventory.folder.resolve()


def _write(order: Order, photos: list[PhotoTags], library: Library, files: UserFiles) -> Outcome:
    inventory, away = files.inventory, set[str]()
    if is_in_place(order, inventory):
        # A sidecar cannot go onto a drive that is away, and must not go into its mount point.
        away = set(map(inventory.path_on_disk, inventory.out_of_reach))
        photos = [photo for photo in photos if photo.path not in away]
    unseen = library.images[~library.described].tolist()
    same_picture = set(unseen) - set(files.hashes.reused_names(unseen))
    unscored = set(map(inventory.path_on_disk, same_picture))
    sidecars = sidecars_of(files, by_stem=order.kind != "xmp")
    if order.merge:
        outcome = sidecars.merge(photos, unscored, files.layout.sidecar_backups)
    else:
        outcome = sidecars.write(order.out, photos, unscored)
    return replace(outcome, photos_left=outcome.photos_left | away)


def _advice(order: Order, files: UserFiles) -> str:
    lines = [STEPS_IN_PHOTO_MANAGERS]
    if order.merge:
        lines.append("`export --unmerge` takes the tags out.")
    elif not is_in_place(order, files.inventory):
        lines.insert(0, "Programs look for sidecars beside the photos, where `--merge` puts them.")
    return "\n".join(lines)


def _every_sidecar(inventory: Inventory) -> list[str]:
    """Release 07118bf also wrote them beside the previews in Apple's libraries."""
    scan, folder = inventory.scan, inventory.folder or Path()
    apples = (folder / name for name, reason in scan.skipped.items() if reason == APPLES_OWN)
    return [
        *(inventory.path_on_disk(name) for name in scan.sidecars if name.lower().endswith(".xmp")),
        *(path.relative_to(folder).as_posix() for part in apples for path in part.rglob("*.xmp")),
    ]


def _twins_on_disk(inventory: Inventory) -> dict[str, list[str]]:
    """The scan has their ids, whose accents may be stored otherwise than the files'."""

    @cache
    def listed(folder: str) -> dict[str, str]:
        paths = (join(folder, path.name) for path in Path(inventory.folder or "", folder).iterdir())
        return {photo_id(printable(path)): path for path in paths}

    twins = {}
    for image, names in inventory.scan.twins.items():
        photo = inventory.path_on_disk(image)
        is_plain = photo.isascii() and "".join(names).isascii()
        twins[photo] = names if is_plain else [listed(dirname(photo)).get(n, n) for n in names]
    return twins


def _warnings(outcome: Outcome) -> list[str]:
    theirs = [path for path, reason in outcome.left.items() if reason == IN_THE_WAY]
    failed = [path for path, reason in outcome.left.items() if reason != IN_THE_WAY]
    warnings = []
    if theirs:
        warnings.append(
            f"{len(theirs):,} sidecars of your own, such as {theirs[0]}, were left as they are, so "
            "they lack the new tags. `--merge` adds those to the sidecars beside the photos."
        )
    if failed:
        path, reason = failed[0], outcome.left[failed[0]]
        warnings.append(f"{len(failed):,} sidecars could not be written, such as {path}: {reason}.")
    return warnings
