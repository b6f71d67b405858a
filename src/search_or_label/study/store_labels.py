"""One concept's human labels from both sources: the labels file and the store."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Labels
from search_or_label.study.store_records import Votes
from search_or_label.study.store_votes import PhotoFinder, Tally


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
