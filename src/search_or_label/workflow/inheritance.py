"""Copying what was made of a shard's photos when they were in other shards, and retiring those."""

import logging
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.features.regions import Regions
from search_or_label.features.shards import regions_in, write_features
from search_or_label.features.working_copies import copy_working_copies
from search_or_label.layout import Layout
from search_or_label.library.shards import Listing, is_decoded, is_described, is_tiled
from search_or_label.study.outline import Outline


def inherit_working_copies(layout: Layout, shard: str, listing: Listing) -> bool:
    """Copy a shard's working copies if it has inherited them. Return whether it has."""
    parts = listing.inherited
    if not (parts and all(is_decoded(layout, part) for part in parts)):
        return False
    sources = {layout.working_copies(part): new_ids for part, new_ids in parts.items()}
    copy_working_copies(layout.working_copies(shard), sources)
    logging.info("Copied from the shards %s.", ", ".join(parts))
    return True


def inherit_features(layout: Layout, space: str, shard: str, images: Sequence[str]) -> bool:
    """The same for its features in one space. `images` are those of its working copies."""
    parts = Listing.read(layout.listing(shard)).inherited if shard.isdecimal() else {}
    are_made = all(is_described(layout, part, space) for part in parts)
    return are_made and _copy_rows(partial(layout.features, space), parts, shard, images)


def inherit_tiles(
    layout: Layout, space: str, tiling: str, shard: str, images: Sequence[str]
) -> bool:
    """The same for its tiles."""
    parts, path = (
        Listing.read(layout.listing(shard)).inherited,
        partial(layout.tiles, space, tiling),
    )
    are_made = all(is_tiled(layout, part, space, tiling) for part in parts)
    return are_made and _copy_rows(path, parts, shard, images)


def _copy_rows(
    path: Callable[[str], Path],
    parts: Mapping[str, Mapping[str, str]],
    shard: str,
    images: Sequence[str],
) -> bool:
    ids, matrices, tiles = [], [], []
    for part, new_ids in parts.items():
        stored = hdf5.read_arrays(path(part))
        if rows := [row for row, image in enumerate(stored["images"]) if image in new_ids]:
            ids += [new_ids[image] for image in stored["images"][rows]]
            if "features" in stored:
                matrices.append(stored["features"][rows])
            if regions := regions_in(stored):
                tiles += [regions[np.array([row])].tiles for row in rows]
    if not ids or ids != list(images):
        return False
    features = np.concatenate(matrices) if matrices else None
    write_features(path(shard), ids, features, Regions.of(tiles) if tiles else None)
    logging.info("Copied from the shards %s.", ", ".join(parts))
    return True


def retire_shards(layout: Layout, outline: Outline, in_use: Collection[str]) -> None:
    """Delete the shards that are not `in_use`, unless another has yet to inherit from them."""
    extracted = [space.name for space in outline.config.spaces if space.file is None]
    tilings = {(space, tiling.key) for space, tiling in outline.tilings.items()}
    kept = {*outline.shards, *in_use}
    for shard in outline.shards:
        is_built = (
            is_decoded(layout, shard)
            and all(is_described(layout, shard, space) for space in extracted)
            and all(is_tiled(layout, shard, *tiling) for tiling in tilings)
        )
        if not is_built:
            kept.update(Listing.read(layout.listing(shard)).inherited)
    numbered = "[0-9]*"
    stored = layout.working_copies.glob(numbered) + layout.listing.glob(numbered)
    stored += layout.metadata.glob(numbered)
    for path in stored + layout.features.glob("*", numbered) + layout.tiles.glob("*", "*", "*"):
        if path.stem not in kept:
            path.unlink()
    for folder in {path.parent for path in layout.tiles.glob("*", "*", "*")}:
        # Without `tiles` they are kept, so that hours of work outlast a try with none.
        if (
            folder.parent.name in outline.tilings
            and (folder.parent.name, folder.name) not in tilings
        ):
            shutil.rmtree(folder)
