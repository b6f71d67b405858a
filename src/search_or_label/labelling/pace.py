"""How fast people really work, from the timed tasks in the store."""

from collections.abc import Iterable, Sequence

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
    # One mode after the other: steady browsing must not lend its precision to a few tagged photos.
    for mode in ("tag", "browse"):
        if own := [task for task in recent if task.mode == mode]:
            prior = fit_timings([work_of(t) for t in own], [t.seconds for t in own], prior)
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
