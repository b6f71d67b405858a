"""From the labels file and the store's record to one label for each of today's photos."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import dirname
from typing import Any, Self

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Ints, Labels
from search_or_label.study.store_records import Votes

_FEWEST_NEGATIVES = 5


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

    def locate(self, votes: Votes) -> list[Sequence[int]]:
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


@dataclass(frozen=True)
class Tally:
    """How many people, by their latest answer, say each thing of each photo."""

    present: Ints
    absent: Ints
    unsure: Ints

    @classmethod
    def of(cls, votes: Votes, located: Sequence[Sequence[int]], photos: int) -> "Tally":
        rows = zip(located, votes.annotators, votes.states, strict=True)
        latest = {(place, who): state for places, who, state in rows for place in places}
        places = np.array([place for place, _ in latest], dtype=int)
        states = np.array(list(latest.values()), dtype=int)
        return cls(
            *(
                np.bincount(places[states == state], minlength=photos)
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
    handpicked: Bools
    """Positives that were listed for being positives, and so are no sample of anything."""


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
        located = finder.locate(self.votes)
        tally = Tally.of(self.votes, located, len(finder))
        labels = tally.over(file_labels)
        answered = tally.answered | unsure | (labels != NOT_JUDGED)
        handpicked = self._handpicked(file_labels, located) & (labels == PRESENT)
        return Settled(labels, answered, file_labels, tally, handpicked)

    def _handpicked(self, file_labels: Labels, located: Sequence[Sequence[int]]) -> Bools:
        """Mark the positives of the labels file, or of an import, that has hardly anything else."""
        picked = (file_labels == PRESENT) & _lists_positives(file_labels)
        imports = defaultdict(list)
        for vote, purpose in enumerate(self.votes.purposes):
            if purpose == "import":
                imports[self.votes.annotators[vote]].append(vote)
        for own in imports.values():
            if _lists_positives(np.array([self.votes.states[vote] for vote in own])):
                picked[[place for vote in own for place in located[vote]]] = True
        return picked


def _lists_positives(states: Labels) -> bool:
    return bool((states == ABSENT).sum() < min((states == PRESENT).sum(), _FEWEST_NEGATIVES))
