"""Draw the budget simulation's curves as a picture of its own."""

from search_or_label.files import read_json, written_whole
from search_or_label.report.budget_figures import accuracy_against_hours
from search_or_label.study import budget_layout
from search_or_label.study.tables import read_csv


def run() -> None:
    curve, facts = read_csv(budget_layout.CURVE), read_json(budget_layout.FACTS)
    with (
        accuracy_against_hours(curve, facts["stop_share"]) as figure,
        written_whole(budget_layout.PLOT) as partial,
    ):
        figure.savefig(partial, format="png", dpi=160)
