"""From a score to the chance that a photo shows the concept.

A labelling policy asks about the photos that score high, so counting hits among the judged photos
would flatter any model. But the choice went by the scores, which leaves the chance of presence at
a given score unbiased. That curve is fitted, and stands in for the labels that are missing.

Before there are labels, the curve is a guess from the shape of the scores. A model that finds
something lifts a few photos far above the crowd, and the cut lies in the gap. One that finds
little gives a bell curve, in whose top few photos are right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, States
from search_or_label.labels.annotators import BEYOND_DOUBT, chance_given_answers, doubted
from search_or_label.models.expectation import Expectation
from search_or_label.ranking import normalisation
from search_or_label.sampling import FEWEST_EXAMPLES

ENOUGH_TO_CHECK = 48
"""So many answers say something of a concept's tags, even if nearly all of them are the same."""

_LOW, _HIGH = 0.05, 0.995
"""The quantiles that measure the crowd, which is nearly free of positives, and the top."""
_FEWEST_AT_THE_TOP = 40
"""In a large collection a rare concept lies wholly above `_HIGH`, so these are measured too."""
_KNOTS = np.array([-np.inf, 0.0, 1.0, 1.5, np.inf])
_USUAL_CUT = 1.5
"""Both in `Scale.prominence`. The curve is straight between knots."""

# The log-odds at the usual cut, then the slope of each piece.
_IF_BELL_CURVE = np.array([-2.3, 0.4, 0.7, 1.2, 1.2])
_IF_LONG_TAIL = np.array([-0.6, 2.0, 2.6, 4.6, 5.0])
_SPREADS = np.array([1.1, 1.0, 0.8, 1.2, 2.5])
_FURTHER_SLOPES = [(0.0, 0.5), (0.0, 0.7)]
"""The priors of a slope that all pieces share, and of one on the score itself."""
_PICKED = (0.5, 0.05)
"""A photo that scores low now, but was picked when an earlier model thought well of it, shows the
concept oftener than others of its score: by these log-odds for each unit below the usual cut."""


@dataclass(frozen=True)
class Scale:
    """Where a concept's scores lie, so that curves of all concepts and models can be compared."""

    median: float
    spread: float
    """The standard deviation of the crowd."""
    tail: float
    """How many times further out the top lies than that of a bell curve."""
    factor: float
    """One over the standard deviation of all the scores."""
    rarity: float = 0.0
    """The log-odds by which the concept seems rarer than one that reaches down to `_HIGH`."""

    @classmethod
    def of(cls, scores: Floats) -> Self:
        tops = [_HIGH, max(_HIGH, 1 - _FEWEST_AT_THE_TOP / len(scores))]
        low, median, *highs = np.quantile(scores, [_LOW, 0.5, *tops]).tolist()
        if not (factor := normalisation(scores)[1]):
            return cls(median, 1.0, 1.0, 0.0)
        # Scores with few distinct values, such as a machine's yes and no, have no crowd.
        spread = max((low - median) / ndtri(_LOW), 0.05 / factor)
        usual, highest = ((np.array(highs) - median) / spread / ndtri(tops)).clip(min=1).tolist()
        # Where only the very top stands apart, the same few positives are lost in a larger crowd.
        dilution = np.log((1 - tops[0]) / (1 - tops[1]))
        rarity = dilution * _strength(max(highest / usual, 1)) ** 2
        return cls(median, spread, max(usual, highest), factor, float(rarity))

    @property
    def strength(self) -> float:
        """From 0 for a bell curve to 1 for a model that sets some photos far apart."""
        return _strength(self.tail)

    def prominence(self, scores: Floats) -> Floats:
        """How far each photo stands out: 0 for the middle one, and about 1.5 at the best cut."""
        return np.arcsinh((scores - self.median) / (self.spread * self.tail**0.5))

    def columns(self, scores: Floats) -> Floats:
        """Return (photos, coefficients)."""
        starts, ends = _KNOTS[:-1], _KNOTS[1:]
        prominence = self.prominence(scores)
        pieces = prominence[:, None].clip(starts, ends) - np.clip(_USUAL_CUT, starts, ends)
        standard = (scores - self.median) * self.factor
        return np.column_stack([np.ones(len(scores)), pieces, prominence - 0.5, standard])


@dataclass(frozen=True)
class Curve:
    """A logistic curve from score to chance, and the Laplace approximation of its uncertainty."""

    scale: Scale
    coefficients: Floats
    covariance: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        labels: States,
        weights: Floats | None = None,
        expected: Expectation | None = None,
    ) -> Self:
        """Fit it to the judged photos, as Platt (1999) does, starting from the guess.

        Args:
            scores: (photos,) Out-of-fold.
            labels: (photos,)
            weights: The `weight_of_evidence` behind each label, unless the labels are certain.
            expected: How common the concept seems, apart from the shape of its scores.
        """
        scale, judged = Scale.of(scores), labels != NOT_JUDGED
        priors = _priors(scale, scores, labels, expected or Expectation())
        evidence = None if weights is None else weights[judged]
        columns = np.column_stack([scale.columns(scores[judged]), _picked(scale, scores, judged)])
        fitted, covariance = fit_logistic(
            columns, labels[judged], [*priors, _PICKED], weights=evidence
        )
        return cls(scale, fitted[:-1], covariance[:-1, :-1])

    def chances(self, scores: Floats) -> Floats:
        return expit(self.scale.columns(scores) @ self.coefficients)


def is_calibrated(labels: States) -> bool:
    return min((labels == PRESENT).sum(), (labels == ABSENT).sum()) >= FEWEST_EXAMPLES


def is_checked(labels: States) -> bool:
    return is_calibrated(labels) or (labels != NOT_JUDGED).sum() >= ENOUGH_TO_CHECK


def _strength(tail: float) -> float:
    return float(np.tanh(np.log(tail) / 0.7))


def _priors(
    scale: Scale, scores: Floats, labels: States, expected: Expectation
) -> list[tuple[float, float]]:
    guess = (1 - scale.strength) * _IF_BELL_CURVE + scale.strength * _IF_LONG_TAIL
    guess[0] -= scale.rarity
    if expected.frequency is not None:
        # The crowd of a common concept is full of positives, so it tells less than it seems to.
        guess[1:] += min(1, 2 * expected.frequency) * (_IF_BELL_CURVE[1:] - guess[1:])
    shift = 0.0
    if expected.frequency is not None or expected.most < 1:
        log_odds = scale.columns(scores)[:, : len(guess)] @ guess
        share = expected.frequency or expected.most
        shift = brentq(lambda shift: expit(log_odds + shift).mean() - share, -50, 50, xtol=1e-3)
        shift = shift if expected.frequency else min(shift, 0)
    finds = (labels == PRESENT).sum()
    shift -= expected.absence / (1 + finds)
    guess[0] += shift
    spreads = _SPREADS.copy()
    spreads[0] = np.hypot(spreads[0], shift / 2)
    return [*zip(guess, spreads, strict=True), *_FURTHER_SLOPES]


def _picked(scale: Scale, scores: Floats, judged: Bools) -> Floats:
    """The column for `_PICKED`. It is 0 where the judged photos score like any others."""
    prominence = scale.prominence(scores)
    lead = np.clip((prominence - prominence.mean())[judged].sum() / max(judged.sum(), 1), 0, 1)
    return scale.strength * lead * np.maximum(_USUAL_CUT - prominence[judged], 0)


def fit_logistic(
    columns: Floats,
    targets: Floats,
    priors: list[tuple[float, float]],
    counts: Floats | float = 1.0,
    weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Return the posterior's mode and covariance, under a normal prior on each coefficient.

    Each row stands for `counts` photos. Where `weights` has a weight of evidence that leaves doubt,
    the target follows from that and the fit itself (expectation-maximisation).
    """
    mean, spread = np.array(priors).T
    coefficients = mean.copy()
    for _ in range(100):
        predicted = expit(columns @ coefficients)
        residual, information = targets - predicted, predicted * (1 - predicted)
        if weights is not None:
            is_doubtful = np.abs(weights) < BEYOND_DOUBT
            prior, chance = doubted(predicted), chance_given_answers(predicted, weights)
            # Where the model is all but sure, a surprise is put down to its blind spots.
            share = information / (prior * (1 - prior))
            residual = np.where(is_doubtful, (chance - prior) * share * (weights != 0), residual)
            lost = is_doubtful * chance * (1 - chance) * share**2
            information = np.maximum(information - lost, information / 2)
        gradient = columns.T @ (counts * residual) - (coefficients - mean) / spread**2
        information = counts * information
        curvature = (columns.T * information) @ columns + np.diag(spread**-2.0)
        step = np.linalg.solve(curvature, gradient)
        # A full Newton step can overshoot where the probabilities saturate.
        coefficients += step / max(1, np.abs(columns @ step).max(initial=0) / 2)
        if np.abs(step).max() < 1e-5:
            break
    return coefficients, np.linalg.inv(curvature)
