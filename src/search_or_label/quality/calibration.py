"""From a score to the chance that a photo shows the concept.

A labelling policy asks about the photos that score high, so counting hits among the judged photos
would flatter any model. But the choice went by the scores, which leaves the chance of presence at
a given score unbiased. That curve is fitted, and stands in for the labels that are missing.
"""

import numpy as np
from scipy.special import expit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Floats, Labels
from search_or_label.models.ranking import normalise
from search_or_label.models.sampling import FEWEST_EXAMPLES
from search_or_label.quality.annotators import BEYOND_DOUBT, chance_given_answers, doubted

# Until there are labels, pretend to have seen these shares of positives at these z-scores.
_ASSUMED_SHARES = {0.0: 0.01, 2.2: 0.5}
_ASSUMED_PHOTOS = 4
_HALVED_AFTER = 10
_VAGUE = (0.0, 100.0)


def is_calibrated(labels: Labels) -> bool:
    return min((labels == PRESENT).sum(), (labels == ABSENT).sum()) >= FEWEST_EXAMPLES


def calibrate(scores: Floats, labels: Labels, weights: Floats | None = None) -> Floats:
    """Return each photo's probability of showing the concept by its score, as Platt (1999) does.

    `weights` is the `weight_of_evidence` behind each label, unless the labels are certain.
    """
    judged, standard = labels != NOT_JUDGED, normalise(scores).astype(np.float64)
    places, shares = np.array(list(_ASSUMED_SHARES.items())).T
    seen = np.append(standard[judged], places)
    # A real answer that may be wrong pulls at the curve far less than a pretended, certain one.
    doubtful = 0 if weights is None else np.sum(np.abs(weights[labels == PRESENT]) < BEYOND_DOUBT)
    assumed = _ASSUMED_PHOTOS / (1 + doubtful / _HALVED_AFTER)
    (intercept, slope), _ = fit_logistic(
        np.column_stack([np.ones_like(seen), seen]),
        np.append(labels[judged], shares),
        [_VAGUE, _VAGUE],
        np.append(np.ones(judged.sum()), np.full(len(places), assumed)),
        None if weights is None else np.append(weights[judged], np.full(len(places), np.inf)),
    )
    return expit(intercept + slope * standard)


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
        coefficients += step / max(1, np.abs(columns @ step).max() / 2)
        if np.abs(step).max() < 1e-5:
            break
    return coefficients, np.linalg.inv(curvature)
