"""How many photos show each concept that has been counted."""

import pandas as pd

from search_or_label.report.page import Section, render_section
from search_or_label.report.plotting import BLUE, as_image, new_figure, short
from search_or_label.study.counting import Counting, counted_so_far
from search_or_label.study.snapshot import Snapshot

_MOST_COUNTS, _MOST_GROUPS = 12, 24


def section(snapshot: Snapshot) -> Section:
    countings = [Counting.of(snapshot, query) for query in counted_so_far(snapshot)]
    checked = [counting for counting in countings if counting.is_checked]
    counts = [
        {"name": snapshot.concepts[own.concepts[0]].name, "finding": own.finding, **_figure(own)}
        for own in checked[:_MOST_COUNTS]
    ]
    return render_section(
        "counts", "How many are there?", counts=counts, further=len(checked) - len(counts)
    )


def _figure(counting: Counting) -> dict[str, str]:
    """By the first grouping that gives several groups, and few enough to draw."""
    has_dates = counting.snapshot.library.metadata is not None
    for by in ("folder", "month", "year")[: 3 if has_dates else 1]:
        if 1 < len(table := counting.table(by)) <= _MOST_GROUPS:
            return {"image": _intervals(table), "by": f"by {by}"}
    return {"image": _intervals(counting.table()), "by": "in all"}


def _intervals(table: pd.DataFrame) -> str:
    with new_figure(0.8 + 0.28 * len(table)) as figure:
        axes, rows = figure.subplots(), range(len(table))
        axes.hlines(rows, table["count_low"], table["count_high"], BLUE, alpha=0.35, linewidth=7)
        axes.plot(table["count"], rows, "o", color=BLUE, clip_on=False)
        axes.set_yticks(rows, list(map(short, table["group"])))
        axes.set(xlim=(0, None), ylim=(len(table) - 0.5, -0.5), xlabel="Photos, with 95% intervals")
        axes.locator_params("x", integer=True)
        return as_image(figure)
