"""What a labelling session is for: the policy behind it, and how its progress is measured."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from search_or_label.arrays import Floats
from search_or_label.labels.answers import Answers
from search_or_label.labels.records import Purpose
from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.policy import Policy
from search_or_label.settings.study import Promise
from search_or_label.workbench.questions import Assignment

Ending = Literal[
    "finished",
    "budget_spent",
    "no_longer_pays",
    "others_at_work",
    "reviewed",
    "proved",
    "out_of_reach",
]
"""Why there is no task."""


@dataclass(frozen=True)
class Aim:
    """Complete labels by a method, an audit of a promise, or else better tags."""

    method: str | None = None
    promise: Promise | None = None


@dataclass(frozen=True)
class Accuracy:
    """A concept's estimated average precision on the whole collection, and its 80% interval."""

    before: float | None
    """Of the best free model; None if there are none."""
    now: float
    low: float
    high: float


@dataclass(frozen=True)
class Spent:
    """The work that has gone into a goal."""

    seconds: float = 0.0
    hits: int = 0


@dataclass(frozen=True)
class Standing:
    """How far a goal has come."""

    share_done: float
    seconds_left: float
    seconds_saved: float | None = None
    """Against tagging each photo."""
    accuracy: dict[int, Accuracy] = field(default_factory=dict)


class Goal(ABC):
    """Only the planner's thread touches the policy, so only it may call what is not marked safe."""

    name: str
    method: str
    purposes: tuple[Purpose, ...]
    policy: Policy

    @abstractmethod
    def propose(self) -> Assignment | None:
        """Return the next task, or None if there is nothing to ask for now."""

    @abstractmethod
    def retime(self, timings: Timings) -> None:
        """Plan for people who work at this speed."""

    @abstractmethod
    def take_stock(self) -> bool:
        """Do a little of the slow work behind `standing`. Return whether there is more."""

    @abstractmethod
    def standing(self, spent: Spent) -> Standing:
        """Quick, and safe from any thread."""

    @abstractmethod
    def page_of(self, concept: int) -> Assignment | None:
        """Return the next task about one concept, if any is left."""

    def ending(self) -> Ending | None:
        """Why it has nothing to ask, if the labels do not show that. Safe from any thread."""
        return None

    def scores(self, concept: int, *, retrain: bool = False) -> Floats | None:
        """What a model of its own makes of the latest labels, if it keeps one."""
        return None

    def is_out_of_time(self, spent: Spent) -> bool:
        """Safe from any thread."""
        return False

    def recall(self, concept: int, answers: Answers) -> None:  # noqa: B027 (only one weighs them)
        """Take all the answers about a concept, in place of those that the policy was told."""

    def carry_on(self) -> None:  # noqa: B027 (only a goal that can stop early has use for it)
        """Keep asking, although that is past the budget or no longer pays."""
