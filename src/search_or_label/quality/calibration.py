"""From a score to the chance that a photo shows the concept.

A labelling policy asks about the photos that score high, so counting hits among the judged photos
would flatter any model. But the choice went by the scores, which leaves the chance of presence at
a given score unbiased. That curve is fitted, and stands in for the labels that are missing.
`priors` has the curve that the fit starts from.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, States
from search_or_label.labels.annotators import BEYOND_DOUBT, chance_given_answers, doubted
from search_or_label.models.expectation import Expectation
from search_or_label.quality.priors import USUAL_CUT, Prior, Scale
from search_or_label.sampling import FEWEST_EXAMPLES

ENOUGH_TO_CHECK = 48
"""So many answers say something of a concept's tags, even if nearly all of them are the same."""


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
        finds, denials = (int(np.sum(labels == state)) for state in (PRESENT, ABSENT))
        prior = Prior.of(scale, scores, expected or Expectation(), finds, denials)
        fitted, covariance = fit_logistic(
            _judged_columns(scale, scores, judged),
            labels[judged],
            list(zip(*prior, strict=True)),
            weights=None if weights is None else weights[judged],
        )
        return cls(scale, fitted[:-1], covariance[:-1, :-1])

    def chances(self, scores: Floats) -> Floats:
        return expit(self.scale.log_odds(scores, self.coefficients))


def is_calibrated(labels: States) -> bool:
    return min((labels == PRESENT).sum(), (labels == ABSENT).sum()) >= FEWEST_EXAMPLES


def is_checked(labels: States) -> bool:
    return is_calibrated(labels) or (labels != NOT_JUDGED).sum() >= ENOUGH_TO_CHECK


def _judged_columns(scale: Scale, scores: Floats, judged: Bools) -> Floats:
    """The scale's columns for the judged photos, and one more for how they were picked.

    A photo that scores low now, but was picked when an earlier model thought well of it, shows the
    concept oftener than others of its score. That column is 0 if they score like any others.
    """
    prominence = scale.prominence(scores)
    lead = np.clip((prominence - prominence.mean())[judged].sum() / max(judged.sum(), 1), 0, 1)
    picked = scale.strength * lead * np.maximum(USUAL_CUT - prominence[judged], 0)
    return np.column_stack([scale.columns(scores[judged]), picked])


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
