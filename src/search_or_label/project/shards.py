"""Append-only shards: a photo stays with the photos that it was first given a shard with.

The small shards that many small additions leave are merged, without extracting anything again.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.working_copies import join_working_copies
from search_or_label.files import write_json
from search_or_label.project.paths import Project
from search_or_label.project.plan import Listing
from search_or_label.study.config.study import StudyConfig

MOST_SMALL_SHARDS = 8


def assign_shards(
    earlier: Mapping[str, Sequence[str]], photos: Collection[str], size: int
) -> dict[str, list[str]]:
    """Drop the photos that are gone from the earlier shards, and put new ones in new shards.

    An old shard is never topped up, as that would make its features stale.
    """
    present = set(photos)
    shards = {name: [i for i in images if i in present] for name, images in earlier.items()}
    new = sorted(present.difference(*shards.values()))
    for start in range(0, len(new), size):
        shards[next_shard(shards)] = new[start : start + size]
    return {name: images for name, images in shards.items() if images}


def next_shard(names: Iterable[str]) -> str:
    return f"{max(map(int, names), default=-1) + 1:05}"


def shards_to_merge(sizes: Mapping[str, int], size: int) -> list[str]:
    """Once there are too many shards of under half the size, choose enough of them to fill one."""
    small = [name for name, photos in sizes.items() if photos < size / 2]
    if len(small) < MOST_SMALL_SHARDS:
        return []
    filled = list(accumulate(sizes[name] for name in small))
    return small[: bisect_left(filled, size) + 1]


def merge_small_shards(
    project: Project, shards: Mapping[str, Listing], config: StudyConfig
) -> list[str]:
    """Return the collection's shards after a merge, if one is due. Their listings must be written.

    Nothing that the earlier shards need is touched, so a merge that is cut off does no harm.
    """
    # Features from a file cost no more to import again than to merge.
    spaces = [space.name for space in config.spaces if space.file is None]
    sizes = {name: len(listing.images) for name, listing in shards.items()}
    ready = {
        name: size for name, size in sizes.items() if not spaces or _is_built(project, name, spaces)
    }
    parts = shards_to_merge(ready, config.shard_size)
    if not parts:
        return list(shards)
    _remove_retired(project, keep=set(shards))
    merged = next_shard(shards)
    # Each file is written after those that it is made from, so Snakemake finds it up to date.
    write_json(project.listing(merged), _join_listings([shards[part] for part in parts]).to_json())
    if spaces:
        join_working_copies(project.working_copies(merged), [*map(project.working_copies, parts)])
    for space in spaces:
        _join_features(project.features(space, merged), [project.features(space, p) for p in parts])
    return [*(name for name in shards if name not in parts), merged]


def _is_built(project: Project, shard: str, spaces: Sequence[str]) -> bool:
    copies = project.working_copies(shard)
    return is_fresh(copies, project.listing(shard), project.decoder) and all(
        is_fresh(project.features(space, shard), copies, project.space_plan(space))
        for space in spaces
    )


def is_fresh(output: Path, *inputs: Path) -> bool:
    return output.exists() and all(output.stat().st_mtime >= i.stat().st_mtime for i in inputs)


def _join_listings(parts: Sequence[Listing]) -> Listing:
    joined = Listing()
    for part in parts:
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


def _remove_retired(project: Project, keep: set[str]) -> None:
    """Shards outlive their merge until the next one, as a labelling page may be reading them."""
    numbered = "[0-9]*"
    stored = project.working_copies.glob(numbered) + project.listing.glob(numbered)
    for path in stored + project.features.glob("*", numbered):
        if path.stem not in keep:
            path.unlink()
