"""How well the gain was predicted, on the concepts whose labels show the true gain."""

import numpy as np
import pandas as pd

from search_or_label.gain.agreement import spearman
from search_or_label.report.gain_figures import actual_and_predicted, precision_against_hours
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.study import layout, verdict_layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


def section(study: Summary) -> Section | None:
    held_out = read_csv(layout.GAIN_LOO).set_index("concept")
    by_method = {str(method): rows for method, rows in held_out.groupby("method")}
    if len(default := by_method.get("default", held_out[:0])) < 2:
        return None
    predicted = {"predicted": default["predicted"]}
    paper = by_method.get("paper_nested", default).reindex(default.index)
    same_question = np.allclose(paper["actual"], default["actual"])
    if same_question and not paper["predicted"].equals(default["predicted"]):
        predicted["predicted by the paper's method"] = paper["predicted"]
    ranked = default["actual"].sort_values()
    spread_evenly = np.unique(np.linspace(0, len(ranked) - 1, MOST_CONCEPTS_DRAWN).astype(int))
    curve = read_csv(layout.GAIN_CURVE)
    return render_section(
        "prediction",
        "How well the predictions held",
        tested=len(default),
        outcome=_outcome(),
        methods={method: _quality(method, rows) for method, rows in by_method.items()},
        other_baseline=not same_question,
        gains_figure=actual_and_predicted(ranked.iloc[spread_evenly], predicted),
        curve_figure=precision_against_hours(curve) if len(curve) else None,
        selection=read_csv(layout.GAIN_SELECTION).to_dict("records"),
    )


def _outcome() -> dict[str, object]:
    """What following the verdicts would have brought."""
    verdicts = read_csv(verdict_layout.VERDICTS).dropna(subset=["actual_gain", "predicted_gain"])
    by_decision = verdicts.groupby("decision")["actual_gain"].agg(["size", "mean"])
    return {
        "decisions": by_decision.to_dict("index"),
        "lost": (verdicts["actual_best_free_ap"] - verdicts["actual_free_ap"]).mean(),
    }


def _quality(method: str, rows: pd.DataFrame) -> dict[str, float]:
    actual, predicted = rows["actual"].to_numpy(), rows["predicted"].to_numpy()
    return {
        "rmse": np.sqrt(np.mean((actual - predicted) ** 2)),
        # The mean of the others falls as a concept's own gain rises: its -1 would be an artefact.
        "spearman": np.nan if method == "mean" else spearman(actual, predicted),
    }
