"""Copying what was made of a shard's photos when they were in other shards, and retiring those."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.working_copies import copy_working_copies
from search_or_label.layout import Layout
from search_or_label.library.shards import Listing, is_decoded, is_described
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
    if not (parts and all(is_described(layout, part, space) for part in parts)):
        return False
    ids, matrices = [], []
    for part, new_ids in parts.items():
        stored = hdf5.read_arrays(layout.features(space, part))
        if rows := [row for row, image in enumerate(stored["images"]) if image in new_ids]:
            ids += [new_ids[image] for image in stored["images"][rows]]
            matrices.append(stored["features"][rows])
    if not matrices or ids != list(images):
        return False
    write_features(layout.features(space, shard), ids, np.concatenate(matrices))
    logging.info("Copied from the shards %s.", ", ".join(parts))
    return True


def retire_shards(layout: Layout, outline: Outline, in_use: Collection[str]) -> None:
    """Delete the shards that are not `in_use`, unless another has yet to inherit from them."""
    extracted = [space.name for space in outline.config.spaces if space.file is None]
    kept = {*outline.shards, *in_use}
    for shard in outline.shards:
        is_built = is_decoded(layout, shard) and all(
            is_described(layout, shard, space) for space in extracted
        )
        if not is_built:
            kept.update(Listing.read(layout.listing(shard)).inherited)
    numbered = "[0-9]*"
    stored = layout.working_copies.glob(numbered) + layout.listing.glob(numbered)
    for path in stored + layout.features.glob("*", numbered):
        if path.stem not in kept:
            path.unlink()
