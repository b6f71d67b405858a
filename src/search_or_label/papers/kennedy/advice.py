"""From each concept's predicted gain, and its next step, to the verdict."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from scipy.special import expit

from search_or_label.models.evidence import FREE_MODELS
from search_or_label.papers.kennedy.decision import decide
from search_or_label.papers.kennedy.forecast import INTERVAL
from search_or_label.quality.probe import PROBE_SIZE

_ASSUMED_PREVALENCE = 0.05
_PROBED_FROM = 0.8 * PROBE_SIZE
"""Some of a probe's answers may have been "unsure"."""
_HALF_LEARNT = 60
"""The finds that bring half of what labels can teach."""
_FROM_BLENDING = np.array([0.01, -0.01, 0.04])
"""Labels also show how to weigh the free models, which adds this to `best`: mean, low and high."""
_PUBLIC_NAMES = {
    "model": "free_model",
    "gain": "predicted_gain",
    "low": "gain_low",
    "high": "gain_high",
}

BrowsingHours = Callable[["pd.Series[int]", "pd.Series[float]"], "pd.Series[float]"]
"""The time to browse so many photos, with so many positives among them."""


def advise(
    table: pd.DataFrame,
    indicators: pd.DataFrame,
    gains: pd.DataFrame,
    allowed: Collection[str],
    budget_hours: float,
    browsing_hours: BrowsingHours,
) -> pd.DataFrame:
    """Return gain/verdicts.csv, from tables by concept.

    `table` has the facts, the APs, the `next_step` and the `hours` left; `gains` is from
    `predict_gains`.
    """
    labelled = table["labelled"]
    probed = (~labelled & (table["judged"] >= _PROBED_FROM)).to_numpy()
    to_label = table["next_step"] == "label"
    open_gains = gains[INTERVAL].where(to_label, 0)
    in_full = np.array(decide(open_gains, table["hours"].to_numpy(), probed, budget_hours))

    prevalence = expit(indicators.reindex(columns=["prevalence"])["prevalence"].astype(float))
    positives = prevalence.fillna(_ASSUMED_PREVALENCE) * table["photos"]
    replayed = decide(
        gains, browsing_hours(table["photos"], positives).to_numpy(), probed, budget_hours
    )
    is_named = [gains["model"] == model for model in FREE_MODELS]
    true_free_ap = np.select(is_named, [table[model] for model in FREE_MODELS], np.nan)
    return gains.rename(columns=_PUBLIC_NAMES).assign(
        decision=np.select([in_full == "label", to_label], ["label", "probe"], "search"),
        replayed_decision=pd.Series(replayed, table.index).where(labelled),
        hours=table["hours"],
        actual_free_ap=true_free_ap,
        actual_best_free_ap=table[sorted(allowed)].max(axis=1),
        actual_gain=table["annotation"] - true_free_ap,
        actual_hours=browsing_hours(table["judged"], table["positives"]).where(labelled),
    )


def gains_of_best(
    over_free: pd.DataFrame, found: "pd.Series[int]", positives: "pd.Series[float]"
) -> pd.DataFrame:
    """The AP that complete labels would add to `best` as it is now, with its interval.

    With no labels, `best` is about as far ahead of the best free model as it stays ahead of
    `annotation` with all of them. So it has as much to gain, less what the finds have brought.
    """
    learnt, learnable = (count / (count + _HALF_LEARNT) for count in (found, positives))
    left = (1 - learnt / learnable.clip(lower=1e-9)).clip(0, 1).round(6)
    gains = over_free[INTERVAL].astype(float).clip(lower=0) + _FROM_BLENDING
    names = ["best_gain", "best_gain_low", "best_gain_high"]
    return gains.mul(left, axis=0).set_axis(names, axis=1)
