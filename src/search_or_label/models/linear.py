"""Many linear support vector machines on the same examples, fitted side by side."""

import numpy as np

from search_or_label.arrays import Floats

_MOST_STEPS = 40
_TOLERANCE = 1e-5
"""A fit ends when a step promises less than this share of what the first one did."""

_BIAS_PENALTY = 0.25
"""Relative to the penalty on weights. With a free bias, one class alone would teach nothing."""


def fit_linear(
    coordinates: Floats, targets: Floats, weights: Floats, penalties: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Minimise k penalised squared hinge losses by preconditioned conjugate gradients.

    A step costs two passes over the coordinates, whatever k is. The fits share nothing else, so
    an example with no weight in a fit has no effect on it.

    Args:
        coordinates: (n, d) The examples.
        targets: (n, 1) or (n, k) 1 for a positive, 0 for a negative, or a chance between.
        weights: (n, k) How much each example counts in each fit.
        penalties: (k,) The weight of the squared norm in each fit.
        variances: (d,) Of each coordinate over the collection. They only affect the speed.

    Returns:
        The coefficients (d, k) and the biases (k,).
    """
    as_positive = (weights * targets).astype(np.float32)
    as_negative = (weights * (1 - targets)).astype(np.float32)

    def slopes_and_curvatures(scores: Floats) -> tuple[Floats, Floats]:
        below, above = as_positive * (scores < 1), as_negative * (scores > -1)
        return below * (scores - 1) + above * (scores + 1), below + above

    # The bias is the last coefficient.
    penalty = np.outer(np.append(np.ones_like(variances), _BIAS_PENALTY), penalties)
    penalty = penalty.astype(np.float32)
    spreads = np.append(variances, 1).astype(np.float32)[:, None]
    solution, direction, last_gradient = (np.zeros_like(penalty) for _ in range(3))
    scores = np.zeros_like(as_positive)
    last_promise = np.full(len(penalties), np.inf, dtype=np.float32)
    running = np.ones(len(penalties), dtype=bool)
    for step in range(_MOST_STEPS):
        slopes, curvatures = slopes_and_curvatures(scores)
        gradient = np.vstack([coordinates.T @ slopes, slopes.sum(axis=0)]) + penalty * solution
        scaled = gradient / (spreads * curvatures.sum(axis=0) + penalty)
        promise = _dot(scaled, gradient)
        if step == 0:
            negligible = _TOLERANCE * promise
        running &= promise > negligible
        if not running.any():
            break
        conjugacy = np.maximum(_dot(scaled, gradient - last_gradient) / last_promise, 0)
        direction = (conjugacy * direction - scaled) * running
        last_gradient, last_promise = gradient, np.where(running, promise, np.inf)

        # Two Newton steps find how far to go, with no further pass over the coordinates.
        change = coordinates @ direction[:-1] + direction[-1]
        stiffness = _dot(penalty * direction, direction) + ~running
        length = -_dot(gradient, direction) / (_dot(curvatures * change, change) + stiffness)
        slopes, curvatures = slopes_and_curvatures(scores + length * change)
        slope = _dot(slopes, change) + _dot(penalty * (solution + length * direction), direction)
        correction = slope / (_dot(curvatures * change, change) + stiffness)
        length -= np.clip(correction, -np.abs(length), np.abs(length) / 2)
        solution += length * direction
        scores += length * change
    return solution[:-1], solution[-1]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)
