"""Writing the final tags in each format: all of them, or those that have changed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.features.decoding import UnreadablePhotoError, upright_size
from search_or_label.formats import coco, imagefolder, label_studio
from search_or_label.formats.media import kind_of, shot_of
from search_or_label.formats.records import PhotoTags, by_photo
from search_or_label.formats.sidecars import IN_THE_WAY, STEPS_IN_PHOTO_MANAGERS, Outcome, Sidecars
from search_or_label.formats.tables import write_table
from search_or_label.library.inventory import Inventory
from search_or_label.library.library import Library
from search_or_label.library.notes import xmp_sidecars
from search_or_label.library.scanning import APPLES_OWN
from search_or_label.quality.tags import Tags
from search_or_label.study.exported import LastExport
from search_or_label.study.user_files import UserFiles

_IN_PLACE = "-in-place"


@dataclass(frozen=True)
class Order:
    """What an export is asked to write, and where."""

    kind: str
    """One of `EXPORT_NAMES`."""
    out: Path
    changed: bool = False
    merge: bool = False


@dataclass(frozen=True)
class Exported:
    """What an export has written."""

    content: str
    """In words."""
    warnings: list[str]
    beside: dict[str, Path] = field(default_factory=dict)
    """The further files, by what they hold."""
    advice: str = ""
    """How to open it in the program that it is for."""
    tags: Tags | None = None
    thresholds: pd.DataFrame | None = None

    @property
    def proof(self) -> str:
        """What its promise covers and leaves out, if it has one."""
        return self.tags.status.proof if self.tags and self.tags.delivery else ""


def unmerge(files: UserFiles) -> Exported:
    """Take our tags out of every sidecar in the library, whatever is left out now."""
    everything = files.config.model_copy(update={"exclude": (), "videos": True})
    whole = UserFiles(layout := files.layout, everything)
    sidecars = _sidecars(whole, "xmp")
    owned = {name for names in sidecars.existing.values() for name in names}
    strays = [name for name in _every_sidecar(whole.inventory) if name not in owned]
    outcome = sidecars.unmerge(strays, layout.sidecar_backups)
    for kind in ("xmp", "xmp-lightroom"):
        layout.last_export(kind + _IN_PLACE).unlink(missing_ok=True)
    return Exported(f"{outcome.written:,} sidecars", _sidecar_warnings(outcome))


def write_tags(order: Order, tags: pd.DataFrame, library: Library, files: UserFiles) -> Exported:
    """`tags` are as `tabulate_tags` gives them, and for COCO `with_places`."""
    kind, out, inventory = order.kind, order.out, files.inventory
    images = everything = library.images.tolist()
    # Sidecars in another folder say nothing of what those beside the photos hold.
    record = kind + _IN_PLACE if _is_in_place(order, inventory) else kind
    last = LastExport(files.layout, record, tags)
    if order.changed:
        images = list(filter(last.has_changed, images))
        if kind.startswith("xmp"):
            # Two photos of one name may share a sidecar, which needs the tags of both.
            shots = set(map(shot_of, images))
            images = [image for image in everything if shot_of(image) in shots]
        tags = tags[tags["image"].isin(images)]
    gone = last.gone(everything) if order.changed and kind in {"csv", "parquet"} else []
    left: set[str] = set()
    if kind in {"csv", "parquet"}:
        rows = tags
        if order.changed:
            # A row with no concept says that a photo has lost all its tags, or its name.
            rows = pd.DataFrame({"image": [*images, *gone]}, dtype="str").merge(tags, how="left")
        write_table(out, rows, parquet=kind == "parquet")
        written = Exported("", [])
    elif kind.startswith("xmp"):
        photos = by_photo(images, tags, inventory.path_on_disk)
        outcome = _write_sidecars(order, photos, library, files)
        left = {i for i in images if inventory.path_on_disk(i) in outcome.photos_left}
        lacking = [i for i in left if inventory.path_on_disk(i) not in outcome.photos_done]
        written = Exported("", _sidecar_warnings(outcome), advice=_sidecar_advice(order, files))
        tags = tags[~tags["image"].isin(lacking)]
        if outcome.left and tags.empty and not outcome.written:
            raise StudyError(" ".join(["No tag was written.", *written.warnings]))
    elif kind == "coco":
        written, left = _write_coco(out, images, tags, files)
        tags = tags[~tags["image"].isin(left)]
    else:
        photos = by_photo(images, tags, inventory.path_on_disk)
        written = _write_data_set(order, photos, files)
        tags = tags[tags["image"].map(_is_plain_picture).astype(bool)]
    last.save(but_for=left)
    content = f"{len(tags):,} tags for {tags['image'].nunique():,} of {len(images + gone):,} "
    return replace(written, content=content + ("changed photos" if order.changed else "photos"))


def _write_data_set(order: Order, photos: list[PhotoTags], files: UserFiles) -> Exported:
    stills, out = [photo for photo in photos if _is_plain_picture(photo.path)], order.out
    folder = files.inventory.folder.resolve() if files.inventory.folder else Path()
    warnings = []
    if len(stills) < len(photos):
        warnings.append(
            f"{len(photos) - len(stills):,} clips, camera raw or JPEG XL files are left out, as "
            f"{order.kind} cannot show them. A table has their tags."
        )
    if order.kind == "imagefolder":
        imagefolder.write_metadata(out, stills)
        card = {"data set's card is": out.with_name("README.md")}
        beside = card if imagefolder.write_card(out.parent) else {}
        return Exported("", warnings, beside, imagefolder.instructions(folder))
    label_studio.write_tasks(out, stills, folder.name)
    interface = out.with_name(f"{out.stem}.interface.xml")
    label_studio.write_interface(interface, [concept.name for concept in files.concepts])
    beside = {"interface is": interface}
    return Exported("", warnings, beside, label_studio.instructions(folder))


def _write_coco(
    out: Path, images: list[str], tags: pd.DataFrame, files: UserFiles
) -> tuple[Exported, set[str]]:
    """Also return the photos that are left out."""
    inventory, sizes = files.inventory, {}
    if inventory.folder is None:
        raise StudyError("COCO counts in pixels, so it needs the study's `photos`.")
    paths = {image: inventory.path_on_disk(image) for image in images}
    for path in filter(_is_plain_picture, paths.values()):
        with suppress(UnreadablePhotoError):
            sizes[path] = upright_size(inventory.folder / path)
    left = {image for image, path in paths.items() if path not in sizes}
    tags = tags[~tags["image"].isin(left)]
    names = [concept.name for concept in files.concepts]
    coco.write_instances(out, sizes, names, tags.assign(path=tags["image"].map(paths)))
    warnings = []
    if left:
        warnings.append(
            f"{len(left):,} files are left out, such as '{min(left)}': COCO has no clips, camera "
            "raw or JPEG XL, and needs to read each photo's size. A table has their tags."
        )
    if whole := int((tags["w"] * tags["h"] == 1).sum()):
        warnings.append(
            f"{whole:,} tags have the whole photo as their box. A place needs a space with "
            "`regions`, and a name that it reads or a photo that is labelled as showing it."
        )
    return Exported("", warnings, advice=coco.ROUGH_BOXES), left


def _write_sidecars(
    order: Order, photos: list[PhotoTags], library: Library, files: UserFiles
) -> Outcome:
    inventory, away = files.inventory, set[str]()
    if _is_in_place(order, inventory):
        # A sidecar cannot go onto a drive that is away, and must not go into its mount point.
        away = set(map(inventory.path_on_disk, inventory.out_of_reach))
        photos = [photo for photo in photos if photo.path not in away]
    unseen = library.images[~library.described].tolist()
    same_picture = set(unseen) - set(files.hashes.reused_names(unseen))
    unscored = set(map(inventory.path_on_disk, same_picture))
    sidecars = _sidecars(files, order.kind)
    if order.merge:
        outcome = sidecars.merge(photos, unscored, files.layout.sidecar_backups)
    else:
        outcome = sidecars.write(order.out, photos, unscored)
    return replace(outcome, photos_left=outcome.photos_left | away)


def _sidecar_advice(order: Order, files: UserFiles) -> str:
    lines = [STEPS_IN_PHOTO_MANAGERS]
    if order.merge:
        lines.append("`export --unmerge` takes the tags out.")
    elif not _is_in_place(order, files.inventory):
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


def _is_plain_picture(name: str) -> bool:
    return kind_of(name) in {"picture", None}


def _is_in_place(order: Order, inventory: Inventory) -> bool:
    return inventory.folder is not None and order.out.resolve() == inventory.folder.resolve()


def _sidecars(files: UserFiles, kind: str) -> Sidecars:
    inventory, concepts = files.inventory, files.concepts
    existing = {
        inventory.path_on_disk(image): list(map(inventory.path_on_disk, names))
        for image, names in xmp_sidecars(inventory.scan).items()
        if names
    }
    ancestors = files.relations.ancestors(len(concepts))
    from_the_top = np.argsort(ancestors.sum(axis=1))
    lineages = {
        concept.name: [*(concepts[n].name for n in from_the_top if above[n]), concept.name]
        for concept, above in zip(concepts, ancestors, strict=True)
    }
    return Sidecars(
        inventory.folder, existing, inventory.scan.twins, lineages, by_stem=kind != "xmp"
    )


def _sidecar_warnings(outcome: Outcome) -> list[str]:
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
