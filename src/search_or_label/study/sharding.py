"""Append-only shards: a photo stays in the shard that it was first given."""

from collections.abc import Collection, Mapping, Sequence


def assign_shards(
    earlier: Mapping[str, Sequence[str]], photos: Collection[str], size: int
) -> dict[str, list[str]]:
    """Drop the photos that are gone from the earlier shards, and put new ones in new shards.

    An old shard is never topped up, as that would make its features stale.
    """
    present = set(photos)
    shards = {name: [i for i in images if i in present] for name, images in earlier.items()}
    new = sorted(present.difference(*shards.values()))
    next_number = max(map(int, shards), default=-1) + 1
    for number, start in enumerate(range(0, len(new), size), next_number):
        shards[f"{number:05}"] = new[start : start + size]
    return {name: images for name, images in shards.items() if images}
