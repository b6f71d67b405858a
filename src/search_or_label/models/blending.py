"""How much to trust each of several scores: logistic regression with weights of at least 0."""

import numpy as np

from search_or_label.arrays import Floats

_MOST_STEPS = 50
_SMALLEST_STEP = 1e-6
_SMALLEST_SHARE = 0.02
"""Each score's claim to a share before any evidence. It decides only when all are useless."""


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_blend(
    scores: Floats, targets: Floats, weights: Floats, prior: Floats, firmness: Floats
) -> Floats:
    """Return k weights and then an intercept, which turn `scores` (n, k) into log-odds.

    A score that ranks backwards is noise, so it gets no weight and never a negative one.

    Args:
        scores: Held-out scores of the examples.
        targets: (n,) 1 for a positive and 0 for a negative.
        weights: (n,) How much each example counts.
        prior: (k + 1,) The result if there are no examples.
        firmness: (k + 1,) The precision of a Gaussian around the prior.
    """
    design = np.column_stack([scores, np.ones(len(scores))])
    lowest = np.append(np.zeros(scores.shape[1]), -np.inf)

    def loss(blend: Floats) -> float:
        log_odds = design @ blend
        misfit = weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return float(misfit + firmness @ (blend - prior) ** 2 / 2)

    blend, current = prior.astype(np.float64), loss(prior)
    for _ in range(_MOST_STEPS):
        chances = sigmoid(design @ blend)
        gradient = design.T @ (weights * (chances - targets)) + firmness * (blend - prior)
        hessian = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(firmness)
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


def shares(scores: Floats, targets: Floats, prior: Floats | None = None) -> Floats:
    """Return weights (k,) that sum to 1, for averaging held-out `scores` (n, k) of unit spread.

    The classes count equally, as the smaller one does. Few examples give shares in proportion
    to how far each score separates them; many give none to a score that adds nothing.
    """
    count = scores.shape[1]
    prior = np.zeros(count) if prior is None else prior
    if count == 1:
        return np.ones(1)
    sizes = np.array([(1 - targets).sum(), targets.sum()])
    weights = (max(sizes.min(), 1) / np.maximum(sizes, 1))[targets.astype(int)]
    blend = fit_blend(scores, targets, weights, np.append(prior, 0), np.append([4.0] * count, 0.1))
    claims = blend[:-1] + _SMALLEST_SHARE / count
    return claims / claims.sum()
