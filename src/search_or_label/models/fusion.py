"""Late fusion: making the scores of different models comparable, and averaging them."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Floats


def normalise(scores: Floats) -> Floats:
    """Z-score, which needs no labels. Constant scores rank nothing and become zeros."""
    spread = scores.std(dtype=np.float64) if len(scores) else 0.0
    if spread < 1e-6:
        return np.zeros(len(scores), dtype=np.float32)
    return ((scores - scores.mean(dtype=np.float64)) / spread).astype(np.float32)


def average(components: Sequence[Floats]) -> Floats:
    """The paper's fusion of normalised scores."""
    return np.mean(components, axis=0)
