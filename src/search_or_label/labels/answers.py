"""People's answers about one concept, as arrays over today's photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Ints, States
from search_or_label.labels.stacks import no_photos

LABELS_FILE = "labels file"
"""The annotator of whatever the `labels` setting holds."""


@dataclass(frozen=True)
class Answers:
    """A row for each answer of present or absent, oldest first.

    Attributes:
        names: The annotators, whom `annotators` numbers.
        implied: The answer follows from one to another question, and so is no test of its author.
        corrected: (photos,) What a person has settled deliberately, in review.
        left_alone: (photos,) Where nobody has answered, the tag or its lack that somebody saw
            while putting others right, and did not change.
        dependent: The numbers of the photos whose answers tell nothing new, as another photo of
            their stack counts for it.
    """

    photos: Ints
    annotators: Ints
    present: Bools
    implied: Bools
    names: Sequence[str]
    corrected: States
    left_alone: States
    dependent: Ints = field(default_factory=no_photos)

    @classmethod
    def none(cls, photos: int) -> Self:
        numbers, flags = np.zeros(0, dtype=int), np.zeros(0, dtype=bool)
        corrected, left_alone = np.full((2, photos), NOT_JUDGED, np.int8)
        return cls(numbers, numbers, flags, flags, [], corrected, left_alone)

    @classmethod
    def of(cls, labels: States) -> Self:
        """One answer for each label, as the labels file gives them."""
        judged = np.flatnonzero(labels != NOT_JUDGED)
        return cls.none(len(labels)).plus(LABELS_FILE, judged, labels[judged] == PRESENT)

    def plus(self, name: str, photos: Ints, present: Bools, *, implied: bool = False) -> Self:
        """Add one person's answers, as the latest."""
        names = list(dict.fromkeys([*self.names, name]))
        return replace(
            self,
            photos=np.append(self.photos, photos),
            annotators=np.append(self.annotators, np.full(len(photos), names.index(name))),
            present=np.append(self.present, present),
            implied=np.append(self.implied, np.full(len(photos), implied)),
            names=names,
        )

    @property
    def is_empty(self) -> bool:
        """Whether nobody has said or seen anything."""
        if len(self.photos):
            return False
        return all(
            s.max(initial=NOT_JUDGED) == NOT_JUDGED for s in (self.corrected, self.left_alone)
        )

    @property
    def independent(self) -> Self:
        """The rows that each test their author: none that is implied, and one photo a stack."""
        return self.rows(~self.implied & ~np.isin(self.photos, self.dependent))

    def counts(self) -> Ints:
        """(photos,) How many answers each has."""
        return np.bincount(self.photos, minlength=len(self.corrected))

    def saying(self, present: bool) -> Bools:
        """(photos,) Whether anybody gave this answer."""
        return self.rows((self.present == present) & ~self.implied).counts() > 0

    def rows(self, kept: Bools) -> Self:
        columns = ("photos", "annotators", "present", "implied")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def among(self, photos: Ints) -> Self:
        """Keep the answers about these photos, and number them by their places here."""
        places = np.full(len(self.corrected), -1)
        places[photos] = np.arange(len(photos))
        kept = self.rows(places[self.photos] >= 0)
        return replace(
            kept,
            photos=places[kept.photos],
            corrected=self.corrected[photos],
            left_alone=self.left_alone[photos],
            dependent=np.flatnonzero(np.isin(photos, self.dependent)),
        )

    @cached_property
    def previous(self) -> States:
        """What the same person said about the same photo the time before, if they were asked."""
        pairs = self.photos.astype(np.int64) * len(self.names) + self.annotators
        order = np.argsort(pairs, kind="stable")
        again = np.flatnonzero(np.diff(pairs[order]) == 0)
        previous = np.full(len(pairs), NOT_JUDGED, dtype=np.int8)
        previous[order[again + 1]] = self.present[order[again]]
        return previous

    def or_left_alone(self, labels: States) -> States:
        """Fill the gaps in some labels with what was `left_alone`."""
        return np.where(labels == NOT_JUDGED, self.left_alone, labels)

    def latest(self) -> States:
        """(photos,) The last answer about each."""
        labels = np.full(len(self.corrected), NOT_JUDGED, dtype=np.int8)
        labels[self.photos] = self.present
        return np.where(self.corrected == NOT_JUDGED, labels, self.corrected)
