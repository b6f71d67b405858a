"""Which labels deserve a second look, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.labels.annotators import Rates
from search_or_label.labels.settling import ConceptLabels
from search_or_label.quality.weighing import Belief, weigh
from search_or_label.settings.relations import Relations

_SLIPS = Rates(miss=0.01, false=0.002)
"""Everybody slips now and then. Without this, a careful person's labels would have no order."""
_FEWEST_WORTH_A_WORD, _SHARE_WORTH_A_WORD = 5, 0.03
"""Wrong labels, and their share of the judged positives."""


@dataclass(frozen=True)
class Doubts:
    """Reasons to look at a concept's photos again, each of shape (photos,)."""

    answered: Bools
    """Somebody was asked. An implied or inherited label is corrected through its source."""
    disputed: Bools
    """People disagree with each other, or with the labels file."""
    tied: Bools
    """As many say yes as no."""
    unsettled: Bools
    chance_wrong: Floats
    model_disagrees: Bools

    def order(self, left_out: Bools) -> Ints:
        """Return the answered photos: ties, then unsure ones, then the likeliest mistakes."""
        order = np.lexsort((-self.chance_wrong, ~self.unsettled, ~self.tied))
        return order[(self.answered & ~left_out)[order]]

    def note(self, photo: int) -> str | None:
        if self.disputed[photo]:
            return "disputed"
        if self.unsettled[photo]:
            return "left unsure"
        return "model disagrees" if self.model_disagrees[photo] else None


def find_doubts(
    settled: Sequence[ConceptLabels],
    scores: Sequence[Floats],
    relations: Relations,
    rates: Mapping[str, Rates],
) -> list[Doubts]:
    """`scores` must not have learned from the labels that they are held against."""
    proven = {
        name: rates.get(name, Rates()).proven()
        for labels in settled
        for name in labels.answers.names
    }
    fallible = {
        name: Rates(max(known.miss, _SLIPS.miss), max(known.false, _SLIPS.false), known.habit)
        for name, known in proven.items()
    }
    doubts = []
    beliefs = weigh(settled, scores, relations, fallible)
    for labels, column, belief in zip(settled, scores, beliefs, strict=True):
        judged = labels.states != NOT_JUDGED
        wrong = np.abs((labels.states == PRESENT) - belief.chance) * judged
        against = judged & (np.abs(labels.states - belief.prior) > 0.5) & ~np.isnan(column)
        asked = labels.asked
        first = labels.answers.rows(labels.answers.previous == NOT_JUDGED)
        tied = labels.disputed & (2 * first.rows(first.present).counts() == first.counts())
        doubts.append(Doubts(asked, labels.disputed, tied, asked & ~judged, wrong, against))
    return doubts


def error_advice(
    settled: Sequence[ConceptLabels], beliefs: Sequence[Belief], *, weighs_answers: bool
) -> list[str]:
    """Say so if many labels are likely wrong, and what would cure it."""
    wrong = curable = positives = 0.0
    for labels, belief in zip(settled, beliefs, strict=True):
        asked = (labels.states != NOT_JUDGED) & labels.asked
        errors = np.abs(labels.states[asked] - belief.chance[asked])
        wrong, curable = wrong + errors.sum(), curable + (2 * errors - 1).clip(min=0).sum()
        positives += belief.chance[asked].sum()
    if wrong < max(_FEWEST_WORTH_A_WORD, _SHARE_WORTH_A_WORD * positives):
        return []
    notice = f"About {wrong:,.0f} labels are wrong, by the annotators' error rates."
    if curable >= 1:
        cure = "Weighing puts" if weighs_answers else "`answers: weigh` would put"
        notice += f" {cure} about {curable:,.0f} of them right."
    return [f"{notice} A review in `search-or-label label` shows the likeliest mistakes first."]
