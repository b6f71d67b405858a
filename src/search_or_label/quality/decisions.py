"""Which photos get a concept's tag: by the cut, the answers, and related concepts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.labels.batches import BatchRows, with_implied
from search_or_label.labels.settling import ConceptLabels
from search_or_label.labels.stacks import no_photos
from search_or_label.quality.batches import assess_batches
from search_or_label.quality.estimates import Bands, Quality, estimate_quality
from search_or_label.quality.thresholds import OWN_AIM, Cut, cut_scores, final_tags
from search_or_label.quality.weighing import Belief
from search_or_label.settings.relations import Relations

View = Literal["finds", "cut", "misses", "said", "all"]

_SHOWN_AT_THE_CUT = 24
_LEAST_CHANCE_OF_A_MISS = 0.02


@dataclass(frozen=True)
class ConceptTags:
    """One concept's tags. Each array has an entry a photo.

    Attributes:
        scores: `best`, and NaN for a photo that has none. A crop that was denied does not count.
        overruling: The labels that count in place of the score: as settled, or as weighed, with
            the batches over them.
        batches: Its own, and what follows from those of related concepts.
        to_check: While batches that nobody has checked leave the figures in doubt, their photos
            to draw a check from.
    """

    scores: Floats
    labels: ConceptLabels
    belief: Belief
    cut: Cut
    overruling: States
    tagged: Bools
    batches: BatchRows = field(default_factory=BatchRows)
    to_check: Ints = field(default_factory=no_photos)

    @cached_property
    def by_person(self) -> Bools:
        """The tags that somebody's answer or batch gave."""
        said = (self.batches.over(self.labels.states) == PRESENT) | self.labels.answers.saying(True)
        return self.tagged & said & (self.overruling == PRESENT)

    @property
    def left_to_the_model(self) -> Bools:
        return (self.overruling == NOT_JUDGED) & ~np.isnan(self.scores)

    @cached_property
    def bands(self) -> Bands:
        bands = Bands.of(self.scores, self.tagged, self.labels.states != NOT_JUDGED, self.belief)
        return replace(bands, sampled=0, is_checked=False) if len(self.to_check) else bands

    @cached_property
    def quality(self) -> Quality:
        return estimate_quality(self.bands)

    @cached_property
    def is_guess(self) -> bool:
        """Whether too few labels stand behind its cut and its figures."""
        return not (self.bands.is_checked or (self.labels.states != NOT_JUDGED).all())

    def view(self, name: View) -> Ints:
        """Some of the photos, the best scores first."""
        if name == "all":
            return self._ranked(np.ones_like(self.tagged))
        if name == "finds":
            return self._ranked(self.tagged)
        if name == "said":
            stated = self.labels.batches.over(self.labels.presumed)
            return self._ranked(self.labels.answered | (stated != NOT_JUDGED))
        passed_over = self.left_to_the_model & ~self.tagged
        if name == "misses":
            return self._ranked(passed_over & (self.belief.chance >= _LEAST_CHANCE_OF_A_MISS))
        above = self._ranked(self.left_to_the_model & self.tagged)[-_SHOWN_AT_THE_CUT:]
        return np.append(above, self._ranked(passed_over)[:_SHOWN_AT_THE_CUT])

    def _ranked(self, chosen: Bools) -> Ints:
        """A photo with no score comes first if a person has tagged it, and otherwise last."""
        photos = np.flatnonzero(chosen)
        scores, unscored = self.scores[photos], np.where(self.tagged[photos], np.inf, -np.inf)
        return photos[np.argsort(-np.where(np.isnan(scores), unscored, scores), kind="stable")]


def decide(
    scores: Sequence[Floats],
    labels: Sequence[ConceptLabels],
    beliefs: Sequence[Belief],
    relations: Relations,
    *,
    weighs_answers: bool = False,
    precision: float | None = None,
    thresholds: Sequence[float | None] = (),
    fills_sets: bool = True,
) -> list[ConceptTags]:
    """Cut each of some related concepts' scores, and make their tags fit together.

    Where tags contradict each other, a label beats a score, and the likelier beats the other.

    Args:
        scores, labels, beliefs: One for each concept.
        relations: Among these concepts.
        weighs_answers: Whether an answered photo goes by its chance, and not by its label.
        precision: What the cuts aim at, in place of the best F1.
        thresholds: For each concept, the user's own or None.
        fills_sets: Whether every scored photo gets one tag of each `one_of` set.
    """
    overruling = [concept.states for concept in labels]
    if weighs_answers:
        overruling = _weighed_labels(labels, beliefs, relations, precision)
    decided = []
    batches = with_implied([concept.batches for concept in labels], relations)
    for best, settled, belief, given, batched, threshold in zip(
        scores,
        labels,
        beliefs,
        overruling,
        batches,
        thresholds or [None] * len(scores),
        strict=True,
    ):
        # A batch has no say in the cut, and so a careless one spoils only its own photos.
        cut = cut_scores(best, given, belief, precision, threshold)
        tagged = _as_left(final_tags(best, given, cut.threshold), settled, belief, cut)
        tagged[batched.photos] = batched.states == PRESENT
        assessed, to_check = assess_batches(batched, settled, belief, tagged)
        decided.append(
            ConceptTags(
                best, settled, assessed, cut, batched.over(given), tagged, batched, to_check
            )
        )
    if not len(relations.members):
        return decided

    members = [decided[concept] for concept in relations.members]
    given = np.array([tags.overruling for tags in members])
    is_known = ~np.isnan([tags.scores for tags in members]) | (given != NOT_JUDGED)
    chances = np.where(is_known, [tags.belief.chance for tags in members], np.nan)
    wanted = np.array([tags.tagged for tags in members])
    strength = np.where(given == PRESENT, chances + 1, chances)
    chosen = relations.choose(wanted, strength, given == ABSENT, fill=fills_sets)
    for concept, tagged in zip(relations.members, chosen, strict=True):
        decided[concept] = replace(decided[concept], tagged=tagged)
    return decided


def _as_left(tagged: Bools, labels: ConceptLabels, belief: Belief, cut: Cut) -> Bools:
    """A photo that somebody has seen and left alone goes by its chance, which that has moved."""
    seen = labels.answers.left_alone != NOT_JUDGED
    seen[labels.denied_in_part] = False
    if cut.aim == OWN_AIM or not np.isfinite(cut.threshold) or not seen.any():
        return tagged
    return np.where(seen, belief.chance >= belief.curve.chances(np.array([cut.threshold])), tagged)


def _weighed_labels(
    labels: Sequence[ConceptLabels],
    beliefs: Sequence[Belief],
    relations: Relations,
    precision: float | None,
) -> list[States]:
    """What each answered photo most likely shows. Of a `one_of` set, that is its likeliest."""
    present = [belief.chance > 0.5 for belief in beliefs]
    for concepts in relations.one_of:
        winner = np.argmax([beliefs[concept].chance for concept in concepts], axis=0)
        for place, concept in enumerate(concepts):
            present[concept] = winner == place
    weighed = []
    for settled, belief, likely in zip(labels, beliefs, present, strict=True):
        is_answered = settled.answers.latest() != NOT_JUDGED
        is_answered[settled.denied_in_part] = False
        states = np.where(is_answered, likely, NOT_JUDGED).astype(np.int8)
        weighed.append(_surest(states, belief.chance, precision) if precision else states)
    return weighed


def _surest(labels: States, chance: Floats, precision: float) -> States:
    """Keep as many of the positives as leave that share of them right."""
    present = np.flatnonzero(labels == PRESENT)
    present = present[np.argsort(-chance[present], kind="stable")]
    too_many = np.cumsum(chance[present]) < precision * np.arange(1, len(present) + 1) - 1e-3
    labels = labels.copy()
    labels[present[too_many]] = ABSENT
    return labels
