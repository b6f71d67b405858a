"""Giving each photo a shard. It stays with the photos that it was first given one with.

Nothing is made twice: when some of a shard's photos are renamed, edited or deleted, or small shards
are merged, a new shard inherits what was made of the others.
"""

import heapq
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from search_or_label.cache import digest
from search_or_label.library.inventory import Inventory
from search_or_label.library.shards import Listing, is_decoded, is_described

MOST_SMALL_SHARDS = 8
FIRST_SAMPLE = 250
"""The photos that a large library's first shard has, so that there is soon something to see."""
_ROWS_FOR_A_PHOTO = 20
"""With nothing to decode, a job does this many times as many rows in the same time."""


def plan_shards(inventory: Inventory) -> dict[str, Listing]:
    """Today's shards by name. A change to one waits until all of it is in reach."""
    earlier, config = inventory.earlier, inventory.config
    size = config.shard_size * (1 if inventory.folder else _ROWS_FOR_A_PHOTO)
    kept = _kept_shards(inventory)
    is_slow = any(space.model for space in config.spaces)
    if is_slow and not earlier and len(inventory.images) > min(size, 2 * FIRST_SAMPLE):
        kept = {next_shard(()): Listing(fair_sample(inventory.images, min(size, FIRST_SAMPLE)))}

    # Edited photos get shards of their own, so that those of new photos show what came together.
    shards = {name: listing.images for name, listing in kept.items()}
    known = set(inventory.images) & set(inventory.files_before).union(*shards.values())
    with_edited = assign_shards(shards, known, size, after=[*earlier, *kept])
    with_new = assign_shards(with_edited, inventory.images, size, after=[*earlier, *kept])

    listings = {}
    for name, images in with_new.items():
        before = kept.get(name, Listing(edited=name in with_edited))
        inherited = before.inherited if images == before.images else {}
        listings[name] = replace(
            Listing.of(images, inventory.scan), edited=before.edited, inherited=inherited
        )
        if not inventory.out_of_reach.isdisjoint(images):
            listings[name] = earlier[name]
    # A merge makes every model stale, so it waits until new photos have done that anyway.
    return _merged(listings, inventory) if listings.keys() - earlier.keys() else listings


def _kept_shards(inventory: Inventory) -> dict[str, Listing]:
    """The earlier shards, with an heir in place of each whose photos have partly changed."""
    earlier, unchanged, present = inventory.earlier, inventory.unchanged, set(inventory.images)
    heirs: dict[str, str] = {}
    for name, listing in earlier.items():
        is_intact = [unchanged.get(i) for i in listing.images if i in present] == listing.images
        is_in_reach = inventory.out_of_reach.isdisjoint(listing.images)
        if (
            inventory.folder
            and not is_intact
            and is_in_reach
            and is_decoded(inventory.layout, name)
        ):
            heirs[name] = next_shard([*earlier, *heirs.values()])
    new_ids = {
        name: {i: unchanged[i] for i in earlier[name].images if unchanged.get(i) in present}
        for name in heirs
    }
    taken = {image for ids in new_ids.values() for image in ids.values()}
    kept = {}
    for name, listing in earlier.items():
        if name in heirs:
            images, inherited = list(new_ids[name].values()), {name: new_ids[name]}
            kept[heirs[name]] = Listing(images, edited=listing.edited, inherited=inherited)
            continue
        images = [image for image in listing.images if image not in taken]
        is_same = images == [unchanged.get(image) for image in listing.images]
        inherited = listing.inherited if is_same else {}
        kept[name] = Listing(images, edited=listing.edited, inherited=inherited)
    return kept


def _merged(listings: dict[str, Listing], inventory: Inventory) -> dict[str, Listing]:
    layout, spaces = inventory.layout, inventory.config.spaces
    # Features from a file cost no more to import again than to copy.
    extracted = [space.name for space in spaces if space.file is None]
    ready = {
        name: len(listing.images)
        for name, listing in listings.items()
        if listing == inventory.earlier.get(name)
        and inventory.out_of_reach.isdisjoint(listing.images)
        and all(is_described(layout, name, space) for space in extracted)
    }
    merged = Listing()
    for part in (parts := shards_to_merge(ready, inventory.config.shard_size)):
        merged.images.extend(listings[part].images)
        merged.paths.extend(listings[part].paths)
        merged.stamps.extend(listings[part].stamps)
        if inventory.folder:
            merged.inherited[part] = {image: image for image in listings[part].images}
    if not parts:
        return listings
    others = {name: listing for name, listing in listings.items() if name not in parts}
    return others | {next_shard([*listings, *inventory.earlier]): merged}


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
