"""Which concepts to label within a budget, and what labelling whole concepts buys."""

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Floats

SMALLEST_WORTHWHILE_GAIN = 0.01

COSTLY_MISTAKE = 0.1
"""A gain too large to pass up for want of a two-minute probe."""

USEFUL_SKILL = 0.1
"""The paper calls an AP above 0.1 reasonable. Here it is the share of the way from chance to 1."""

LARGE_GAIN = 0.05


def decide(gains: pd.DataFrame, hours: Floats, probed: Bools, budget_hours: float) -> list[str]:
    """Return `label`, `search` or `probe` for each row of `gain, low, high`.

    The evidence is too thin when there is none, or when labelling might as well add nothing as a
    great deal. A concept that is `probed` already has nothing more to learn from a probe. A
    gain that may well be none is never worth labelling a concept in full.
    """
    in_doubt = (gains["low"] < SMALLEST_WORTHWHILE_GAIN) & (gains["high"] > COSTLY_MISTAKE)
    too_thin = (gains["gain"].isna() | (in_doubt & ~probed)).to_numpy()
    sure = np.where(too_thin | (gains["low"] <= 0), 0, gains["gain"])
    chosen = choose_within_budget(sure, hours, budget_hours)
    return np.select([too_thin, chosen], ["probe", "label"], "search").tolist()


def choose_within_budget(gains: Floats, hours: Floats, budget_hours: float) -> Bools:
    """Take worthwhile concepts by gain per hour, passing over any that no longer fit."""
    chosen = np.zeros(len(gains), dtype=bool)
    worthwhile = np.flatnonzero(gains >= SMALLEST_WORTHWHILE_GAIN)
    for concept in sorted(worthwhile, key=lambda concept: hours[concept] / gains[concept]):
        chosen[concept] = hours[chosen].sum() + hours[concept] <= budget_hours
    return chosen


def kind_of_concept(search_ap: float, annotation_ap: float, prevalence: float) -> str:
    """Return a (both models good), b (both poor), c (fair, but labels help) or d (only labels)."""
    search_is_useful = search_ap - prevalence >= USEFUL_SKILL * (1 - prevalence)
    if annotation_ap - search_ap < LARGE_GAIN:
        return "a" if search_is_useful else "b"
    return "c" if search_is_useful else "d"


def labelling_curves(
    free_ap: Floats, gains: Floats, predicted: Floats, hours: Floats
) -> pd.DataFrame:
    """Return the rows of gain/curve.csv, from four arrays with one entry a concept.

    The random order is the exact mean over all orders, which is a straight line.
    """
    by_prediction, by_truth = (np.argsort(-values, kind="stable") for values in (predicted, gains))
    increments = {
        "predicted": (gains[by_prediction], hours[by_prediction]),
        "random": (np.full_like(gains, gains.mean()), np.full_like(hours, hours.mean())),
        "oracle": (gains[by_truth], hours[by_truth]),
    }
    curves = [
        pd.DataFrame(
            {
                "order": order,
                "concepts_labelled": np.arange(len(gains) + 1),
                "hours": np.cumsum([0, *spent]),
                "map": free_ap.mean() + np.cumsum([0, *gained]) / len(gains),
            }
        )
        for order, (gained, spent) in increments.items()
    ]
    return pd.concat(curves, ignore_index=True)
