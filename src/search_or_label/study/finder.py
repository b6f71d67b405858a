"""Finding the photo that an earlier answer was about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import dirname

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.study.store_records import MachineVotes, Votes


class PhotoFinder:
    """Finds a photo that was judged earlier, wherever it has moved since."""

    def __init__(self, images: Iterable[str], hashes: Iterable[str] | None = None) -> None:
        self.places = {image: place for place, image in enumerate(images)}
        self._hashes = [""] * len(self.places) if hashes is None else list(hashes)

    def __len__(self) -> int:
        return len(self.places)

    def mask(self, images: Iterable[str]) -> Bools:
        """Mark these photos, going by their ids alone."""
        marked = np.zeros(len(self), dtype=bool)
        marked[[self.places[image] for image in images if image in self.places]] = True
        return marked

    def find(self, image: str, pixels: str) -> Sequence[int]:
        """Return its place, or the places of its identical copies, or none if it is gone.

        The pixels outrank the name, as files may have swapped names. If they are nowhere, the
        photo was edited or saved again, and the name decides.
        """
        place = self.places.get(image)
        named = [] if place is None else [place]
        if not pixels or (place is not None and self._hashes[place] == pixels):
            return named
        return self._copies.get(pixels, named)

    def locate(self, votes: Votes | MachineVotes) -> list[Sequence[int]]:
        """As `find`, for each vote. But a name that another picture has taken decides nothing.

        That shows in two ways: the picture now under the name was judged under another, or
        several judged pictures in the folder have lost their names so, as in a renumbering.
        """
        judged = set(zip(votes.images, votes.pixels, strict=True))
        found, pictures = {photo: self.find(*photo) for photo in judged}, set(votes.pixels)
        displaced = [photo for photo in judged if self._holds_another(*photo)]
        reused = Counter(dirname(image) for image, pixels in displaced if pixels in self._copies)
        for image, pixels in displaced:
            occupant = self._hashes[self.places[image]]
            is_known = occupant in pictures and (image, occupant) not in judged
            if pixels not in self._copies and (is_known or reused[dirname(image)] > 1):
                found[image, pixels] = []
        return [found[photo] for photo in zip(votes.images, votes.pixels, strict=True)]

    def count_strays(self, votes: Votes) -> tuple[int, int]:
        """Return how many judged photos are gone, and how many now have other pixels."""
        photos = zip(votes.images, votes.pixels, strict=True)
        gone = changed = 0
        for (_, pixels), places in dict(zip(photos, self.locate(votes), strict=True)).items():
            gone += not places
            changed += bool(places and pixels and self._hashes[places[0]] != pixels)
        return gone, changed

    def _holds_another(self, image: str, pixels: str) -> bool:
        place = self.places.get(image)
        return bool(pixels) and place is not None and self._hashes[place] not in ("", pixels)

    @cached_property
    def _copies(self) -> dict[str, list[int]]:
        copies = defaultdict(list)
        for place, pixels in enumerate(self._hashes):
            copies[pixels].append(place)
        return copies
