"""Figures of how well the gain from labelling was predicted."""

import numpy as np
import pandas as pd

from search_or_label.report.plotting import (
    BLUE,
    GREEN,
    MUTED,
    ORANGE,
    as_image,
    new_figure,
    short,
)

_ORDERS = {
    "oracle": ("best order, known only afterwards", GREEN, ".--"),
    "predicted": ("predicted order", BLUE, "o-"),
    "random": ("random order", MUTED, ":"),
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
    with new_figure(1.2 + 0.3 * len(actual)) as figure:
        axes = figure.subplots()
        rows = np.arange(len(actual))
        axes.barh(rows, actual, height=0.6, color="#c9d7e4", label="actual gain")
        styles = [("o", BLUE), ("x", ORANGE)]
        for (label, values), (marker, colour) in zip(predicted.items(), styles, strict=False):
            axes.plot(values.reindex(actual.index), rows, marker, color=colour, label=label)
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.set_yticks(rows, [short(name) for name in actual.index])
        axes.set(ylim=(len(actual) - 0.5, -0.5), xlabel="average precision that labelling adds")
        axes.grid(axis="y", visible=False)
        figure.legend(loc="outside upper center", ncols=3)
        return as_image(figure)
