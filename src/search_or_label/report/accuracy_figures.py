"""Figures of how accurate the models are."""

import numpy as np
import pandas as pd

from search_or_label.report.plotting import (
    GRID,
    MODEL_COLOURS,
    MODEL_NAMES,
    MUTED,
    as_image,
    new_figure,
    short,
)

_MARKERS = {"search": "o", "tag": "^", "zero_shot": "v", "annotation": "s", "best": "D"}


def precision_by_concept(ap: pd.DataFrame, chance: "pd.Series[float]") -> str:
    """Figure 3 of Kennedy et al. `ap` has a row a concept and a column a model."""
    with new_figure(1.2 + 0.3 * len(ap)) as figure:
        axes = figure.subplots()
        rows = np.arange(len(ap))
        axes.hlines(rows, ap.min(axis=1), ap.max(axis=1), color=GRID, linewidth=5)
        axes.plot(chance, rows, "|", color=MUTED, markersize=12, label="chance")
        for model in ap:
            axes.plot(
                ap[model],
                rows,
                _MARKERS[str(model)],
                color=MODEL_COLOURS[str(model)],
                markerfacecolor="none" if model == "best" else None,
                markersize=7,
                label=MODEL_NAMES[str(model)],
                clip_on=False,
            )
        axes.set_yticks(rows, [short(name) for name in ap.index])
        axes.set(xlim=(0, 1), ylim=(len(ap) - 0.5, -0.5), xlabel="average precision")
        axes.grid(axis="y", visible=False)
        figure.legend(loc="outside upper center", ncols=6, handletextpad=0.1, columnspacing=1)
        return as_image(figure)
