"""Finding the photo that an earlier answer was about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import dirname

import numpy as np

from search_or_label.arrays import Bools, Ints
from search_or_label.formats.media import are_twins, shot_of
from search_or_label.labels.records import MachineVotes, Votes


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

    def with_copies(self, marked: Bools) -> Bools:
        """Mark the exact copies of the marked photos too."""
        pictures = np.zeros(len(self), dtype=bool)
        pictures[self.firsts[marked]] = True
        return pictures[self.firsts]

    def copies_of(self, place: int) -> Sequence[int]:
        """The photos with the very same pixels, itself included."""
        return self._copies[self._hashes[place]] if self._hashes[place] else [place]

    @cached_property
    def firsts(self) -> Ints:
        """For each photo, the first of its exact copies."""
        return np.array([self.copies_of(place)[0] for place in range(len(self))], dtype=int)

    @property
    def repeats(self) -> Bools:
        """The photos that nobody need be asked about, as an earlier one is the same."""
        return self.firsts != np.arange(len(self))

    def find(self, image: str, pixels: str) -> Sequence[int]:
        """Return its place, or the places of its identical copies, or none if it is gone.

        The pixels outrank the name, as files may have swapped names. If they are nowhere, the
        photo was edited or saved again, and the name decides.
        """
        place = self.places[image] if image in self.places else self._twin(image)
        named = [] if place is None else [place]
        if not pixels or (place is not None and self._hashes[place] == pixels):
            return named
        return self._copies.get(pixels, named)

    def locate(self, votes: Votes | MachineVotes) -> list[Sequence[int]]:
        """As `find`, for each vote, which also counts for the copies that have none of their own.

        But a name that another picture has taken decides nothing. That shows in two ways: the
        picture now under the name was judged under another, or several judged pictures in the
        folder have lost their names so, as in a renumbering.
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
        own = {place for places in found.values() for place in places}
        for photo, places in found.items():
            if places and len(copies := self.copies_of(places[0])) > len(places):
                found[photo] = [*places, *(place for place in copies if place not in own)]
        return [found[photo] for photo in zip(votes.images, votes.pixels, strict=True)]

    def count_strays(self, votes: Votes) -> tuple[int, int]:
        """Return how many judged photos are gone, and how many now have other pixels."""
        photos = zip(votes.images, votes.pixels, strict=True)
        gone = changed = 0
        for (_, pixels), places in dict(zip(photos, self.locate(votes), strict=True)).items():
            gone += not places
            changed += bool(places and pixels and self._hashes[places[0]] != pixels)
        return gone, changed

    def _twin(self, image: str) -> int | None:
        """A raw file's JPEG may have come or gone since, and has given the shot another id."""
        twins = self._shots.get(shot_of(image), [])
        return next((self.places[twin] for twin in twins if are_twins(image, twin)), None)

    @cached_property
    def _shots(self) -> dict[str, list[str]]:
        shots = defaultdict(list)
        for image in self.places:
            shots[shot_of(image)].append(image)
        return shots

    def _holds_another(self, image: str, pixels: str) -> bool:
        place = self.places.get(image)
        return bool(pixels) and place is not None and self._hashes[place] not in ("", pixels)

    @cached_property
    def _copies(self) -> dict[str, list[int]]:
        copies = defaultdict(list)
        for place, pixels in enumerate(self._hashes):
            copies[pixels].append(place)
        return copies
