"""How fast people really work: their timings, fitted to timed tasks (sections 4.1 and 4.3)."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from search_or_label.labels.records import TimedTask
from search_or_label.labels.timing import Timings

FEWEST_TIMED_TASKS = 20

_SHORTEST_ACTION = 0.01
_TYPICAL_SCATTER = 3.0
"""The seconds by which a task's time is taken to vary until the tasks themselves show it."""

_RECENT_TASKS = 2000
"""People speed up with practice, so a fit forgets what lies further back."""


class Work(NamedTuple):
    """Counts of the four actions, in the order of the `Timings` that they take."""

    typed: int = 0
    """Keywords typed (N_t in the paper's Table 1)."""
    tagged: int = 0
    """Photos tagged (N_i)."""
    hits: int = 0
    """Photos marked while browsing (N_p)."""
    misses: int = 0
    """Photos passed over while browsing (N_n)."""

    def seconds(self, timings: Timings) -> float:
        """Return the time that the models give for this work."""
        return float(np.dot(self, astuple(timings)))


def fit_timings(work: Sequence[Work], seconds: ArrayLike, prior: Timings | None = None) -> Timings:
    """Regress the time of each task on its counts.

    With many tasks this is the paper's least squares. A timing on which the tasks say little,
    such as t_f for someone who has only browsed, stays near `prior` (by default the paper's).
    """
    # Planning imports this module on every run, and most runs have nothing to fit.
    from scipy.optimize import lsq_linear

    expected = np.array(astuple(prior or Timings()))
    counts = np.array(work, dtype=float).reshape(-1, len(expected))
    times = np.asarray(seconds, dtype=float)
    plain, _, rank, _ = np.linalg.lstsq(counts, times)
    squares = np.square(counts @ plain - times).sum() + _TYPICAL_SCATTER**2
    scatter = np.sqrt(squares / (len(times) - rank + 1))
    # One more equation a timing: that it equals its prior, give or take half.
    pull = np.diag(scatter / (np.maximum(expected, _SHORTEST_ACTION) / 2))
    fit = lsq_linear(
        np.vstack([counts, pull]),
        np.concatenate([times, pull @ expected]),
        bounds=(_SHORTEST_ACTION, np.inf),
        method="bvls",
    )
    return Timings(*fit.x.tolist())


def work_of(task: TimedTask) -> Work:
    if task.mode == "tag":
        return Work(typed=task.hits, tagged=1)
    return Work(hits=task.hits, misses=task.misses)


def regular(tasks: Iterable[TimedTask]) -> list[TimedTask]:
    """Keep the tasks that the time models describe: timed, done at one go, and no review."""
    return [t for t in tasks if t.seconds > 0 and t.attempts == 1 and t.purpose != "review"]


def fit_pace(tasks: Iterable[TimedTask], prior: Timings) -> Timings:
    """Fit t_f, t_s, t_p and t_n. Those that the tasks say little about stay near `prior`."""
    recent = regular(tasks)[-_RECENT_TASKS:]
    # One mode after the other: steady browsing must not lend its precision to a few tagged photos.
    for mode in ("tag", "browse"):
        if timed := [task for task in recent if task.mode == mode]:
            prior = fit_timings(list(map(work_of, timed)), [task.seconds for task in timed], prior)
    return prior


def forecast_seconds(tasks: Sequence[TimedTask], prior: Timings) -> list[float]:
    """Return each of one person's tasks' time as it was to be expected from their earlier tasks."""
    seconds: list[float] = []
    while (done := len(seconds)) < len(tasks):
        pace = fit_pace(tasks[:done], prior)
        seconds += [work_of(task).seconds(pace) for task in tasks[done : done + 1 + done // 10]]
    return seconds


def by_annotator(tasks: Iterable[TimedTask]) -> dict[str, list[TimedTask]]:
    grouped: dict[str, list[TimedTask]] = {}
    for task in tasks:
        grouped.setdefault(task.annotator, []).append(task)
    return grouped


def measured_timings(tasks: Iterable[TimedTask]) -> Timings | None:
    """The pace of all the people together, once there are enough tasks to tell it."""
    timed = regular(tasks)
    if len(timed) < FEWEST_TIMED_TASKS:
        return None
    # Rounded, so that a few more tasks seldom make the simulations run again.
    return Timings(*(float(f"{seconds:.2g}") for seconds in astuple(fit_pace(timed, Timings()))))
