"""Many penalised linear models on the same examples, fitted side by side."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats

_CONVERGED = 1e-9
"""A fit ends early when a step promises less than this share of what the first one did."""


def sigmoid(log_odds: Floats) -> Floats:
    """As `scipy.special.expit`, but several times faster on float32."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@dataclass(frozen=True)
class Loss:
    predict: Callable[[Floats], Floats]
    """From a score to the expected target. The loss has the slope `predict(score) - target`."""
    curvature: Callable[[Floats], Floats]
    """Of the loss, given that prediction."""
    steps: int
    """A fixed number, so that rounding can never decide when a fit ends while it still matters."""


SQUARED = Loss(lambda scores: scores, np.ones_like, steps=10)
LOGISTIC = Loss(sigmoid, lambda chances: np.maximum(chances * (1 - chances), 0.02), steps=15)


def fit_linear(
    loss: Loss,
    design: Floats,
    targets: Floats,
    weights: Floats,
    penalties: Floats,
    offsets: Floats | float = 0.0,
) -> Floats:
    """Fit k models by preconditioned conjugate gradients, and return their coefficients (d, k).

    A step costs two passes over the examples, whatever k is. The fits share nothing else, so the
    target of an example with no weight in a fit has no effect on it. They converge fast if the
    columns of the design are nearly uncorrelated.

    Args:
        loss: `SQUARED` or `LOGISTIC`.
        design: (n, d) The examples.
        targets: (n,) 1 for a positive and 0 for a negative.
        weights: (n, k) How much each example counts in each fit.
        penalties: (d, k) or (d, 1) The weight of half of each squared coefficient.
        offsets: (n, k) Added to the scores.
    """
    weights, penalties = weights.astype(np.float32), penalties.astype(np.float32)
    wanted = targets.astype(np.float32)[:, None]
    scores = (np.zeros_like(weights) + offsets).astype(np.float32)
    mean_squares = np.einsum("ij,ij->j", design, design)[:, None] / max(len(design), 1)

    def derivatives(scores: Floats) -> tuple[Floats, Floats]:
        predicted = loss.predict(scores)
        return weights * (predicted - wanted), weights * loss.curvature(predicted)

    solution, direction, last_gradient = np.zeros((3, design.shape[1], weights.shape[1]), "f4")
    last_promise = np.full(weights.shape[1], np.inf, dtype=np.float32)
    running = np.ones(weights.shape[1], dtype=bool)
    for step in range(loss.steps):
        slopes, curvatures = derivatives(scores)
        gradient = design.T @ slopes + penalties * solution
        if step == 0:
            diagonal = mean_squares * curvatures.sum(axis=0) + penalties
            negligible = _CONVERGED * _dot(gradient / diagonal, gradient)
        scaled = gradient / diagonal
        promise = _dot(scaled, gradient)
        running &= promise > negligible
        if not running.any():
            break
        conjugacy = np.maximum(_dot(scaled, gradient - last_gradient) / last_promise, 0)
        direction = (conjugacy * direction - scaled) * running
        last_gradient, last_promise = gradient, np.where(running, promise, np.inf)

        # Newton's method finds how far to go, with no further pass over the design.
        change = design @ direction
        stiffness = _dot(penalties * direction, direction) + ~running
        length = np.zeros_like(stiffness)
        for _ in range(1 if loss is SQUARED else 3):
            slopes, curvatures = derivatives(scores + length * change)
            pull = _dot(penalties * (solution + length * direction), direction)
            move = (_dot(slopes, change) + pull) / (_dot(curvatures * change, change) + stiffness)
            # Going back at most halfway keeps it from swinging between the flat ends of a sigmoid.
            length = np.maximum(length - move, length / 2)
        solution += length * direction
        scores += length * change
    return solution


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)
