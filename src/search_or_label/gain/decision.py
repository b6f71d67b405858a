"""Which concepts to label, given their gains, their costs and a budget."""

import numpy as np

from search_or_label.arrays import Bools, Floats

SMALLEST_WORTHWHILE_GAIN = 0.01


def choose_within_budget(gains: Floats, hours: Floats, budget_hours: float) -> Bools:
    """Take worthwhile concepts by gain per hour, passing over any that no longer fit."""
    chosen = np.zeros(len(gains), dtype=bool)
    worthwhile = np.flatnonzero(gains >= SMALLEST_WORTHWHILE_GAIN)
    for concept in sorted(worthwhile, key=lambda concept: hours[concept] / gains[concept]):
        chosen[concept] = hours[chosen].sum() + hours[concept] <= budget_hours
    return chosen
