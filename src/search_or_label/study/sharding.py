"""Append-only shards: a photo stays with the photos that it was first given a shard with."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate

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
