"""From the store's record to one label for each of today's photos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Ints, Labels
from search_or_label.study.store_records import Votes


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

    def count_strays(self, votes: Votes) -> tuple[int, int]:
        """Return how many judged photos are gone, and how many now have other pixels."""
        gone = changed = 0
        for image, pixels in set(zip(votes.images, votes.pixels, strict=True)):
            places = self.find(image, pixels)
            gone += not places
            changed += bool(places and pixels and self._hashes[places[0]] != pixels)
        return gone, changed

    @cached_property
    def _copies(self) -> dict[str, list[int]]:
        copies = defaultdict(list)
        for place, pixels in enumerate(self._hashes):
            copies[pixels].append(place)
        return copies


@dataclass(frozen=True)
class Tally:
    """How many people, by their latest answer, say each thing of each photo."""

    present: Ints
    absent: Ints
    unsure: Ints

    @classmethod
    def of(cls, votes: Votes, finder: PhotoFinder) -> "Tally":
        rows = zip(votes.images, votes.pixels, votes.annotators, votes.states, strict=True)
        latest = {
            (place, annotator): state
            for image, pixels, annotator, state in rows
            for place in finder.find(image, pixels)
        }
        places = np.array([place for place, _ in latest], dtype=int)
        states = np.array(list(latest.values()), dtype=int)
        return cls(
            *(
                np.bincount(places[states == state], minlength=len(finder))
                for state in (PRESENT, ABSENT, NOT_JUDGED)
            )
        )

    @property
    def answered(self) -> Bools:
        return self.present + self.absent + self.unsure > 0

    def over(self, file_labels: Labels) -> Labels:
        """The store outranks the file. The majority wins, and a tie is not judged."""
        cases = [self.present > self.absent, self.present < self.absent, self.answered]
        return np.select(cases, [PRESENT, ABSENT, NOT_JUDGED], file_labels).astype(np.int8)
