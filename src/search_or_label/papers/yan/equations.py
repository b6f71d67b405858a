"""The time of a hybrid, and when it beats the simple methods: equations 3 and 4 of Yan et al."""

import math

import numpy as np
from numpy.typing import ArrayLike

from search_or_label.labels.timing import Timings, browsing_seconds, tagging_seconds


def hybrid_seconds(
    photos: float, positives: ArrayLike, recall: ArrayLike, precision: ArrayLike, timings: Timings
) -> float:
    """Return the time to browse for some labels and then tag every photo (equation 3).

    Args:
        photos: The size of the collection.
        positives: (concepts,) How many photos show each concept.
        recall: (concepts,) The share of those that browsing finds.
        precision: (concepts,) The share of hits among the photos browsed. It has no effect
            where browsing finds nothing, since the equation cannot express that cost.
        timings: The annotator's speed.
    """
    found = np.multiply(positives, recall, dtype=float)
    browsed = np.divide(found, precision, out=np.zeros_like(found), where=found > 0)
    typed = np.sum(positives) - found.sum()
    return float(
        browsing_seconds(browsed.sum(), found.sum(), timings)
        + tagging_seconds(photos, typed, timings)
    )


def least_browsing_recall(photos: float, positives: float, timings: Timings) -> float:
    """Return the recall below which a hybrid loses to browsing on one concept (equation 4)."""
    a = timings.break_even_precision
    if positives <= a * photos:
        return 0.0
    return (1 - a * photos / positives) / (1 - a)


def least_browsing_precision(
    photos: float, positives: float, recall: float, timings: Timings
) -> float:
    """Return the precision below which a hybrid loses to a simple method (equation 4).

    A value above 1, or infinity, means that no precision makes up for so low a recall. As in
    the paper, the time to take in each photo is left out of the comparison.
    """
    a = timings.break_even_precision
    if positives == 0:
        return a
    slack = a * photos / positives - (1 - recall)
    return max(a, a * recall / slack) if slack > 0 else math.inf
