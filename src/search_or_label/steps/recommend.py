"""Decide, for each concept, whether to keep its free model or to label it."""

import numpy as np
import pandas as pd

from search_or_label.gain.curves import labelling_curves
from search_or_label.gain.decision import choose_within_budget
from search_or_label.steps.concept_table import browsing_hours, read_concept_table
from search_or_label.study import layout
from search_or_label.study.plan import read_setting
from search_or_label.study.tables import read_csv, write_csv


def run() -> None:
    table = read_concept_table()
    paper = read_csv(layout.PAPER_GAINS)
    nested = paper[paper["method"] == "paper_nested"].set_index("concept")
    tested = nested.dropna(subset="actual")
    gain = nested["predicted"].reindex(table.index).astype(float)
    hours = browsing_hours(table)
    errors = (tested["actual"] - tested["predicted"]).abs()
    margin = errors.quantile(0.8) if len(errors) else np.nan
    chosen = choose_within_budget(gain.to_numpy(), hours.to_numpy(), read_setting("budget_hours"))
    recommendations = pd.DataFrame(
        {
            "decision": np.select([gain.isna(), chosen], ["probe", "label"], "search"),
            "free_model": "search",
            "predicted_gain": gain,
            "gain_low": gain - margin,
            "gain_high": gain + margin,
            "basis": np.where(gain.isna(), "no basis for a verdict yet", "labelled concepts"),
            "hours": hours,
        }
    )
    write_csv(layout.RECOMMENDATIONS, recommendations.reset_index())
    default = tested.reset_index().assign(method="default")
    write_csv(layout.GAIN_LOO, pd.concat([paper.dropna(subset="actual"), default]))
    curve = pd.DataFrame(columns=["order", "concepts_labelled", "hours", "map"])
    if len(tested):
        columns = table["search"], tested["actual"], gain, hours
        curve = labelling_curves(*(column[tested.index].to_numpy() for column in columns))
    write_csv(layout.GAIN_CURVE, curve)
