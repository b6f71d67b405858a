"""How fast people really work, from the timed tasks in the store."""

from collections.abc import Iterable

from search_or_label.effort.timing import Timings
from search_or_label.effort.timing_fit import Work, fit_timings
from search_or_label.study.store_records import TimedTask

_RECENT_TASKS = 2000
"""People speed up with practice, so a fit forgets what lies further back."""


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
    if not recent:
        return prior
    return fit_timings([work_of(task) for task in recent], [task.seconds for task in recent], prior)


def by_annotator(tasks: Iterable[TimedTask]) -> dict[str, list[TimedTask]]:
    grouped: dict[str, list[TimedTask]] = {}
    for task in tasks:
        grouped.setdefault(task.annotator, []).append(task)
    return grouped
