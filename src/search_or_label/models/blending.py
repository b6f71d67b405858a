"""How much to trust each of several scores: logistic regression with weights of at least 0."""

import numpy as np

from search_or_label.arrays import Floats
from search_or_label.models.linear import sigmoid

_MOST_STEPS = 50
_SMALLEST_STEP = 1e-6
WEIGHT_PRECISION = 16.0
"""Of the prior on a score's weight: a standard deviation of a quarter."""


def fit_blend(
    scores: Floats, targets: Floats, weights: Floats, prior: Floats, prior_precision: Floats
) -> Floats:
    """Return k weights and then an intercept, which turn `scores` (n, k) into log-odds.

    A score that ranks backwards is noise, so it gets no weight and never a negative one.

    Args:
        scores: Held-out scores of the examples.
        targets: (n,) 1 for a positive and 0 for a negative.
        weights: (n,) How much each example counts.
        prior: (k + 1,) The result if there are no examples.
        prior_precision: (k + 1,) The precision of a Gaussian around the prior.
    """
    design = np.column_stack([scores, np.ones(len(scores))])
    lowest = np.append(np.zeros(scores.shape[1]), -np.inf)

    def loss(blend: Floats) -> float:
        log_odds = design @ blend
        misfit = weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return float(misfit + prior_precision @ (blend - prior) ** 2 / 2)

    blend, current = prior.astype(np.float64), loss(prior)
    for _ in range(_MOST_STEPS):
        chances = sigmoid(design @ blend)
        gradient = design.T @ (weights * (chances - targets)) + prior_precision * (blend - prior)
        hessian = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(
            prior_precision
        )
        free = (blend > lowest) | (gradient < 0)
        step = np.zeros_like(blend)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        while np.abs(step).max() > _SMALLEST_STEP:
            trial = np.maximum(blend - step, lowest)
            if (reached := loss(trial)) < current:
                blend, current = trial, reached
                break
            step /= 2
        else:
            break
    return blend


def shares(scores: Floats, targets: Floats, trust: Floats | float = 1.0) -> Floats:
    """Return weights (k,) that sum to 1, for averaging held-out `scores` (n, k).

    Over the collection, the scores must have mean 0 and spread 1. The first guess goes by how far
    each lifts the positives above that mean, which holds however the negatives were chosen, times
    any `trust`. With more examples, a score that adds nothing to the others gets no share.
    """
    count = scores.shape[1]
    if count == 1:
        return np.ones(1)
    sizes = np.array([(1 - targets).sum(), targets.sum()])
    lifts = np.maximum(targets @ scores / (sizes[1] + 1), 0) + 1 / np.sqrt(sizes[1] + 1)
    guess = trust * lifts**2 / np.sum(trust * lifts**2)
    # The classes count equally, each as much as the smaller one.
    weights = (sizes.min() / np.maximum(sizes, 1))[targets.astype(int)]
    prior_precision = np.append([WEIGHT_PRECISION] * count, 0.1)
    blend = fit_blend(scores, targets, weights, np.append(guess, 0), prior_precision)
    claims = blend[:-1] + 0.01 * guess
    return claims / claims.sum()
