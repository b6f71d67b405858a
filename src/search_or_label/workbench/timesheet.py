"""The time that each person has put in, and the speed that it shows."""

from collections.abc import Collection, Iterable
from dataclasses import astuple

import numpy as np

from search_or_label.labels.pace import by_annotator, fit_pace
from search_or_label.labels.records import CORRECTION, Purpose, TimedTask
from search_or_label.labels.timing import Timings
from search_or_label.workbench.goal import Spent


class Timesheet:
    """One thread at a time adds tasks, and one refits.

    Attributes:
        spent: What has gone into the tasks with these purposes.
    """

    def __init__(
        self, tasks: dict[str, TimedTask], purposes: Collection[Purpose], prior: Timings
    ) -> None:
        self.spent = Spent()
        self._purposes, self._prior = purposes, prior
        self._tasks: dict[str, dict[str, TimedTask]] = {}
        self._seconds: dict[str, float] = {}
        self._paces = {
            annotator: fit_pace(own, prior)
            for annotator, own in by_annotator(tasks.values()).items()
        }
        for task_id, task in tasks.items():
            self.add(task_id, task)

    def add(self, task_id: str, task: TimedTask) -> None:
        """A further attempt at a task adds its time, and replaces the counts."""
        own = self._tasks.setdefault(task.annotator, {})
        earlier = own.pop(task_id, task._replace(seconds=0, hits=0, attempts=0))
        own[task_id] = task._replace(
            seconds=earlier.seconds + task.seconds, attempts=earlier.attempts + task.attempts
        )
        self._seconds[task.annotator] = self.seconds_of(task.annotator) + task.seconds
        if task.purpose in self._purposes:
            hits = self.spent.hits + task.hits - earlier.hits
            self.spent = Spent(self.spent.seconds + task.seconds, hits)

    @property
    def tasks(self) -> list[TimedTask]:
        return [task for own in list(self._tasks.values()) for task in list(own.values())]

    def seconds_of(self, annotator: str) -> float:
        return self._seconds.get(annotator, 0.0)

    def has_answered(self, annotator: str) -> bool:
        own = list(self._tasks.get(annotator, {}).values())
        return any(task.method != CORRECTION for task in reversed(own))

    def pace_of(self, annotator: str) -> Timings:
        return self._paces.get(annotator, self._prior)

    def refit(self, annotator: str) -> None:
        tasks = list(self._tasks.get(annotator, {}).values())
        self._paces[annotator] = fit_pace(tasks, self._prior)

    def pace_of_team(self, annotators: Iterable[str]) -> Timings:
        """Their mean speed: a task is prepared before it is known who will take it."""
        paces = [astuple(self.pace_of(annotator)) for annotator in annotators or self._paces]
        return Timings(*np.mean(paces, axis=0).tolist()) if paces else self._prior
