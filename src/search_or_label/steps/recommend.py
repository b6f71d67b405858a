"""Decide, for each concept, whether to keep its free model, to label it, or to probe it first."""

import numpy as np
import pandas as pd
from scipy.special import expit

from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings, browsing_seconds
from search_or_label.gain.decision import SMALLEST_WORTHWHILE_GAIN, decide, labelling_curves
from search_or_label.gain.forecast import read_coefficients
from search_or_label.gain.verdict import predict_gains
from search_or_label.models.evidence import FREE_MODELS, MODELS
from search_or_label.quality.probe import PROBE_SIZE
from search_or_label.steps.concept_table import read_concept_table
from search_or_label.steps.time_spent import budget_hours_left
from search_or_label.study import layout, verdict_layout
from search_or_label.study.plan import read_setting
from search_or_label.study.tables import read_csv, write_csv

_ASSUMED_PREVALENCE = 0.05
_PROBED_FROM = 0.8 * PROBE_SIZE
"""Some of a probe's answers may have been "unsure"."""

_PUBLIC_NAMES = {
    "model": "free_model",
    "gain": "predicted_gain",
    "low": "gain_low",
    "high": "gain_high",
}
_RECOMMENDATIONS = ["decision", *_PUBLIC_NAMES.values(), "basis", "hours"]


def run() -> None:
    table = read_concept_table()
    indicators = read_csv(verdict_layout.SIGNS).set_index("concept")
    allowed = set(read_setting("free_models"))
    gains = predict_gains(
        indicators,
        {str(name): allowed.intersection(has.split()) for name, has in table["models"].items()},
        read_csv(layout.PREDICTORS).set_index("concept"),
        table[list(MODELS)],
        read_coefficients(read_setting("learner")),
    )
    hours = _hours_left(table, indicators)
    probed = ~table["labelled"] & (table["judged"] >= _PROBED_FROM)
    reached = _reached_by_labels(table)
    headroom = (gains["free_ap"] + gains["gain"] - reached).clip(lower=0)
    left = gains.assign(gain=gains["gain"].clip(upper=headroom))
    decisions = decide(left, hours.to_numpy(), probed.to_numpy(), budget_hours_left())
    is_named = [gains["model"] == model for model in FREE_MODELS]
    true_free_ap = np.select(is_named, [table[model] for model in FREE_MODELS], np.nan)
    verdicts = gains.rename(columns=_PUBLIC_NAMES).assign(
        decision=decisions,
        advice=_advice(pd.Series(decisions, table.index), left, reached, table),
        hours=hours,
        gain_left=left["gain"],
        actual_free_ap=true_free_ap,
        actual_best_free_ap=table[sorted(allowed)].max(axis=1),
        actual_gain=table["annotation"] - true_free_ap,
        actual_hours=_browsing_hours(table["judged"], table["positives"]).where(table["labelled"]),
    )
    write_csv(verdict_layout.VERDICTS, verdicts.reset_index())
    write_csv(layout.RECOMMENDATIONS, verdicts[_RECOMMENDATIONS].reset_index())
    _write_tests(verdicts.dropna(subset=["actual_gain", "predicted_gain"]))


def _reached_by_labels(table: pd.DataFrame) -> "pd.Series[float]":
    """The estimated AP of `best` for the concepts that have more labels than a probe, else NaN."""
    best = read_csv(layout.EVALUATION).query("model == 'best'").set_index("concept")
    return best["estimate"].astype(float).reindex(table.index).where(table["judged"] > PROBE_SIZE)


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


def _hours_left(table: pd.DataFrame, indicators: pd.DataFrame) -> "pd.Series[float]":
    """The time to browse the photos that are not yet judged.

    Where every concept is fully labelled, the decision is replayed as if none were.
    """
    labelled = table["labelled"]
    prevalence = expit(indicators.reindex(columns=["prevalence"])["prevalence"].astype(float))
    expected = prevalence.fillna(_ASSUMED_PREVALENCE) * table["photos"]
    if labelled.all():
        return _browsing_hours(table["photos"], expected)
    unjudged = (table["photos"] - table["judged"]).mask(labelled, 0)
    return _browsing_hours(unjudged, (expected - table["positives"]).clip(0, unjudged))


def _browsing_hours(photos: "pd.Series[int]", positives: "pd.Series[float]") -> "pd.Series[float]":
    timings = Timings(**read_setting("timings").model_dump())
    seconds = [browsing_seconds(*counts, timings) for counts in zip(photos, positives, strict=True)]
    return pd.Series(seconds, photos.index) / SECONDS_PER_HOUR


def _write_tests(tested: pd.DataFrame) -> None:
    """Set the predictions beside the truth, and beside those of the paper's methods."""
    default = pd.DataFrame(
        {
            "method": "default",
            "actual": tested["actual_gain"],
            "predicted": tested["predicted_gain"],
        }
    )
    paper = read_csv(layout.PAPER_GAINS).dropna(subset="actual")
    write_csv(layout.GAIN_LOO, pd.concat([paper, default.reset_index()]))
    curve = pd.DataFrame(columns=["order", "concepts_labelled", "hours", "map"])
    if len(tested):
        columns = ["actual_free_ap", "actual_gain", "predicted_gain", "actual_hours"]
        curve = labelling_curves(*tested[columns].to_numpy().T)
    write_csv(layout.GAIN_CURVE, curve)
