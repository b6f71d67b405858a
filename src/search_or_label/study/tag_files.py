"""Writing the final tags in each format: of all photos, of some, or of those that have changed."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from search_or_label.arrays import Bools
from search_or_label.errors import StudyError
from search_or_label.features.decoding import UnreadablePhotoError, upright_size
from search_or_label.formats import coco, imagefolder, label_studio
from search_or_label.formats.keywords import LIGHTROOM, nested
from search_or_label.formats.media import kind_of, shot_of
from search_or_label.formats.records import PhotoTags, by_photo
from search_or_label.formats.tables import write_table
from search_or_label.library.library import Library
from search_or_label.settings.concepts import Concept, keyword_paths
from search_or_label.study.copy_files import offer_copies, write_copies
from search_or_label.study.exported import LastExport
from search_or_label.study.orders import Exported, Order
from search_or_label.study.sidecar_files import IN_PLACE, is_in_place, write_sidecars
from search_or_label.study.user_files import UserFiles


def write_tags(
    order: Order, tags: pd.DataFrame, chosen: Bools, library: Library, files: UserFiles
) -> Exported:
    """`tags` are those of all photos, as `tabulate_tags` gives them, and for COCO `with_places`."""
    kind, out, inventory = order.kind, order.out, files.inventory
    images, everything = library.images[chosen].tolist(), library.images.tolist()
    # Sidecars in another folder say nothing of what those beside the photos hold.
    in_place = is_in_place(order, inventory)
    last = LastExport(files.layout, kind + IN_PLACE if in_place else kind, tags)
    if order.changed:
        images = list(filter(last.has_changed, images))
    if kind == "xmp-lightroom" or (kind == "xmp" and not order.subset):
        # Two photos of one name may share a sidecar, which needs the tags of both.
        shots = set(map(shot_of, images))
        images = [image for image in everything if shot_of(image) in shots]
    tags = tags[tags["image"].isin(images)]
    lists_gone = order.changed and not order.subset and kind in {"csv", "parquet"}
    gone = last.gone(everything) if lists_gone else []
    left: set[str] = set()
    lacking: set[str] = set()
    if kind in {"csv", "parquet"}:
        rows = with_paths(tags, files.concepts)
        if order.changed:
            # A row with no concept says that a photo has lost all its tags, or its name.
            rows = pd.DataFrame({"image": [*images, *gone]}, dtype="str").merge(rows, how="left")
        write_table(out, rows, parquet=kind == "parquet")
        written = Exported("", [])
    elif kind.startswith("xmp"):
        written, left, lacking = write_sidecars(order, images, tags, library, files)
    elif kind == "folder" and order.for_download:
        written = offer_copies(images, tags, files)
    elif kind == "folder":
        written, left = write_copies(order, images, tags, library, files)
        lacking = left
    elif kind == "coco":
        written, left = _write_coco(out, images, tags, files)
        lacking = left
    else:
        written = _write_data_set(order, by_photo(images, tags, inventory.path_on_disk), files)
        lacking = {image for image in images if not _is_plain_picture(image)}
    if order.subset and not (in_place or order.changed):
        last.doubt(images)
    elif not (kind == "folder" and order.for_download):
        last.save(only=images if order.subset else None, but_for=left)
    tags = tags[~tags["image"].isin(lacking)]
    which = "changed " if order.changed else "selected " if order.subset else ""
    content = f"{len(tags):,} tags for {tags['image'].nunique():,} of {len(images + gone):,} "
    return replace(written, content=f"{content}{which}photos")


def with_paths(tags: pd.DataFrame, concepts: list[Concept]) -> pd.DataFrame:
    """Add the column `path`, as in `Animals|Birds|crane`, if any concept has a `path`."""
    if not any(concept.path for concept in concepts):
        return tags
    pairs = zip(concepts, keyword_paths(concepts), strict=True)
    paths = {concept.name: nested(levels, LIGHTROOM) for concept, levels in pairs}
    return tags.assign(path=tags["concept"].map(paths).astype("str"))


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


def _is_plain_picture(name: str) -> bool:
    return kind_of(name) in {"picture", None}
