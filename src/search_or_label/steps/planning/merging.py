"""Merging the small shards that many small additions leave, without extracting anything again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.working_copies import join_working_copies
from search_or_label.study import layout
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.plan import Listing
from search_or_label.study.sharding import next_shard, shards_to_merge


def merge_small_shards(shards: dict[str, list[str]], config: StudyConfig) -> list[str]:
    """Return the collection's shards after a merge, if one is due. Their listings must be written.

    Nothing that the earlier shards need is touched, so a merge that is cut off does no harm.
    """
    # Features from a file cost no more to import again than to merge.
    spaces = [space.name for space in config.spaces if space.file is None]
    sizes = {name: len(images) for name, images in shards.items()}
    ready = {name: size for name, size in sizes.items() if not spaces or _is_built(name, spaces)}
    parts = shards_to_merge(ready, config.shard_size)
    if not parts:
        return list(shards)
    _remove_retired(keep=set(shards))
    merged = next_shard(shards)
    # Each file is written after those that it is made from, so Snakemake finds it up to date.
    _join_listings(parts).write(layout.listing(merged))
    if spaces:
        join_working_copies(layout.working_copies(merged), [*map(layout.working_copies, parts)])
    for space in spaces:
        _join_features(layout.features(space, merged), [layout.features(space, p) for p in parts])
    return [*(name for name in shards if name not in parts), merged]


def _is_built(shard: str, spaces: Sequence[str]) -> bool:
    copies = layout.working_copies(shard)
    return _is_fresh(copies, layout.listing(shard), layout.DECODER) and all(
        _is_fresh(layout.features(space, shard), copies, layout.space_plan(space))
        for space in spaces
    )


def _is_fresh(output: Path, *inputs: Path) -> bool:
    return output.exists() and all(output.stat().st_mtime >= i.stat().st_mtime for i in inputs)


def _join_listings(shards: Sequence[str]) -> Listing:
    joined = Listing()
    for part in (Listing.read(layout.listing(shard)) for shard in shards):
        joined.images.extend(part.images)
        joined.paths.extend(part.paths)
        joined.stamps.extend(part.stamps)
    return joined


def _join_features(path: Path, parts: Sequence[Path]) -> None:
    stored = [hdf5.read_arrays(part) for part in parts]
    images = [image for part in stored for image in part["images"]]
    # A shard whose every photo was unreadable does not know how long an embedding is.
    matrices = [part["features"] for part in stored if len(part["images"])]
    write_features(path, images, np.concatenate(matrices or [stored[0]["features"]]))


def _remove_retired(keep: set[str]) -> None:
    """Shards outlive their merge until the next one, as a labelling page may be reading them."""
    numbered = "[0-9]*"
    patterns = (
        layout.features("*", numbered),
        layout.working_copies(numbered),
        layout.listing(numbered),
    )
    for pattern in patterns:
        for path in Path().glob(str(pattern)):
            if path.stem not in keep:
                path.unlink()
