"""Which picture each name holds now. Names are reused, so labels and scores go by the pixels."""

import math
import sys
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from search_or_label import hdf5
from search_or_label.features.decoding import UnreadablePhotoError, decode_frames
from search_or_label.features.working_copies import frames_hash
from search_or_label.library.inventory import Inventory
from search_or_label.library.shards import Listing, is_decoded

_WORTH_A_MESSAGE = 2000


class PixelHashes:
    """The hash of each photo's pixels: the last run's, unless its file has changed since.

    Attributes:
        at_last_run: The hash that each name had.
        unreadable: The files that it could not read, and that have not changed.
    """

    def __init__(self, inventory: Inventory) -> None:
        layout = inventory.layout
        self._root, self._inventory = layout.root, inventory
        self.at_last_run: dict[str, str] = {}
        self.unreadable: set[str] = set()
        self._now: dict[str, str] = {}
        for shard in inventory.earlier:
            if inventory.folder and (copies := layout.working_copies(shard)).exists():
                self._recall(copies, is_as_listed=is_decoded(layout, shard))
        if inventory.folder and not all(is_decoded(layout, shard) for shard in inventory.earlier):
            for listing in layout.listing.glob("[0-9]*"):
                if listing.stem not in inventory.earlier and is_decoded(layout, listing.stem):
                    self._recall_replaced(listing.stem)

    def of(self, images: Collection[str]) -> dict[str, str]:
        """Return each photo's hash, or "" for one that has no readable file."""
        unknown = [image for image in images if image not in self._now]
        if self._inventory.folder and len(unknown) >= _WORTH_A_MESSAGE:
            print(f"Reading {len(unknown):,} new or changed photos.", file=sys.stderr)
        with ThreadPoolExecutor() as pool:
            self._now.update(zip(unknown, pool.map(self._decoded, unknown), strict=True))
        return {image: self._now[image] for image in images}

    def of_all(
        self, known: Iterable[tuple[str, str]], most_read: float = math.inf
    ) -> dict[str, str]:
        """As `of`, for all photos, but new ones stay unread, with "".

        Up to `most_read` are read if a `known` picture has left its name, and may be among them.
        """
        images, known = self._inventory.images, chain(self.at_last_run.items(), known)
        is_missing = any(self._now.get(image) != pixels for image, pixels in known if pixels)
        if is_missing and sum(image not in self._now for image in images) <= most_read:
            return self.of(images)
        return {image: self._now.get(image, "") for image in images}

    def replaced(self, images: Iterable[str], most_read: int | None = None) -> dict[str, str]:
        """Return the new hash of each name that has other pixels than at the last run."""
        unchanged, before = self._inventory.unchanged, self.at_last_run
        changed = sorted(i for i in images if i in before and unchanged.get(i) != i)
        hashes = self.of(changed[:: 1 + len(changed) // most_read] if most_read else changed)
        return {i: pixels for i, pixels in hashes.items() if pixels not in ("", before[i])}

    def reused_names(self, images: Iterable[str], most_read: int | None = None) -> list[str]:
        """Return the names that have passed from one picture to another since the last run.

        A photo that was merely edited is not among them, as neither picture has another name.
        """
        inventory, replaced = self._inventory, self.replaced(images, most_read)
        pictures = set(self.at_last_run.values()) if replaced else set()
        stamps = {file.stamp for file in inventory.scan.photos.values()} if replaced else set()
        return [
            image
            for image, pixels in replaced.items()
            if pixels in pictures or inventory.files_before[image].stamp in stamps
        ]

    def _recall(self, copies: Path, *, is_as_listed: bool) -> None:
        inventory, stored = self._inventory, hdf5.read_arrays(copies, "images", "hashes", "skipped")
        for image in stored["skipped"]:
            if image in inventory.unchanged:
                self.unreadable.add(inventory.unchanged[image])
                self._now[inventory.unchanged[image]] = ""
        for image, pixels in zip(stored["images"], stored["hashes"], strict=True):
            if image not in inventory.files_before:
                continue
            self.at_last_run[image] = pixels
            if image in inventory.out_of_reach:
                self._now[image] = pixels
            elif is_as_listed and image in inventory.unchanged:
                self._now[inventory.unchanged[image]] = pixels

    def _recall_replaced(self, shard: str) -> None:
        """While a run makes a shard's heirs, its unchanged photos keep their scores."""
        layout, photos = self._inventory.layout, self._inventory.scan.photos
        files = Listing.read(layout.listing(shard)).files
        stored = hdf5.read_arrays(layout.working_copies(shard), "images", "hashes")
        for image, pixels in zip(stored["images"], stored["hashes"], strict=True):
            if image in photos and photos[image] == files.get(image):
                self._now.setdefault(image, pixels)

    def _decoded(self, image: str) -> str:
        with suppress(UnreadablePhotoError, KeyError):
            return frames_hash(decode_frames(self._root / self._inventory.scan.photos[image].path))
        return ""
