"""Setting today's listings against the last plan's, so that no shard is decoded needlessly."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from search_or_label import hdf5
from search_or_label.features import decoding
from search_or_label.layout import Layout
from search_or_label.library.inventory import Library
from search_or_label.library.moves import follow_files
from search_or_label.library.shards import is_decoded, read_digests
from search_or_label.workflow.plan import Listing


@dataclass(frozen=True)
class Revised:
    listings: dict[str, Listing] = field(default_factory=dict)
    relocated: set[Path] = field(default_factory=set)
    """Those that change only in where their files lie, or in those files' times."""
    retried: set[str] = field(default_factory=set)
    """The files that could not be read, and now can."""


def revise_listings(layout: Layout, library: Library, listings: Mapping[str, Listing]) -> Revised:
    revised = Revised()
    for shard, listing in listings.items():
        if earlier := library.earlier.get(shard) or _last_listing(layout, shard):
            listing = replace(listing, retries=earlier.retries)
            if is_decoded(layout, shard) and _has_same_files(
                layout, library, shard, earlier, listing
            ):
                if readable := _readable_again(layout, shard, listing):
                    listing = replace(listing, retries=listing.retries + 1)
                    revised.retried.update(readable)
                elif listing != earlier:
                    revised.relocated.add(layout.listing(shard))
        revised.listings[shard] = listing
    return revised


def _last_listing(layout: Layout, shard: str) -> Listing | None:
    return Listing.read(layout.listing(shard)) if layout.listing(shard).exists() else None


def _has_same_files(
    layout: Layout, library: Library, shard: str, earlier: Listing, listing: Listing
) -> bool:
    if (earlier.images, earlier.stamps) == (listing.images, listing.stamps):
        return True
    unchanged = library.unchanged
    if shard not in library.earlier:
        digests = partial(read_digests, layout, [shard])
        unchanged = follow_files(earlier.files, listing.files, layout.root, digests)
    return [unchanged.get(image) for image in earlier.images] == earlier.images == listing.images


def _readable_again(layout: Layout, shard: str, listing: Listing) -> list[str]:
    """Try the files that could not be read: a drive, a permission or a decoder may have come."""
    paths, readable = dict(zip(listing.images, listing.paths, strict=False)), []
    skipped = hdf5.read_arrays(layout.working_copies(shard), "skipped")["skipped"]
    for image in paths.keys() & skipped.tolist():
        with suppress(decoding.UnreadablePhotoError):
            decoding.decode(layout.root / paths[image])
            readable.append(image)
    return readable
