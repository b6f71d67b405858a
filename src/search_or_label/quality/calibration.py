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

# Until there are labels, pretend to have seen these shares of positives at these z-scores.
_ASSUMED_SHARES = {0.0: 0.01, 2.2: 0.5}
_ASSUMED_PHOTOS = 4
_VAGUE = (0.0, 100.0)


def is_calibrated(labels: Labels) -> bool:
    return min((labels == PRESENT).sum(), (labels == ABSENT).sum()) >= FEWEST_EXAMPLES


def calibrate(scores: Floats, labels: Labels) -> Floats:
    """Return each photo's probability of showing the concept by its score, as Platt (1999) does."""
    judged, standard = labels != NOT_JUDGED, normalise(scores).astype(np.float64)
    places, shares = np.array(list(_ASSUMED_SHARES.items())).T
    seen = np.append(standard[judged], places)
    (intercept, slope), _ = fit_logistic(
        np.column_stack([np.ones_like(seen), seen]),
        np.append(labels[judged], shares),
        [_VAGUE, _VAGUE],
        np.append(np.ones(judged.sum()), np.full(len(places), _ASSUMED_PHOTOS)),
    )
    return expit(intercept + slope * standard)


def fit_logistic(
    columns: Floats,
    targets: Floats,
    priors: list[tuple[float, float]],
    weights: Floats | float = 1.0,
) -> tuple[Floats, Floats]:
    """Return the posterior's mode and covariance, under a normal prior on each coefficient."""
    mean, spread = np.array(priors).T
    coefficients = mean.copy()
    for _ in range(100):
        predicted = expit(columns @ coefficients)
        gradient = columns.T @ (weights * (targets - predicted)) - (coefficients - mean) / spread**2
        information = weights * predicted * (1 - predicted)
        curvature = (columns.T * information) @ columns + np.diag(spread**-2.0)
        step = np.linalg.solve(curvature, gradient)
        # A full Newton step can overshoot where the probabilities saturate.
        coefficients += step / max(1, np.abs(columns @ step).max() / 2)
        if np.abs(step).max() < 1e-5:
            break
    return coefficients, np.linalg.inv(curvature)
