"""How accurate each model is, and the four kinds of concept."""

from collections import defaultdict

import numpy as np
import pandas as pd

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.papers.kennedy.decision import LARGE_GAIN, USEFUL_SKILL, kind_of_concept
from search_or_label.quality.presence import FEWEST_POSITIVES
from search_or_label.quality.probe import FEWEST_JUDGEMENTS
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import (
    GRID,
    MODEL_COLOURS,
    MODEL_NAMES,
    MUTED,
    as_image,
    new_figure,
    short,
)
from search_or_label.study.outline import Outline
from search_or_label.study.results import read_concept_table

_MARKERS = {"search": "o", "tag": "^", "zero_shot": "v", "annotation": "s", "best": "D"}


def section(layout: Layout, study: Outline) -> Section:
    concepts = read_concept_table(layout)
    table = concepts.dropna(subset="best")
    table["chance"] = table["positives"] / table["judged"]
    ap = table[list(MODEL_NAMES)].dropna(axis="columns", how="all")
    drawn = table.nlargest(MOST_CONCEPTS_DRAWN, "positives").sort_values("best", ascending=False)
    kinds = defaultdict(list)
    for concept, row in table.dropna(subset=["search", "annotation"]).iterrows():
        kinds[kind_of_concept(row["search"], row["annotation"], row["chance"])].append(concept)
    estimates = read_csv(layout.evaluation).dropna(subset="estimate")
    partly = concepts[~concepts["labelled"] & (concepts["judged"] > 0)]
    return render_section(
        "accuracy",
        "How accurate the models are",
        figure=precision_by_concept(drawn[ap.columns], drawn["chance"]) if len(table) else None,
        means=ap.mean().to_dict(),
        counts=ap.count().to_dict(),
        measured=len(table),
        estimates=_by_concept_and_model(estimates),
        estimated_models=[model for model in MODEL_NAMES if model in set(estimates["model"])],
        too_few=list(partly.index.difference(estimates["concept"].tolist())),
        fewest_judgements=FEWEST_JUDGEMENTS,
        fewest_positives=FEWEST_POSITIVES,
        kinds=kinds,
        large_gain=LARGE_GAIN,
        useful_skill=USEFUL_SKILL,
    )


def _by_concept_and_model(rows: pd.DataFrame) -> dict[str, dict[str, object]]:
    nested: dict[str, dict[str, object]] = defaultdict(dict)
    for row in rows.to_dict("records"):
        nested[row["concept"]][row["model"]] = row
    return nested


def precision_by_concept(ap: pd.DataFrame, chance: "pd.Series[float]") -> str:
    """Figure 3 of Kennedy et al. `ap` has a row a concept and a column a model."""
    with new_figure(1.2 + (0.1 + 0.1 * ap.shape[1]) * len(ap)) as figure:
        axes = figure.subplots()
        rows = np.arange(len(ap))
        for row in rows[::2]:
            axes.axhspan(row - 0.5, row + 0.5, color=GRID, alpha=0.4, linewidth=0)
        axes.plot(chance, rows, "|", color=MUTED, markersize=12, label="chance")
        # Models often score alike, so each has a line of its own within a concept's band.
        for model, offset in zip(ap, np.linspace(-0.5, 0.5, ap.shape[1] + 2)[1:], strict=False):
            axes.plot(
                ap[model],
                rows + 1.1 * offset,
                _MARKERS[str(model)],
                color=MODEL_COLOURS[str(model)],
                markerfacecolor="none" if model == "best" else None,
                markersize=5.5,
                label=MODEL_NAMES[str(model)],
                clip_on=False,
            )
        axes.set_yticks(rows, [short(name) for name in ap.index])
        axes.set(xlim=(0, 1), ylim=(len(ap) - 0.5, -0.5), xlabel="average precision")
        axes.grid(axis="y", visible=False)
        figure.legend(loc="outside upper center", ncols=6, handletextpad=0.1, columnspacing=1)
        return as_image(figure)
