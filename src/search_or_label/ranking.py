"""Scores as rankings: how good one is, and making several comparable."""

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints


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


def normalise(scores: Floats) -> Floats:
    """Z-score, which needs no labels. Constant scores rank nothing and become zeros."""
    mean, factor = normalisation(scores)
    return ((scores.astype(np.float64) - mean) * factor).astype(np.float32)


def normalisation(scores: Floats) -> tuple[float, float]:
    """What `normalise` subtracts from these scores, and what it then multiplies them by."""
    spread = float(scores.std(dtype=np.float64)) if len(scores) else 0.0
    return (0.0, 0.0) if spread < 1e-6 else (float(scores.mean(dtype=np.float64)), 1 / spread)


def highest(scores: Floats, limit: int) -> Ints:
    """The rows of the best scores in order, found without sorting all. Ties go by their rows."""
    rows = np.arange(len(scores))
    if 0 < limit < len(scores):
        last = -np.partition(-scores, limit - 1)[limit - 1]
        rows = rows[~(scores < last)]
    return rows[np.argsort(-scores[rows], kind="stable")[:limit]]
