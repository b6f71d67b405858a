"""What a budget of hours buys, once `snakemake budget` has simulated it."""

import numpy as np

from search_or_label.effort.budget.simulation import KEPT_SHARES
from search_or_label.files import read_json
from search_or_label.report.budget_figures import POLICIES, accuracy_against_hours
from search_or_label.report.page import Section, render_section
from search_or_label.report.plotting import as_image
from search_or_label.study import budget_layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


def section(study: Summary) -> Section | None:
    if not (study.complete and budget_layout.CURVE.exists()):
        return None
    curve, facts = read_csv(budget_layout.CURVE), read_json(budget_layout.FACTS)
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
