"""What goes into the label store, and what comes out of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from search_or_label.settings.study import Promise

Mode = Literal["browse", "tag"]
Purpose = Literal["probe", "model", "complete", "review", "machine", "audit"]

BUDGETED: tuple[Purpose, ...] = ("probe", "model")
"""The tasks whose time counts against `budget_hours`."""

CORRECTION = "correction"
"""The method of a review that nobody was asked for."""


class Photo(NamedTuple):
    image: str
    pixels: str = ""
    """The hash by which the photo is found after a rename, if it is known."""


class Judgement(NamedTuple):
    photo: Photo
    concept: str
    state: int
    """`PRESENT`, `ABSENT`, or `NOT_JUDGED` for unsure."""
    probability: float | None = None


@dataclass(frozen=True)
class Question:
    """A task as it was put to a person. It holds names, so it outlasts a change of the study.

    Attributes:
        method: The policy that chose it.
        concepts: The one concept of a browse task, or all that a tag task covers.
        present, unsure: What was filled in: image ids when browsing, concepts when tagging.
    """

    id: str
    annotator: str
    purpose: Purpose
    method: str
    mode: Mode
    concepts: list[str]
    photos: list[Photo]
    present: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)


class Effort(NamedTuple):
    """What one answer took."""

    seconds: float = 0.0
    hits: int = 0
    """Photos marked, or keywords typed."""
    misses: int = 0
    """Photos passed over in browsing."""


class StandingAnswer(NamedTuple):
    version: int
    """Rises with each answer that is stored."""
    marked: list[tuple[str, str, int]]
    """The image, the concept and the state of all that it does not call absent."""


class TimedTask(NamedTuple):
    """An answered task: the time of all attempts at it, and the counts of the last."""

    annotator: str
    purpose: Purpose
    method: str
    mode: Mode
    seconds: float
    hits: int
    misses: int
    attempts: int


class AuditRecord(NamedTuple):
    """An audit as it began. Its answers are judgements like any others."""

    promise: Promise
    attempt: int
    """Which of the study's audits it is, from 1. One that got no answer does not count."""
    fingerprint: str
    """Of the photos and the scores that it holds for."""
    tags: bytes
    at: str = ""


@dataclass(frozen=True)
class Votes:
    """People's standing judgements of one concept, oldest first, as columns."""

    images: list[str] = field(default_factory=list)
    pixels: list[str] = field(default_factory=list)
    states: list[int] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)
    purposes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class MachineVotes:
    """What machines say of one concept, oldest first, as columns."""

    images: list[str] = field(default_factory=list)
    pixels: list[str] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    machines: list[str] = field(default_factory=list)
