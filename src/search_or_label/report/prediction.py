"""How well the gain was predicted, on the concepts whose labels show the true gain."""

import numpy as np
import pandas as pd

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.papers.kennedy.agreement import spearman
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import BLUE, GREEN, MUTED, ORANGE, as_image, new_figure, short
from search_or_label.study.outline import Outline

_ORDERS = {
    "oracle": ("best order, known only afterwards", GREEN, ".--"),
    "predicted": ("predicted order", BLUE, "o-"),
    "random": ("random order", MUTED, ":"),
}


def section(layout: Layout, study: Outline) -> Section | None:
    held_out = read_csv(layout.gain_loo).set_index("concept")
    by_method = {str(method): rows for method, rows in held_out.groupby("method")}
    if len(default := by_method.get("default", held_out[:0])) < 2:
        return None
    predicted = {"predicted": default["predicted"]}
    paper = by_method.get("paper_nested", default).reindex(default.index)
    same_question = "paper_nested" in by_method and np.allclose(paper["actual"], default["actual"])
    if same_question and not paper["predicted"].equals(default["predicted"]):
        predicted["predicted by the paper's method"] = paper["predicted"]
    ranked = default["actual"].sort_values()
    spread_evenly = np.unique(np.linspace(0, len(ranked) - 1, MOST_CONCEPTS_DRAWN).astype(int))
    curve = read_csv(layout.gain_curve)
    return render_section(
        "prediction",
        "How well the predictions held",
        tested=len(default),
        outcome=_outcome(layout),
        methods={method: _quality(method, rows) for method, rows in by_method.items()},
        same_question=same_question,
        gains_figure=actual_and_predicted(ranked.iloc[spread_evenly], predicted),
        curve_figure=precision_against_hours(curve) if len(curve) else None,
        selection=read_csv(layout.gain_selection).to_dict("records"),
    )


def _outcome(layout: Layout) -> dict[str, object]:
    """What following the verdicts would have brought."""
    verdicts = read_csv(layout.verdicts).dropna(subset=["actual_gain", "predicted_gain"])
    by_decision = verdicts.groupby("replayed_decision")["actual_gain"].agg(["size", "mean"])
    return {
        "decisions": by_decision.to_dict("index"),
        "lost": (verdicts["actual_best_free_ap"] - verdicts["actual_free_ap"]).mean(),
    }


def _quality(method: str, rows: pd.DataFrame) -> dict[str, float]:
    actual, predicted = rows["actual"].to_numpy(), rows["predicted"].to_numpy()
    return {
        "rmse": np.sqrt(np.mean((actual - predicted) ** 2)),
        # The mean of the others falls as a concept's own gain rises: its -1 would be an artefact.
        "spearman": np.nan if method.endswith("mean") else spearman(actual, predicted),
    }


def precision_against_hours(curve: pd.DataFrame) -> str:
    """Figure 5 of Kennedy et al., from the rows of gain/curve.csv."""
    with new_figure(3.8) as figure:
        axes = figure.subplots()
        for order, (label, colour, style) in _ORDERS.items():
            points = curve[curve["order"] == order]
            axes.plot(
                points["hours"], points["map"], style, color=colour, label=label, markersize=4
            )
        axes.set(xlabel="hours of labelling", ylabel="mean average precision")
        figure.legend(loc="outside upper center", ncols=3)
        return as_image(figure)


def actual_and_predicted(
    actual: "pd.Series[float]", predicted: dict[str, "pd.Series[float]"]
) -> str:
    """Figure 6 of Kennedy et al. The series are indexed by concept; the keys are the legend."""
    actual = actual.sort_values(ascending=False)
    with new_figure(1.2 + 0.33 * len(actual)) as figure:
        axes = figure.subplots()
        rows = np.arange(len(actual))
        axes.barh(rows, actual, height=0.6, color="#c9d7e4", label="actual gain")
        styles = [("o", BLUE, -0.17 * (len(predicted) - 1)), ("X", ORANGE, 0.17)]
        for (label, values), (mark, colour, down) in zip(predicted.items(), styles, strict=False):
            axes.plot(values.reindex(actual.index), rows + down, mark, color=colour, label=label)
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.set_yticks(rows, [short(name) for name in actual.index])
        axes.set(ylim=(len(actual) - 0.5, -0.5), xlabel="average precision that labelling adds")
        axes.grid(axis="y", visible=False)
        figure.legend(loc="outside upper center", ncols=3)
        return as_image(figure)
