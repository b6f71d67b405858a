"""Append-only shards: a photo stays with the photos that it was first given a shard with.

Small shards are merged, and renamed photos carried over, without extracting anything again.
"""

import heapq
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.working_copies import copy_working_copies, read_columns
from search_or_label.files import digest, write_json
from search_or_label.layout import Layout
from search_or_label.settings.study import StudyConfig
from search_or_label.workflow.plan import Listing, Summary, read_listings

MOST_SMALL_SHARDS = 8
FIRST_SAMPLE = 250
"""The photos that a large library's first shard has, so that there is soon something to see."""


def assign_shards(
    earlier: Mapping[str, Sequence[str]],
    photos: Collection[str],
    size: int,
    after: Collection[str] = (),
) -> dict[str, list[str]]:
    """Drop the photos that are gone from the earlier shards, and put new ones in new shards.

    An old shard is never topped up, as that would make its features stale. New names come
    `after` these too.
    """
    present = set(photos)
    shards = {name: [i for i in images if i in present] for name, images in earlier.items()}
    new = sorted(present.difference(*shards.values()))
    for start in range(0, len(new), size):
        shards[next_shard([*shards, *after])] = new[start : start + size]
    return {name: images for name, images in shards.items() if images}


def fair_sample(photos: Iterable[str], size: int) -> list[str]:
    """As if drawn at random, whatever the folders and the dates in the names."""
    return sorted(heapq.nsmallest(size, photos, key=digest))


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
    layout: Layout, shards: Mapping[str, Listing], config: StudyConfig
) -> list[str]:
    """Return the collection's shards after a merge, if one is due. Their listings must be written.

    Nothing that the earlier shards need is touched, so a merge that is cut off does no harm.
    """
    spaces = _extracted_spaces(config)
    sizes = {name: len(listing.images) for name, listing in shards.items()}
    ready = {
        name: size for name, size in sizes.items() if not spaces or _is_built(layout, name, spaces)
    }
    parts = shards_to_merge(ready, config.shard_size)
    if not parts:
        return list(shards)
    remove_retired(layout, keep={*shards, *read_listings(layout)})
    merged, listing = next_shard(shards), _join_listings([shards[part] for part in parts])
    write_json(layout.listing(merged), listing.to_json())
    if spaces:
        copy_shards(layout, parts, merged, {image: image for image in listing.images}, config)
    return [*(name for name in shards if name not in parts), merged]


def copy_shards(
    layout: Layout,
    parts: Sequence[str],
    heir: str,
    new_ids: Mapping[str, str],
    config: StudyConfig,
) -> None:
    """Give `heir`, whose listing is written, all that is made of the photos that have `new_ids`.

    Each file is written after those that it is made from, so Snakemake finds it up to date.
    """
    copy_working_copies(layout.working_copies(heir), [*map(layout.working_copies, parts)], new_ids)
    for space in _extracted_spaces(config):
        if all(_has_features(layout, part, space) for part in parts):
            features = [layout.features(space, part) for part in parts]
            _copy_features(layout.features(space, heir), features, new_ids)


def is_decoded(layout: Layout, shard: str) -> bool:
    return is_fresh(layout.working_copies(shard), layout.listing(shard), layout.decoder)


def read_digests(layout: Layout, shards: Iterable[str]) -> dict[str, str]:
    """The digest of each file that was decoded for these shards, by id."""
    digests: dict[str, str] = {}
    for shard in shards:
        if is_decoded(layout, shard):
            stored = read_columns(layout.working_copies(shard), "images", "digests")
            digests.update(zip(stored["images"], stored["digests"], strict=True))
    return digests


def described_shards(layout: Layout, study: Summary) -> list[str]:
    """Those of the collection that have their features in every space."""
    spaces = study.space_names
    return [name for name in study.shards if all(layout.features(s, name).exists() for s in spaces)]


def _extracted_spaces(config: StudyConfig) -> list[str]:
    """Features from a file cost no more to import again than to copy."""
    return [space.name for space in config.spaces if space.file is None]


def _is_built(layout: Layout, shard: str, spaces: Sequence[str]) -> bool:
    return is_decoded(layout, shard) and all(_has_features(layout, shard, s) for s in spaces)


def _has_features(layout: Layout, shard: str, space: str) -> bool:
    features = layout.features(space, shard)
    return is_fresh(features, layout.working_copies(shard), layout.space_plan(space))


def is_fresh(output: Path, *inputs: Path) -> bool:
    return output.exists() and all(output.stat().st_mtime >= i.stat().st_mtime for i in inputs)


def _join_listings(parts: Sequence[Listing]) -> Listing:
    joined = Listing()
    for part in parts:
        joined.images.extend(part.images)
        joined.paths.extend(part.paths)
        joined.stamps.extend(part.stamps)
    return joined


def _copy_features(path: Path, parts: Sequence[Path], new_ids: Mapping[str, str]) -> None:
    stored = [hdf5.read_arrays(part) for part in parts]
    images = [image for part in stored for image in part["images"]]
    # A shard whose every photo was unreadable does not know how long an embedding is.
    matrices = [part["features"] for part in stored if len(part["images"])]
    rows = [row for row, image in enumerate(images) if image in new_ids]
    features = np.concatenate(matrices or [stored[0]["features"]])[rows]
    write_features(path, [new_ids[images[row]] for row in rows], features)


def remove_retired(layout: Layout, keep: set[str]) -> None:
    """A shard outlives its heir's making until the next one's, as a workbench may be reading it."""
    numbered = "[0-9]*"
    stored = layout.working_copies.glob(numbered) + layout.listing.glob(numbered)
    for path in stored + layout.features.glob("*", numbered):
        if path.stem not in keep:
            path.unlink()
