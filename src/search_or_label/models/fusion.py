"""Late fusion: making the scores of different models comparable, and averaging them."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Floats


def normalise(scores: Floats) -> Floats:
    """Z-score, which needs no labels. Constant scores rank nothing and become zeros."""
    mean, factor = normalisation(scores)
    return ((scores.astype(np.float64) - mean) * factor).astype(np.float32)


def normalisation(scores: Floats) -> tuple[float, float]:
    """What `normalise` subtracts from these scores, and what it then multiplies them by."""
    spread = float(scores.std(dtype=np.float64)) if len(scores) else 0.0
    return (0.0, 0.0) if spread < 1e-6 else (float(scores.mean(dtype=np.float64)), 1 / spread)


def average(components: Sequence[Floats]) -> Floats:
    """The paper's fusion of normalised scores."""
    return np.mean(components, axis=0)
