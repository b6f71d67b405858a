"""Which of a concept's labels deserve a second look, and why."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, Labels
from search_or_label.quality.calibration import calibrate
from search_or_label.study.store_records import Votes
from search_or_label.study.votes import PhotoFinder, Settled


@dataclass(frozen=True)
class Doubts:
    """Reasons to look again, each of shape (photos,)."""

    answered: Bools
    disputed: Bools
    """People disagree with each other, or with the labels file."""
    unsure: Bools
    chance_wrong: Floats

    @classmethod
    def of(cls, settled: Settled, scores: Floats | None) -> "Doubts":
        """`scores` must not have learned from the labels that they are held against."""
        said_present = (settled.tally.present > 0) | (settled.file_labels == PRESENT)
        said_absent = (settled.tally.absent > 0) | (settled.file_labels == ABSENT)
        unsure = settled.answered & (settled.labels == NOT_JUDGED)
        wrong = _chance_wrong(settled.labels, scores)
        return cls(settled.answered, said_present & said_absent, unsure, wrong)

    def order(self, left_out: Bools) -> Ints:
        """Return the answered photos: disputes, then unsure ones, then the likeliest mistakes."""
        order = np.lexsort((-self.chance_wrong, ~self.unsure, ~self.disputed))
        return order[(self.answered & ~left_out)[order]]

    def note(self, photo: int) -> str | None:
        if self.disputed[photo]:
            return "disputed"
        if self.unsure[photo]:
            return "left unsure"
        return "model disagrees" if self.chance_wrong[photo] > 0.5 else None


def reviewed_by(annotator: str, votes: Votes, finder: PhotoFinder) -> Bools:
    reviewed = np.zeros(len(finder), dtype=bool)
    for places, who, purpose in zip(
        finder.locate(votes), votes.annotators, votes.purposes, strict=True
    ):
        if purpose == "review" and who == annotator:
            reviewed[list(places)] = True
    return reviewed


def _chance_wrong(labels: Labels, scores: Floats | None) -> Floats:
    judged, present = labels != NOT_JUDGED, labels == PRESENT
    if scores is None or not scores.std() > 0 or len(np.unique(present[judged])) < 2:
        # With no model to ask, the positives come first: they are few, and each one matters.
        return present * 0.5
    return np.abs(present - calibrate(scores, labels)) * judged
