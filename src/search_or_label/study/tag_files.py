"""Writing the final tags in each format: all of them, or those that have changed."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.formats import imagefolder, label_studio
from search_or_label.formats.media import kind_of, shot_of
from search_or_label.formats.records import PhotoTags, by_photo
from search_or_label.formats.sidecars import IN_THE_WAY, Outcome, Sidecars
from search_or_label.formats.tables import write_table
from search_or_label.library.inventory import Library
from search_or_label.library.notes import xmp_sidecars
from search_or_label.project.tagging import Tagging
from search_or_label.study.exported import LastExport
from search_or_label.study.inputs import Inputs

_IN_PLACE = "-in-place"


@dataclass(frozen=True)
class Order:
    kind: str
    """One of `EXPORT_NAMES`."""
    out: Path
    changed: bool = False
    merge: bool = False


@dataclass(frozen=True)
class Exported:
    content: str
    """In words."""
    warnings: list[str]
    tagging: Tagging | None = None
    beside: dict[str, Path] = field(default_factory=dict)
    """The further files, by what they hold."""
    advice: str = ""
    """How to open it in the program that it is for."""


def unmerge(inputs: Inputs) -> Exported:
    """Take our tags out of every sidecar in the library, whatever is left out now."""
    everything = inputs.config.model_copy(update={"exclude": (), "videos": True})
    whole = Inputs(layout := inputs.layout, everything)
    paths = map(whole.library.path_on_disk, whole.library.scan.photos)
    outcome = _sidecars(whole, "xmp").unmerge(paths, layout.sidecar_backups)
    for kind in ("xmp", "xmp-lightroom"):
        layout.last_export(kind + _IN_PLACE).unlink(missing_ok=True)
    return Exported(f"{outcome.written:,} sidecars", _sidecar_warnings(outcome))


def write_tags(order: Order, tagging: Tagging, inputs: Inputs) -> Exported:
    kind, out, library = order.kind, order.out, inputs.library
    images, tags = tagging.images, tagging.tags
    # Sidecars in another folder say nothing of what those beside the photos hold.
    last = LastExport(inputs.layout, kind + _IN_PLACE * _is_in_place(order, library), tags)
    if order.changed:
        images = list(filter(last.has_changed, images))
        if kind.startswith("xmp"):
            # Two photos of one name may share a sidecar, which needs the tags of both.
            shots = set(map(shot_of, images))
            images = [image for image in tagging.images if shot_of(image) in shots]
        tags = tags[tags["image"].isin(images)]
    content = f"{len(tags):,} tags for {tags['image'].nunique():,} of {len(images):,} "
    content += "changed photos" if order.changed else "photos"
    left: set[str] = set()
    if kind in {"csv", "parquet"}:
        if order.changed:
            # A row with no concept says that a photo has lost all its tags, or its name.
            gone = last.gone(tagging.images)
            tags = pd.DataFrame({"image": [*images, *gone]}, dtype="str").merge(tags, how="left")
        write_table(out, tags, parquet=kind == "parquet")
        written = Exported(content, [])
    elif kind.startswith("xmp"):
        warnings, left = _write_sidecars(
            order, by_photo(images, tags, library.path_on_disk), tagging, inputs
        )
        written = Exported(content, warnings)
    else:
        written = _write_data_set(order, by_photo(images, tags, library.path_on_disk), inputs)
    last.save(but_for={image for image in images if left and library.path_on_disk(image) in left})
    return replace(written, content=content)


def _write_data_set(order: Order, photos: list[PhotoTags], inputs: Inputs) -> Exported:
    stills, out = [photo for photo in photos if kind_of(photo.path) in {"picture", None}], order.out
    folder = inputs.library.folder.resolve() if inputs.library.folder else Path()
    warnings = [
        f"{len(photos) - len(stills):,} clips, camera raw or JPEG XL files are left out, as "
        f"{order.kind} cannot show them. A table has their tags."
    ] * (len(stills) < len(photos))
    if order.kind == "imagefolder":
        imagefolder.write_metadata(out, stills)
        card = {"data set's card is": out.with_name("README.md")}
        beside = card if imagefolder.write_card(out.parent) else {}
        return Exported("", warnings, None, beside, imagefolder.instructions(folder))
    label_studio.write_tasks(out, stills, folder.name)
    interface = out.with_name(f"{out.stem}.interface.xml")
    label_studio.write_interface(interface, [concept.name for concept in inputs.concepts])
    beside = {"interface is": interface}
    return Exported("", warnings, None, beside, label_studio.instructions(folder))


def _write_sidecars(
    order: Order, photos: list[PhotoTags], tagging: Tagging, inputs: Inputs
) -> tuple[list[str], set[str]]:
    """Return warnings, and the paths of the photos that did not get their tags."""
    library, away = inputs.library, set[str]()
    if _is_in_place(order, library):
        # A sidecar cannot go onto a drive that is away, and must not go into its mount point.
        away = set(map(library.path_on_disk, library.out_of_reach))
        photos = [photo for photo in photos if photo.path not in away]
    same_picture = set(tagging.unscored) - set(inputs.hashes.reused_names(tagging.unscored))
    unscored, sidecars = set(map(library.path_on_disk, same_picture)), _sidecars(inputs, order.kind)
    if order.merge:
        outcome = sidecars.merge(photos, unscored, inputs.layout.sidecar_backups)
    else:
        outcome = sidecars.write(order.out, photos, unscored)
    return _sidecar_warnings(outcome), outcome.photos_left | away


def _is_in_place(order: Order, library: Library) -> bool:
    return library.folder is not None and order.out.resolve() == library.folder.resolve()


def _sidecars(inputs: Inputs, kind: str) -> Sidecars:
    library, concepts = inputs.library, inputs.concepts
    existing = {
        library.path_on_disk(image): list(map(library.path_on_disk, names))
        for image, names in xmp_sidecars(library.scan).items()
        if names
    }
    ancestors = inputs.relations.ancestors(len(concepts))
    from_the_top = np.argsort(ancestors.sum(axis=1))
    lineages = {
        concept.name: [*(concepts[n].name for n in from_the_top if above[n]), concept.name]
        for concept, above in zip(concepts, ancestors, strict=True)
    }
    return Sidecars(library.folder, existing, library.scan.twins, lineages, by_stem=kind != "xmp")


def _sidecar_warnings(outcome: Outcome) -> list[str]:
    own = [path for path, reason in outcome.left.items() if reason == IN_THE_WAY]
    failed = [path for path, reason in outcome.left.items() if reason != IN_THE_WAY]
    return [
        f"{len(own):,} sidecars of your own, such as {path}, were left as they are, so they lack "
        "the new tags. `--merge` adds those to the sidecars beside the photos."
        for path in own[:1]
    ] + [
        f"{len(failed):,} sidecars could not be written, such as {path}: {outcome.left[path]}."
        for path in failed[:1]
    ]
