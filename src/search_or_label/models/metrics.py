"""How good a ranking is."""

import numpy as np

from search_or_label.arrays import Bools, Floats


def average_precision(present: Bools, scores: Floats) -> float:
    """Non-interpolated average precision at full depth, or NaN without positives.

    Tied scores are retrieved together, as in scikit-learn, so the order of rows has no effect.
    """
    if not present.any():
        return float("nan")
    ranked, ranked_positives = np.sort(scores), np.sort(scores[present])
    retrieved = len(ranked) - np.searchsorted(ranked, ranked_positives)
    found = len(ranked_positives) - np.searchsorted(ranked_positives, ranked_positives)
    return float(np.mean(found / retrieved))
