"""Figures of the time that labelling really took."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from search_or_label.arrays import Floats
from search_or_label.effort.pace import work_of
from search_or_label.effort.timing import Timings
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
from search_or_label.study.store_records import TimedTask

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)

_MOST_POINTS = 300
_AXES = {
    "tag": ("Tagging a photo", "keywords typed"),
    "browse": ("Browsing a page", "photos marked"),
}


def time_fits(tasks: Mapping[str, Sequence[TimedTask]], paces: Mapping[str, Timings]) -> str:
    """Figures 3 and 4 of Yan et al., by annotator: each task's time, and the fitted model."""
    modes = [mode for mode in _AXES if any(t.mode == mode for own in tasks.values() for t in own)]
    with new_figure(3.6) as figure:
        panels = figure.subplots(ncols=len(modes), squeeze=False)[0]
        for mode, axes in zip(modes, panels, strict=True):
            drawn = []
            for (annotator, own), colour in zip(tasks.items(), COLOURS, strict=False):
                if shown := [task for task in own if task.mode == mode]:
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
