"""A thread that keeps tasks ready, so that nobody waits while a model is retrained."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NoReturn, Self, TypeVar

from search_or_label.errors import StudyError
from search_or_label.workbench.goal import Goal
from search_or_label.workbench.questions import Assignment

_MOST_READY_PER_PERSON = 8
_MEMORY = 200
"""How many of the latest steps show how long one can take."""


Result = TypeVar("Result")


class PlannerError(StudyError):
    """The policy has failed, and no more tasks will come."""


class Planner:
    """Owns the goal's policy while it runs.

    A prepared task was chosen without the answers that came after it. So the stock is one more
    than there are people, and grows only by what they would use up during the slowest retraining.
    """

    def __init__(self, goal: Goal) -> None:
        self.people = 1
        self._goal = goal
        self._changed = threading.Condition()
        self._ready: deque[Assignment] = deque()
        self._errands: deque[Callable[[], object]] = deque()
        self._taken_at: deque[float] = deque(maxlen=8)
        self._step_seconds: deque[float] = deque([0.0], maxlen=_MEMORY)
        self._exhausted = self._stopping = False
        self._stock_is_stale = True
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="planner", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join()

    @property
    def exhausted(self) -> bool:
        """Whether the policy has heard every answer, and still has nothing to ask."""
        with self._changed:
            return self._exhausted and not self._ready

    def wait(self) -> None:
        """Return once a task is ready, or the policy is exhausted."""
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._exhausted or self._failure)
            if self._failure and not self._ready:
                self._fail()

    def take(self, annotator: str) -> Assignment | None:
        """Return a task if one is ready. A second look is left to a colleague where that can be."""
        with self._changed:
            if not self._ready:
                return None
            self._taken_at.append(time.monotonic())
            self._changed.notify_all()
            fresh = (a for a in self._ready if self.people < 2 or a.asked_before != annotator)
            self._ready.remove(assignment := next(fresh, self._ready[0]))
            return assignment

    def put_back(self, assignment: Assignment) -> None:
        """Make an abandoned task the next to go out."""
        with self._changed:
            self._ready.appendleft(assignment)
            self._changed.notify_all()

    def cancel(self, assignment: Assignment) -> None:
        """Drop a task that was put back, as its answer has come after all."""
        with self._changed, suppress(ValueError):
            self._ready.remove(assignment)

    def send(self, errand: Callable[[], object]) -> None:
        """Have something done to the goal, before the next task is chosen."""
        with self._changed:
            self._errands.append(errand)
            self._exhausted, self._stock_is_stale = False, True
            self._changed.notify_all()

    def call(self, errand: Callable[[], Result]) -> Result:
        """Do an errand after those that are waiting, and return its result."""
        if threading.current_thread() is self._thread:
            return errand()
        future: Future[Result] = Future()

        def report() -> None:
            try:
                future.set_result(errand())
            except StudyError as error:
                future.set_exception(error)
            with self._changed:
                self._changed.notify_all()

        self.send(report)
        with self._changed:
            self._changed.wait_for(lambda: future.done() or self._failure)
        if not future.done():
            self._fail()
        return future.result()

    def take_about(self, concept: int) -> Assignment | None:
        """Return a ready page of this concept, if there is one."""
        with self._changed:
            own = (a for a in self._ready if getattr(a.task, "concept", None) == concept)
            if assignment := next(own, None):
                self._ready.remove(assignment)
                self._changed.notify_all()
            return assignment

    def _fail(self) -> NoReturn:
        raise PlannerError(
            f"No task could be chosen ({self._failure}). Every answer so far is saved; "
            "start `search-or-label label` again."
        )

    def _run(self) -> None:
        try:
            while step := self._next_step():
                start = time.monotonic()
                step()
                self._step_seconds.append(time.monotonic() - start)
        except Exception as error:
            logging.getLogger(__name__).exception("The labelling policy failed.")
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _next_step(self) -> Callable[[], object] | None:
        with self._changed:
            while not self._stopping:
                if self._errands:
                    return self._errands.popleft()
                if not self._exhausted and len(self._ready) < self._wanted():
                    return self._prepare
                if self._stock_is_stale:
                    self._stock_is_stale = False
                    return self._take_stock
                self._changed.wait()
        return None

    def _wanted(self) -> int:
        used_up = 0.0
        if len(taken := self._taken_at) > 1:
            per_second = (len(taken) - 1) / max(taken[-1] - taken[0], 1e-3)
            used_up = 2 * per_second * max(self._step_seconds)
        return min(self.people + 1 + math.floor(used_up), _MOST_READY_PER_PERSON * self.people)

    def _prepare(self) -> None:
        assignment = self._goal.propose()
        with self._changed:
            if assignment is not None:
                self._ready.append(assignment)
            self._exhausted = assignment is None and not self._errands
            self._changed.notify_all()

    def _take_stock(self) -> None:
        if self._goal.take_stock():
            self._stock_is_stale = True
