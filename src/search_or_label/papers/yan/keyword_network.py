"""A small neural network that guesses an image's hidden labels from its features and the rest."""

import numpy as np

from search_or_label.arrays import Bools, Floats
from search_or_label.models.linear import sigmoid

_HIDDEN_UNITS = 128
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.1
_SQUARE_MEMORY = 0.99
_AVERAGE_MEMORY = 0.98
_FEATURE_DROPOUT = 0.75
_HIDDEN_DROPOUT = 0.25
# A keyword that is present says far more than one that is absent, or than any one feature.
_FEATURE_SCALE = np.float32(2)
_PRESENT_SCALE = np.float32(4)


class KeywordNetwork:
    """One hidden layer that all keywords share, trained by RMSProp a batch at a time.

    Its output is a correction to each keyword's prior log-odds, and starts at zero. It predicts
    with a running average of its weights, which is far steadier than their latest values.
    Features have shape (images, dimensions), and all other arrays (images, concepts).
    """

    def __init__(self, dimensions: int, concepts: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._weights = [
            0.05 * rng.standard_normal((dimensions + 2 * concepts, _HIDDEN_UNITS), np.float32),
            np.zeros(_HIDDEN_UNITS, np.float32),
            np.zeros((_HIDDEN_UNITS, concepts), np.float32),
            np.zeros(concepts, np.float32),
        ]
        self._squares = [np.zeros_like(weights) for weights in self._weights]
        self._averages = [weights.copy() for weights in self._weights]
        self._steps = 0

    def corrections(self, features: Floats, present: Bools, shown: Bools) -> Floats:
        """Return the change in log-odds, reading `present` only where `shown` is true."""
        first, first_bias, second, second_bias = self._averages
        hidden = np.maximum(_inputs(features, present, shown) @ first + first_bias, 0)
        return hidden @ second + second_bias

    def train(
        self, features: Floats, present: Bools, shown: Bools, guessed: Bools, prior: Floats
    ) -> None:
        """Take one step down the log loss of the `guessed` cells, given the `shown` ones."""
        first, first_bias, second, second_bias = self._weights
        inputs = _inputs(features * self._dropout(features, _FEATURE_DROPOUT), present, shown)
        activation = inputs @ first + first_bias
        gate = (activation > 0) * self._dropout(activation, _HIDDEN_DROPOUT)
        hidden = activation * gate
        error = (sigmoid(hidden @ second + second_bias + prior) - present) * guessed / len(inputs)
        hidden_error = (error @ second.T) * gate
        self._descend(
            [inputs.T @ hidden_error, hidden_error.sum(axis=0), hidden.T @ error, error.sum(axis=0)]
        )

    def _dropout(self, values: Floats, rate: float) -> Floats:
        draws = self._rng.integers(256, size=values.shape, dtype=np.uint8)
        return (draws >= round(256 * rate)) * np.float32(1 / (1 - rate))

    def _descend(self, gradients: list[Floats]) -> None:
        self._steps += 1
        rate = _LEARNING_RATE * (1 - _SQUARE_MEMORY**self._steps) ** 0.5
        renewal = max(1 - _AVERAGE_MEMORY, 2 / (self._steps + 1))
        for weights, gradient, square, average in zip(
            self._weights, gradients, self._squares, self._averages, strict=True
        ):
            square *= _SQUARE_MEMORY
            square += (1 - _SQUARE_MEMORY) * np.square(gradient)
            weights *= 1 - _LEARNING_RATE * _WEIGHT_DECAY
            weights -= rate * gradient / (np.sqrt(square) + 1e-4)
            average += renewal * (weights - average)


def _inputs(features: Floats, present: Bools, shown: Bools) -> Floats:
    parts = [features * _FEATURE_SCALE, (shown & present) * _PRESENT_SCALE, shown & ~present]
    return np.concatenate(parts, axis=1, dtype=np.float32)
