"""Which picture each name holds now. Names are reused, so labels and scores go by the pixels."""

import sys
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from search_or_label import hdf5
from search_or_label.features.decoding import UnreadablePhotoError, decode_frames
from search_or_label.features.working_copies import frames_hash
from search_or_label.layout import Layout
from search_or_label.library.inventory import Library
from search_or_label.library.shards import is_fresh

_WORTH_A_MESSAGE = 2000


class PixelHashes:
    """A run has hashed most photos. One whose file has changed since then is decoded again.

    Attributes:
        at_last_run: The hash that each name had.
    """

    def __init__(self, layout: Layout, library: Library) -> None:
        self._root, self._library = layout.root, library
        self.at_last_run: dict[str, str] = {}
        self._now: dict[str, str] = {}
        for shard in library.earlier:
            if library.folder and (copies := layout.working_copies(shard)).exists():
                self._recall(copies, is_as_listed=is_fresh(copies, layout.listing(shard)))

    def of(self, images: Collection[str]) -> dict[str, str]:
        """Return each photo's hash, or "" for one that has no readable file."""
        unknown = [image for image in images if image not in self._now]
        if self._library.folder and len(unknown) >= _WORTH_A_MESSAGE:
            print(f"Reading {len(unknown):,} new or changed photos.", file=sys.stderr)
        with ThreadPoolExecutor() as pool:
            self._now.update(zip(unknown, pool.map(self._decoded, unknown), strict=True))
        return {image: self._now[image] for image in images}

    def of_all(self, judged: Iterable[tuple[str, str]]) -> dict[str, str]:
        """As `of`. New photos stay unread, with "", unless a known picture may be among them."""
        images = self._library.images
        known = chain(self.at_last_run.items(), judged)
        if any(self._now.get(image) != pixels for image, pixels in known if pixels):
            return self.of(images)
        return {image: self._now.get(image, "") for image in images}

    def replaced(self, images: Iterable[str], most_read: int | None = None) -> dict[str, str]:
        """Return the new hash of each name that has other pixels than at the last run."""
        unchanged, before = self._library.unchanged, self.at_last_run
        changed = sorted(i for i in images if i in before and unchanged.get(i) != i)
        hashes = self.of(changed[:: 1 + len(changed) // most_read] if most_read else changed)
        return {i: pixels for i, pixels in hashes.items() if pixels not in ("", before[i])}

    def reused_names(self, images: Iterable[str], most_read: int | None = None) -> list[str]:
        """Return the names that have passed from one picture to another since the last run.

        A photo that was merely edited is not among them, as neither picture has another name.
        """
        library, replaced = self._library, self.replaced(images, most_read)
        pictures = set(self.at_last_run.values()) if replaced else set()
        stamps = {file.stamp for file in library.scan.photos.values()} if replaced else set()
        return [
            image
            for image, pixels in replaced.items()
            if pixels in pictures or library.files_before[image].stamp in stamps
        ]

    def _recall(self, copies: Path, *, is_as_listed: bool) -> None:
        library, stored = self._library, hdf5.read_arrays(copies, "images", "hashes")
        for image, pixels in zip(stored["images"], stored["hashes"], strict=True):
            if image not in library.files_before:
                continue
            self.at_last_run[image] = pixels
            if image in library.out_of_reach:
                self._now[image] = pixels
            elif is_as_listed and image in library.unchanged:
                self._now[library.unchanged[image]] = pixels

    def _decoded(self, image: str) -> str:
        with suppress(UnreadablePhotoError, KeyError):
            return frames_hash(decode_frames(self._root / self._library.scan.photos[image].path))
        return ""
