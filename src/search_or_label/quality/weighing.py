"""The chance that each photo shows each concept, given the models and all the answers.

The model's calibrated score is the chance before anybody looks. Each answer then multiplies the
odds by what its author's error rates make it worth.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys, States
from search_or_label.labels.annotators import (
    Rates,
    chance_given_answers,
    estimate_rates,
    weight_of_evidence,
)
from search_or_label.labels.answers import Answers
from search_or_label.labels.settling import ConceptLabels
from search_or_label.models.expectation import Expectation
from search_or_label.quality.calibration import Curve, is_calibrated
from search_or_label.quality.choices import chances_of_one, share_out
from search_or_label.settings.relations import Relations

_FEWEST_TO_COMPARE = 3
"""Of two people who disagree, their answers alone cannot tell which one is wrong."""
_COVERED, _BEYOND = 0.8, 12
"""A share of the tags, and a number of untagged photos."""


class Unpicked(NamedTuple):
    """A concept as it would be if nobody had handpicked any photo, or glanced at any."""

    scores: Floats
    chance: Floats
    left_out: Bools
    glanced_at: Bools | None


@dataclass(frozen=True)
class Belief:
    """All that is known of one concept, as arrays over the photos.

    Attributes:
        sampled: The labels that are a fair sample at their scores.
        curve: From score to chance.
        prior: The chance of presence by the score alone.
        weights: The `weight_of_evidence` of the answers.
        chance: The chance of presence by both.
        unpicked: What the cut goes by, if some photos were handpicked. A few sure tags would
            otherwise make all the doubtful ones look like a loss.
        spreads: For the photos in which a batch contradicts the model, the standard error of
            their log-odds. They are all off the same way.
        stack_sizes: As in `ConceptLabels`. The photos of a stack are all right, or all wrong.
    """

    sampled: States
    curve: Curve
    prior: Floats
    weights: Floats
    chance: Floats
    unpicked: Unpicked | None = None
    spreads: Floats | None = None
    stack_sizes: Ints | None = None

    @classmethod
    def of(
        cls,
        answers: Answers,
        scores: Floats | None,
        rates: Mapping[str, Rates] | None = None,
        unsampled: Bools | None = None,
        expected: Expectation | None = None,
    ) -> Self:
        """`scores` must be out-of-fold, and may be NaN. Whoever has no `rates` never errs.

        `unsampled` photos were chosen for what they show, or never asked about, and so say
        nothing of the chance at their scores.
        """
        weights = weight_of_evidence(answers, rates or {})
        # Thousands of concepts may have no answer. Each of those holds only one array, in float32.
        sampled, is_guess = answers.corrected, answers.is_empty
        if not is_guess:
            sampled = answers.or_left_alone(answers.rows(~answers.implied).latest())
            if unsampled is not None:
                sampled[unsampled] = NOT_JUDGED
        if scores is None or np.isnan(scores).all():
            scores = np.zeros(len(sampled))
        scored = ~np.isnan(scores) if np.isnan(scores).any() else slice(None)
        curve = Curve.fit(scores[scored], sampled[scored], weights[scored], expected)
        prior = _chances_by_score(curve, scores)
        if is_guess:
            return cls(sampled, curve, prior := prior.astype(np.float32), weights, prior)
        return cls(sampled, curve, prior, weights, chance_given_answers(prior, weights))

    @property
    def unmoved_prior(self) -> Floats:
        """The `prior` as it was before handpicked photos and batches moved the scores."""
        return _chances_by_score(self.curve, self.unpicked.scores) if self.unpicked else self.prior

    def with_the_rest_of(self, photos: Ints, scores: Floats, elsewhere: Floats) -> Self:
        """Where only a crop was denied, the chance is that of what the photo scores `elsewhere`."""
        if not len(photos := photos[~np.isnan(elsewhere[photos])]):
            return self
        prior, chance = self.prior.copy(), self.chance.copy()
        prior[photos] = chance[photos] = self.curve.chances(elsewhere[photos])
        if unpicked := self.unpicked:
            before = unpicked.chance.copy()
            before[photos] = chance[photos]
            unpicked = unpicked._replace(scores=unpicked.scores + elsewhere - scores, chance=before)
        return replace(self, prior=prior, chance=chance, unpicked=unpicked)

    def sampled_for(self, tagged: Bools) -> States:
        """The labels that check these tags. A glance must cover most of them, and go beyond."""
        if not self.unpicked or (glanced_at := self.unpicked.glanced_at) is None:
            return self.sampled
        judged = self.sampled != NOT_JUDGED
        if (
            np.sum(judged & tagged) >= _COVERED * tagged.sum()
            and np.sum(judged & ~tagged) >= _BEYOND
        ):
            return self.sampled
        return np.where(glanced_at, NOT_JUDGED, self.sampled).astype(np.int8)

    @classmethod
    def with_handpicked(
        cls,
        labels: ConceptLabels,
        scores: Floats,
        unmoved: Floats,
        rates: Mapping[str, Rates],
        expected: Expectation | None,
    ) -> Self:
        """The curve and the cut go by the scores from before handpicked photos moved them."""
        answers, left_out = labels.answers.rows(~labels.answers.implied), labels.handpicked
        belief = without = cls.of(answers, unmoved, rates, labels.unsampled, expected)
        if (glanced_at := labels.glanced_at) is not None:
            left_out = left_out | glanced_at
            without = cls.of(answers, unmoved, rates, labels.unsampled | glanced_at, expected)
        before = np.where(left_out, without.prior, without.chance)
        prior = _chances_by_score(belief.curve, scores)
        return replace(
            belief,
            prior=prior,
            chance=chance_given_answers(prior, belief.weights),
            unpicked=Unpicked(unmoved, before, left_out, glanced_at),
        )


def _chances_by_score(curve: Curve, scores: Floats) -> Floats:
    if (scored := ~np.isnan(scores)).all():
        return curve.chances(scores)
    chances = np.zeros(len(scores))
    chances[scored] = curve.chances(scores[scored])
    chances[~scored] = chances[scored].mean()
    return chances


def weigh(
    settled: Sequence[ConceptLabels],
    scores: Sequence[Floats | None],
    relations: Relations,
    rates: Mapping[str, Rates],
    expectations: Sequence[Expectation | None] = (),
    unmoved: Sequence[Floats | None] = (),
    elsewhere: Sequence[Floats] = (),
) -> list[Belief]:
    """Return a belief for each concept, in which related concepts have informed each other.

    `unmoved` has the scores as they were before any handpicked photos moved them, and `elsewhere`
    has them without the crops that were denied.
    """
    direct, beliefs = [labels.answers.rows(~labels.answers.implied) for labels in settled], []
    for answers, labels, best, expected, before in zip_longest(
        direct, settled, scores, expectations, unmoved
    ):
        if best is None or np.isnan(best).all() or (before is None and labels.glanced_at is None):
            beliefs.append(Belief.of(answers, best, rates, labels.unsampled, expected))
        else:
            steady = best if before is None else before
            beliefs.append(Belief.with_handpicked(labels, best, steady, rates, expected))
        beliefs[-1] = replace(beliefs[-1], stack_sizes=labels.stack_sizes)
    for concept, rest in enumerate(elsewhere):
        if (best := scores[concept]) is not None:
            denied = settled[concept].denied_in_part
            beliefs[concept] = beliefs[concept].with_the_rest_of(denied, best, rest)
    if not len(members := relations.members):
        return beliefs
    chances = np.array([beliefs[concept].chance for concept in members])
    for concepts in relations.one_of:
        known = np.array([is_calibrated(beliefs[concept].sampled) for concept in concepts])
        priors = share_out(np.array([beliefs[concept].prior for concept in concepts]), known)
        if (~known).sum() == 1:
            last = concepts[int(known.argmin())]
            sampled = settled[last].states.copy()
            for concept in concepts:
                sampled[settled[concept].answers.dependent] = NOT_JUDGED
            beliefs[last] = replace(beliefs[last], sampled=sampled)
        answers = [settled[concept].of_whole_photos(direct[concept]) for concept in concepts]
        chances[relations.rows(concepts)] = chances_of_one(priors, answers, rates)
    implied = [np.where(settled[c].implied, settled[c].states, NOT_JUDGED) for c in members]
    _bound_implied(chances, np.array(implied), relations)
    for concept, chance in zip(members, chances, strict=True):
        beliefs[concept] = replace(beliefs[concept], chance=chance)
    return beliefs


def labels_to_learn(settled: ConceptLabels, keys: Keys) -> tuple[States, Bools | None]:
    """Return the labels for a model, and those of them that it must take as handpicked, if any.

    Where people disagree, the more reliable ones prevail. No model has a say: a photo's label
    would reach its own score through the labels of others.
    """
    if settled.answers.is_empty and not len(settled.batches):
        return settled.states, None
    states, handpicked = settled.presumed, settled.handpicked.copy()
    if settled.glanced_at is None:
        states = settled.answers.or_left_alone(states)
    else:
        handpicked[settled.spotted] = True
    if settled.disputed.any() and len(settled.answers.names) >= _FEWEST_TO_COMPARE:
        rates = estimate_rates([(settled.answers, None)], keys)
        chance = Belief.of(settled.answers, None, rates).chance
        states = np.where(settled.disputed, chance > 0.5, states).astype(np.int8)
    batched = settled.batches.rows(states[settled.batches.photos] == NOT_JUDGED)
    states, handpicked[batched.photos] = batched.over(states), True
    return states, handpicked if handpicked.any() else None


def _bound_implied(chances: Floats, implied: Ints, relations: Relations) -> None:
    """An implied label is as sure as the one that it follows from. Both are (members, photos)."""
    # What a `one_of` set leaves over can in turn rule out others, which takes a second pass.
    for _ in range(2):
        for row, absent in enumerate(implied == ABSENT):
            limits = [chances[relations.implies[row]], 1 - chances[relations.excludes[row]]]
            chances[row, absent] = np.concatenate(limits).min(axis=0)[absent]
        for rows in map(relations.rows, relations.one_of):
            left_over = (1 - chances[rows].sum(axis=0)).clip(min=0)
            chances[rows] += left_over * (implied[rows] == PRESENT)
        for row, present in enumerate(implied == PRESENT):
            chances[row, present] = chances[relations.implies[:, row]].max(axis=0)[present]
