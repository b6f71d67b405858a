"""What a labelling session is for: which tasks it asks, and how far it has come."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from search_or_label.asking.tasks import Task
from search_or_label.labels.records import Purpose, Question
from search_or_label.settings.study import Promise
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.questions import Assignment, is_answered

Ending = Literal[
    "finished",
    "budget_spent",
    "no_longer_pays",
    "others_at_work",
    "reviewed",
    "proved",
    "out_of_reach",
    "counted",
]
"""Why there is no task."""


@dataclass(frozen=True)
class Aim:
    """Complete labels by a method, an audit of a promise, a count of a query, or else better tags.

    With `resumes_audit`, an audit that was left unfinished comes first.
    """

    method: str | None = None
    promise: Promise | None = None
    resumes_audit: bool = False
    count: tuple[str, float] | None = None
    """The query, and the share within which it is wanted."""


@dataclass(frozen=True)
class Accuracy:
    """A concept's estimated average precision on the whole collection, and its 80% interval."""

    before: float | None
    """Of the best free model; None if there are none."""
    now: float
    low: float
    high: float


@dataclass(frozen=True)
class Standing:
    """How far a goal has come."""

    share_done: float
    seconds_left: float
    seconds_saved: float | None = None
    """Against tagging each photo."""
    accuracy: dict[int, Accuracy] = field(default_factory=dict)


class Goal(ABC):
    """Made for one collection. Only one thread at a time calls `propose`; any may call the rest."""

    name: str
    method: str
    purposes: tuple[Purpose, ...]

    @abstractmethod
    def propose(
        self, snapshot: Snapshot, reserved: Sequence[Task], concept: int | None = None
    ) -> list[Assignment]:
        """Return the next tasks, of any concept or of one. None of them overlaps the `reserved`."""

    @abstractmethod
    def standing(self, snapshot: Snapshot) -> Standing:
        """How far it has come."""

    def fits(self, snapshot: Snapshot) -> bool:
        """Whether it still makes sense, now that the study's photos or concepts have changed."""
        return True

    def is_due(self, question: Question, task: Task, snapshot: Snapshot) -> bool:
        """Whether a task from before such a change, or a restart, still needs its answer."""
        return not is_answered(task, snapshot.labels)

    def report(self, snapshot: Snapshot) -> str:
        """Where it stands, if there are words for that."""
        return ""

    def ending(self, snapshot: Snapshot) -> Ending:
        """Why it proposes nothing, although nobody has a task in hand."""
        is_finished = snapshot.labels.finished[snapshot.library.described].all()
        return "finished" if is_finished else "no_longer_pays"

    def is_out_of_time(self, snapshot: Snapshot) -> bool:
        return False
