"""Which concepts to label, given their gains, their costs and a budget."""

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Floats

SMALLEST_WORTHWHILE_GAIN = 0.01

COSTLY_MISTAKE = 0.1
"""A gain too large to pass up for want of a two-minute probe."""


def decide(gains: pd.DataFrame, hours: Floats, probed: Bools, budget_hours: float) -> list[str]:
    """Return `label`, `search` or `probe` for each row of `gain, low, high`.

    The evidence is too thin when there is none, or when labelling might as well add nothing as a
    great deal. A concept that is `probed` already has nothing more to learn from a probe.
    """
    in_doubt = (gains["low"] < SMALLEST_WORTHWHILE_GAIN) & (gains["high"] > COSTLY_MISTAKE)
    too_thin = (gains["gain"].isna() | (in_doubt & ~probed)).to_numpy()
    chosen = choose_within_budget(np.where(too_thin, 0, gains["gain"]), hours, budget_hours)
    return np.select([too_thin, chosen], ["probe", "label"], "search").tolist()


def choose_within_budget(gains: Floats, hours: Floats, budget_hours: float) -> Bools:
    """Take worthwhile concepts by gain per hour, passing over any that no longer fit."""
    chosen = np.zeros(len(gains), dtype=bool)
    worthwhile = np.flatnonzero(gains >= SMALLEST_WORTHWHILE_GAIN)
    for concept in sorted(worthwhile, key=lambda concept: hours[concept] / gains[concept]):
        chosen[concept] = hours[chosen].sum() + hours[concept] <= budget_hours
    return chosen
