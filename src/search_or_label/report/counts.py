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
        {
            "name": snapshot.concepts[own.concepts[0]].name,
            "finding": own.finding,
            "plots": _plots(own),
        }
        for own in checked[:_MOST_COUNTS]
    ]
    return render_section(
        "counts", "How many are there?", counts=counts, further=len(checked) - len(counts)
    )


def _plots(counting: Counting) -> dict[str, str]:
    """By place and by time, each if that gives several groups, and few enough to draw."""
    has_dates = counting.snapshot.library.metadata is not None
    plots = {}
    for groupings in (["folder"], ["month", "year"] if has_dates else []):
        for by in groupings:
            if 1 < len(table := counting.table(by)) <= _MOST_GROUPS:
                plots[f"by {by}"] = _intervals(table)
                break
    return plots or {"in all": _intervals(counting.table())}


def _intervals(table: pd.DataFrame) -> str:
    with new_figure(0.8 + 0.28 * len(table)) as figure:
        axes, rows = figure.subplots(), range(len(table))
        axes.hlines(rows, table["count_low"], table["count_high"], BLUE, alpha=0.35, linewidth=7)
        axes.plot(table["count"], rows, "o", color=BLUE, clip_on=False)
        axes.set_yticks(rows, [_caption(*row) for row in table.itertuples(index=False)])
        axes.set(xlim=(0, None), ylim=(len(table) - 0.5, -0.5), xlabel="Photos, with 95% intervals")
        axes.locator_params("x", integer=True)
        return as_image(figure)


def _caption(group: str, count: int, low: int, high: int, _answers: int) -> str:
    name = "(top folder)" if group == "." else short(group)
    return f"{name}: {count:,}" if low == high else f"{name}: {count:,} ({low:,} to {high:,})"
