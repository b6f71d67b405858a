"""The time that labelling took, against what the time models expected."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from search_or_label.arrays import PRESENT, Floats
from search_or_label.labels.pace import by_annotator, fit_pace, forecast_seconds, regular, work_of
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import CORRECTION, TimedTask
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.papers.yan.outcome import recalls_at
from search_or_label.report.page import Section, render_section
from search_or_label.report.plotting import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    as_image,
    new_figure,
    short,
)
from search_or_label.study.snapshot import Snapshot

_MOMENTS = 200

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)

_MOST_POINTS = 300
_AXES = {
    "tag": ("Tagging a photo", "keywords typed"),
    "browse": ("Browsing a page", "photos marked"),
}


def section(snapshot: Snapshot) -> Section | None:
    tasks = snapshot.record.tasks
    people = by_annotator(regular(tasks.values()))
    if not people:
        return None
    people = dict(sorted(people.items(), key=lambda person: -len(person[1])))
    paces = {annotator: fit_pace(answered, Timings()) for annotator, answered in people.items()}
    curves = _recall_curves(snapshot)
    return render_section(
        "labelling",
        "The labelling so far",
        hours=sum(task.seconds for task in tasks.values()) / SECONDS_PER_HOUR,
        tasks=len(tasks),
        irregular=len(tasks) - sum(map(len, people.values())),
        rows=_comparison(people).reset_index().to_dict("records"),
        paces=paces,
        modes={
            annotator: {task.mode for task in answered} for annotator, answered in people.items()
        },
        paper=Timings(),
        fits=time_fits(people, paces),
        most_drawn=len(COLOURS),
        recall=recall_against_time(curves) if curves else None,
    )


def _comparison(people: dict[str, list[TimedTask]]) -> pd.DataFrame:
    """Table 1 of Yan et al.: the counts of actions, and their hours by annotator and method."""
    rows = [
        {
            "annotator": annotator,
            "method": task.method,
            **work_of(task)._asdict(),
            "by_paper": work_of(task).seconds(Timings()) / SECONDS_PER_HOUR,
            "by_pace": expected / SECONDS_PER_HOUR,
            "true": task.seconds / SECONDS_PER_HOUR,
        }
        for annotator, answered in people.items()
        for task, expected in zip(answered, forecast_seconds(answered, Timings()), strict=True)
    ]
    return pd.DataFrame(rows).groupby(["annotator", "method"]).sum()


def _recall_curves(snapshot: Snapshot) -> dict[str, tuple[Floats, Floats]]:
    """Each method's hybrid recall, of the positives known today, against its own minutes."""
    tasks, answers = snapshot.record.tasks, snapshot.answers
    known = np.zeros(len(snapshot.concepts), dtype=int)
    for concept in snapshot.labels.with_answers:
        known[concept] = snapshot.labels[concept].found
    finds = answers[(answers["state"] == PRESENT) & (answers["concept"] != NO_CONCEPT)]
    curves: dict[str, tuple[Floats, Floats]] = {}
    for method in sorted({task.method for task in tasks.values()} - {"review", CORRECTION}):
        seconds = {
            task_id: task.seconds for task_id, task in tasks.items() if task.method == method
        }
        ended = pd.Series(seconds).cumsum() / 60
        found = finds.assign(at=finds["task"].map(ended)).dropna(subset="at").sort_values("at")
        if len(found):
            found_at, concepts = found["at"].to_numpy(), found["concept"].to_numpy()
            # A find may since have been outvoted, or its photo deleted.
            positives = np.maximum(known, np.bincount(concepts, minlength=len(known)))
            moments = np.linspace(0, ended.max(), _MOMENTS)
            curves[method] = moments, recalls_at(moments, found_at, concepts, positives).hybrid
    return curves


def time_fits(tasks: Mapping[str, Sequence[TimedTask]], paces: Mapping[str, Timings]) -> str:
    """Figures 3 and 4 of Yan et al., by annotator: each task's time, and the fitted model."""
    modes = [
        mode
        for mode in _AXES
        if any(t.mode == mode for answered in tasks.values() for t in answered)
    ]
    with new_figure(3.6) as figure:
        panels = figure.subplots(ncols=len(modes), squeeze=False)[0]
        for mode, axes in zip(modes, panels, strict=True):
            drawn = []
            for (annotator, answered), colour in zip(tasks.items(), COLOURS, strict=False):
                if shown := [task for task in answered if task.mode == mode]:
                    _draw_fit(axes, shown, paces[annotator], colour)
                    drawn.append(short(annotator))
            axes.set(title=_AXES[mode][0], xlabel=_AXES[mode][1], ylabel="seconds", ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend(axes.lines, drawn)
        return as_image(figure)


def recall_against_time(curves: Mapping[str, tuple[Floats, Floats]]) -> str:
    """Figure 7 of Yan et al. Each method has its minutes and its hybrid recall."""
    with new_figure(3.4) as figure:
        axes = figure.subplots()
        for (method, curve), colour in zip(curves.items(), cycle(COLOURS)):
            axes.plot(*curve, color=colour, label=method)
        axes.set(xlabel="minutes", ylabel="hybrid recall", xlim=(0, None), ylim=(0, 1.02))
        axes.legend(loc="upper left")
        return as_image(figure)


def _draw_fit(axes: Axes, tasks: Sequence[TimedTask], pace: Timings, colour: str) -> None:
    """The line is for pages of the usual size, so only those are drawn."""
    if tasks[0].mode == "browse":
        size = np.bincount([task.hits + task.misses for task in tasks]).argmax()
        tasks = [task for task in tasks if task.hits + task.misses == size]
    points = tasks[:: 1 + len(tasks) // _MOST_POINTS]
    hits, seconds = [task.hits for task in points], [task.seconds for task in points]
    axes.scatter(hits, seconds, s=16, color=colour, alpha=0.4, linewidths=0)
    ends = sorted(points, key=lambda task: task.hits)[:: max(1, len(points) - 1)]
    fitted = [work_of(task).seconds(pace) for task in ends]
    axes.plot([task.hits for task in ends], fitted, "--", color=colour)
