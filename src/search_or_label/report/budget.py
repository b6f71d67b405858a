"""What a budget of hours buys, once `snakemake budget` has simulated it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from search_or_label.files import read_json
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.papers.budget.simulation import KEPT_SHARES
from search_or_label.report.page import Section, render_section
from search_or_label.report.plotting import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
    RED,
    as_image,
    new_figure,
)
from search_or_label.study.outline import Outline

POLICIES = {
    "default": ("the budget policy", BLUE, "o-"),
    "top_ranked": ("top-ranked photos, as many for each concept", ORANGE, ".-"),
    "random_photos": ("random photos", PURPLE, ".-"),
    "concepts_oracle": ("whole concepts, best order in hindsight", GREEN, "--"),
    "concepts_predicted": ("whole concepts, the paper's predicted order", RED, "--"),
    "concepts_random": ("whole concepts, random order", MUTED, ":"),
}
_CLOSE_UP = 0.26


def section(layout: Layout, study: Outline) -> Section | None:
    if not (study.complete and layout.budget_curve.exists()):
        return None
    curve, facts = read_csv(layout.budget_curve), read_json(layout.budget_facts)
    end = curve.nlargest(1, "hours_share").iloc[0]
    reached = {
        policy: np.interp([0, *KEPT_SHARES], points["hours_share"], points["map_share"])
        for policy, points in curve.groupby("policy")
    }
    with accuracy_against_hours(curve, facts["stop_share"]) as figure:
        image = as_image(figure)
    return render_section(
        "budget",
        "What a budget buys",
        figure=image,
        shares=KEPT_SHARES,
        rows=[(name, POLICIES[name][0], reached[name][1:]) for name in POLICIES if name in reached],
        free_share=reached["default"][0],
        full_hours=end["hours"],
        full_map=end["map"],
        **facts,
    )


@contextmanager
def accuracy_against_hours(curve: pd.DataFrame, stop_share: float | None) -> Iterator[Figure]:
    """Yield the plot of the rows of budget/curve.csv: whole, and its first quarter enlarged."""
    end = curve.nlargest(1, "hours_share").iloc[0]
    with new_figure(4.6) as figure:
        close_up, whole = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
        for axes, share in ((close_up, _CLOSE_UP), (whole, 1.02)):
            axes.axhline(end["map"], color=INK, linewidth=0.8, label="every label")
            for policy, points in _in_order(curve):
                label, colour, style = POLICIES[policy]
                axes.plot(
                    points["hours"], points["map"], style, color=colour, label=label, markersize=4
                )
                if policy == "default" and stop_share is not None:
                    hours = stop_share * end["hours"]
                    height = np.interp(hours, points["hours"], points["map"])
                    label = "where it says that more no longer pays"
                    axes.plot(hours, height, "D", color=INK, zorder=3, label=label)
            axes.set(xlim=(0, share * end["hours"]), xlabel="hours of labelling")
        close_up.set(title="The first quarter", ylabel="mean average precision, held-out photos")
        whole.set(title="All of the hours")
        figure.legend(*close_up.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        yield figure


def _in_order(curve: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    parts = [(policy, curve[curve["policy"] == policy]) for policy in POLICIES]
    return [(policy, points) for policy, points in parts if len(points)]
