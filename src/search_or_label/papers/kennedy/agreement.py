"""How far a fused ranking agrees with its components: a sign that the model carries over."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from search_or_label.arrays import Floats, Ints
from search_or_label.ranking import highest


def agreement(components: Sequence[Floats], depth: int) -> dict[str, float]:
    """The paper's four comparisons with the components' average, each averaged over them."""
    fused = np.mean(components, axis=0)
    # In a small collection any two lists of 100 would overlap.
    depth = max(1, min(depth, len(fused) // 10))
    measures = {
        "overlap": [overlap(fused, part, depth) for part in components],
        "pearson": [pearson(fused, part) for part in components],
        "spearman": [spearman(fused, part) for part in components],
        "adr": [average_dynamic_recall(fused, highest(part, depth)) for part in components],
    }
    return {name: float(np.mean(values)) for name, values in measures.items()}


def overlap(first: Floats, second: Floats, depth: int) -> float:
    """The share of one ranking's top rows that are among the other's."""
    return len(np.intersect1d(highest(first, depth), highest(second, depth))) / depth


def pearson(first: Floats, second: Floats) -> float:
    """Linear correlation, or NaN if either side is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return float("nan")
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: Floats, second: Floats) -> float:
    """Rank correlation, or NaN if either side is constant."""
    return pearson(rankdata(first), rankdata(second))


def average_dynamic_recall(relevance: Floats, ranking: Ints) -> float:
    """Mean over i of the share of `ranking[:i]` in the truth's top i, extended through ties.

    `relevance` (n,) is the graded truth, and `ranking` lists rows of it, best first.
    """
    places = np.arange(1, len(ranking) + 1)
    # A row counts from the depth at which both the truth and the ranking have reached it.
    enters_truth = np.searchsorted(np.sort(-relevance), -relevance[ranking]) + 1
    counts_from = np.bincount(np.maximum(enters_truth, places), minlength=len(ranking) + 1)
    return float(np.mean(np.cumsum(counts_from)[places] / places))
