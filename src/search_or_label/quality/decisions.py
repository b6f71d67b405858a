"""Which photos get which tags, once thresholds, answers and relations have all had their say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, States
from search_or_label.labels.settling import Settled
from search_or_label.quality.thresholds import Cut, final_tags
from search_or_label.quality.weighing import Belief
from search_or_label.settings.relations import Relations


@dataclass(frozen=True)
class Decision:
    """One concept's tags. `labels` are those that overruled the model."""

    cut: Cut
    labels: States
    tagged: Bools

    def by_person(self, settled: Settled) -> Bools:
        """The tags that somebody's answer gave."""
        said = (settled.labels == PRESENT) | settled.answers.saying(True)
        return self.tagged & said & (self.labels == PRESENT)


def decide(
    scores: Sequence[Floats],
    labels: Sequence[States],
    beliefs: Sequence[Belief],
    cuts: Sequence[Cut],
    relations: Relations,
    *,
    fill: bool,
) -> list[Decision]:
    """Where tags contradict each other, a label beats a score, and the likelier beats the other.

    With `fill`, every scored photo gets one tag of each `one_of` set.
    """
    decisions = [
        Decision(cut, given, final_tags(column, given, cut.threshold))
        for column, given, cut in zip(scores, labels, cuts, strict=True)
    ]
    if not len(members := relations.members):
        return decisions
    given = np.array([labels[concept] for concept in members])
    is_known = ~np.isnan([scores[concept] for concept in members]) | (given != NOT_JUDGED)
    chances = np.where(is_known, [beliefs[concept].chance for concept in members], np.nan)
    wanted = np.array([decisions[concept].tagged for concept in members])
    chosen = relations.choose(wanted, chances + (given == PRESENT), given == ABSENT, fill=fill)
    for concept, tagged in zip(members, chosen, strict=True):
        decisions[concept] = replace(decisions[concept], tagged=tagged)
    return decisions


def weighed_labels(
    settled: Sequence[Settled],
    beliefs: Sequence[Belief],
    relations: Relations,
    precision: float | None = None,
) -> list[States]:
    """What each answered photo most likely shows. Of a `one_of` set, that is its likeliest."""
    present = [belief.chance > 0.5 for belief in beliefs]
    for concepts in relations.one_of:
        winner = np.argmax([beliefs[concept].chance for concept in concepts], axis=0)
        for place, concept in enumerate(concepts):
            present[concept] = winner == place
    weighed = []
    for own, belief, likely in zip(settled, beliefs, present, strict=True):
        labels = np.where(own.answers.latest() == NOT_JUDGED, NOT_JUDGED, likely).astype(np.int8)
        weighed.append(_surest(labels, belief.chance, precision) if precision else labels)
    return weighed


def _surest(labels: States, chance: Floats, precision: float) -> States:
    """Keep as many of the positives as leave that share of them right."""
    present = np.flatnonzero(labels == PRESENT)
    present = present[np.argsort(-chance[present], kind="stable")]
    too_many = np.cumsum(chance[present]) < precision * np.arange(1, len(present) + 1) - 1e-3
    labels = labels.copy()
    labels[present[too_many]] = ABSENT
    return labels
