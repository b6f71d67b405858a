"""From each concept's predicted gain to what the user should do about it."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from scipy.special import expit

from search_or_label.gain.decision import SMALLEST_WORTHWHILE_GAIN, decide
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.quality.probe import PROBE_SIZE

_ASSUMED_PREVALENCE = 0.05


_PROBED_FROM = 0.8 * PROBE_SIZE
"""Some of a probe's answers may have been "unsure"."""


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
    """Return gain/verdicts.csv, from tables by concept: facts and APs, and `predict_gains`."""
    hours = _hours_left(table, indicators, browsing_hours)
    probed = ~table["labelled"] & (table["judged"] >= _PROBED_FROM)
    # The AP that `best` has reached, for the concepts that have more labels than a probe.
    reached = table["estimate"].where(table["judged"] > PROBE_SIZE)
    headroom = (gains["free_ap"] + gains["gain"] - reached).clip(lower=0)
    left = gains.assign(gain=gains["gain"].clip(upper=headroom))
    decisions = decide(left, hours.to_numpy(), probed.to_numpy(), budget_hours)
    is_named = [gains["model"] == model for model in FREE_MODELS]
    true_free_ap = np.select(is_named, [table[model] for model in FREE_MODELS], np.nan)
    return gains.rename(columns=_PUBLIC_NAMES).assign(
        decision=decisions,
        advice=_advice(pd.Series(decisions, table.index), left, reached, table),
        hours=hours,
        gain_left=left["gain"],
        actual_free_ap=true_free_ap,
        actual_best_free_ap=table[sorted(allowed)].max(axis=1),
        actual_gain=table["annotation"] - true_free_ap,
        actual_hours=browsing_hours(table["judged"], table["positives"]).where(table["labelled"]),
    )


def _advice(
    decisions: "pd.Series[str]",
    gains: pd.DataFrame,
    reached: "pd.Series[float]",
    table: pd.DataFrame,
) -> "pd.Series[str]":
    """Split `search` by its reason, and set apart the concepts whose labelling is done."""
    is_replayed = gains["gain"].notna() & bool(table["labelled"].all())
    reasons = {
        "done": table["labelled"] & ~is_replayed,
        "label": decisions == "label",
        "probe": decisions == "probe",
        "later": gains["gain"] >= SMALLEST_WORTHWHILE_GAIN,
        "enough": reached.notna() | (gains["model"].isna() & (table["judged"] > 0)),
    }
    return pd.Series(np.select(list(reasons.values()), list(reasons), "keep"), decisions.index)


def _hours_left(
    table: pd.DataFrame, indicators: pd.DataFrame, browsing_hours: BrowsingHours
) -> "pd.Series[float]":
    """The time to browse the photos that are not yet judged.

    Where every concept is fully labelled, the decision is replayed as if none were.
    """
    labelled = table["labelled"]
    prevalence = expit(indicators.reindex(columns=["prevalence"])["prevalence"].astype(float))
    expected = prevalence.fillna(_ASSUMED_PREVALENCE) * table["photos"]
    if labelled.all():
        return browsing_hours(table["photos"], expected)
    unjudged = (table["photos"] - table["judged"]).mask(labelled, 0)
    return browsing_hours(unjudged, (expected - table["positives"]).clip(0, unjudged))
