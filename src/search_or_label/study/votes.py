"""From the labels file and the store's record to one label for each of today's photos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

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


@dataclass(frozen=True)
class Settled:
    """What is known of one concept, as arrays over today's photos."""

    labels: Labels
    answered: Bools
    """Somebody has looked, even if they were unsure."""
    file_labels: Labels
    tally: Tally


@dataclass(frozen=True)
class HumanLabels:
    """The content of a concept's plan file.

    The plan is written before renamed photos are decoded, so it holds the store's votes as they
    were cast. Each job settles them against the catalogue.
    """

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)
    complete: bool = False
    votes: Votes = field(default_factory=Votes)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields: dict[str, Any] = content | {"votes": Votes(**content.get("votes", {}))}
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"votes": vars(self.votes)}

    @property
    def has_chosen_photos(self) -> bool:
        """Whether a policy picked some of the photos."""
        return not {"probe", "model", "complete"}.isdisjoint(self.votes.purposes)

    @property
    def has_ranked_photos(self) -> bool:
        """Whether `--goal model` picked some. `--goal complete` finishes photos in random order."""
        return not {"probe", "model"}.isdisjoint(self.votes.purposes)

    def settle(self, finder: PhotoFinder, covered: Bools) -> Settled:
        """`covered` marks the photos that `labels_complete` is about."""
        file_labels = np.full(len(finder), NOT_JUDGED, dtype=np.int8)
        if self.complete:
            file_labels[covered] = ABSENT
        unsure = finder.mask(self.unsure)
        file_labels[unsure] = NOT_JUDGED
        file_labels[finder.mask(self.absent)] = ABSENT
        file_labels[finder.mask(self.present)] = PRESENT
        tally = Tally.of(self.votes, finder)
        labels = tally.over(file_labels)
        answered = tally.answered | unsure | (labels != NOT_JUDGED)
        return Settled(labels, answered, file_labels, tally)
