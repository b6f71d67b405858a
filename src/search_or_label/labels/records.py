"""What goes into the label store, and what comes out of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.library.boxes import Box
from search_or_label.library.library import Photo
from search_or_label.settings.study import Promise

Mode = Literal["browse", "tag"]
Purpose = Literal[
    "probe",
    "model",
    "complete",
    "review",
    "machine",
    "audit",
    "seen",
    "withdrawn",
    "retracted",
    "batch",
    "check",
    "count",
]

BATCH: Purpose = "batch"
"""The purpose of a selection that was tagged or untagged as a whole."""
CHECK: Purpose = "check"
"""That of a page of a batch's photos, drawn at random."""

COUNT: Purpose = "count"

SAMPLED: tuple[Purpose, ...] = ("audit", COUNT)
"""The tasks whose every photo needs an answer of its own, whatever is known of its burst."""

BUDGETED: tuple[Purpose, ...] = ("probe", "model", CHECK)
"""The tasks whose time counts against `budget_hours`."""

FOR_STACKS: tuple[Purpose, ...] = ("probe", "model", "complete", "review", "machine")
"""The tasks that ask once for a burst. Any other answer is about its photo and the exact copies."""

CORRECTION = "correction"
"""The method of whatever nobody was asked for. In a `Record`, it is such a review's purpose."""


class Judgement(NamedTuple):
    photo: Photo
    concept: str
    state: int
    """`PRESENT`, `ABSENT`, or `NOT_JUDGED` for unsure."""
    probability: float | None = None
    box: Box | None = None
    """With a yes, where the concept is. A no is then about that part of the photo alone."""


@dataclass(frozen=True)
class Question:
    """A task as it was put to a person. It holds names, so it outlasts a change of the study.

    Attributes:
        method: The policy that chose it.
        concepts: The one concept of a browse task, or all that a tag task covers.
        present, unsure: What was filled in: image ids when browsing, concepts when tagging.
        crops: By image id, the part that is to be shown in its place.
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
    crops: dict[str, Box] = field(default_factory=dict)


class Effort(NamedTuple):
    """What one answer took."""

    seconds: float = 0.0
    hits: int = 0
    """Photos marked, or keywords typed."""
    misses: int = 0
    """Photos passed over in browsing."""


class StandingAnswer(NamedTuple):
    version: int
    """The number of the task's last answer that stands."""
    judgements: list[Judgement]
    """Oldest first, so that an amendment's come after those that they replace."""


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
    """A digest of the concepts, the settings and the labels file that its tags were made from."""
    tags: bytes
    """Its `FrozenTags`, which number the concepts and photos."""
    subjects: bytes
    """Which concepts and photos those numbers stand for."""
    number: int = 0
    at: str = ""
    after_answer: int = 0
    """The last answer before it began."""
    questions: Sequence[tuple[str, str, int]] = ()
    """Its sample: a task, an image in it, and the row of the frozen tag that this stands for."""


class StageRecord(NamedTuple):
    """One stage of a count's sample. Its answers are judgements like any others."""

    concepts: Sequence[str]
    pictures: bytes
    """The `picture_keys` and `address_keys` of the photos that there were, in its numbers."""
    sample: bytes
    number: int = 0
    at: str = ""

    @property
    def identity(self) -> tuple[int, str]:
        return self.number, self.at


ANSWER_COLUMNS = {
    "answer": "int64",
    "task": "str",
    "annotator": "str",
    "purpose": "str",
    "mode": "str",
    "name": "str",
    "image": "str",
    "pixels": "str",
    "state": "int8",
    "probability": "float64",
    "is_new_keyword": "bool",
    **dict.fromkeys(Box._fields, "float64"),
}
"""`name` is the concept's at the time. A new keyword is one that its task did not offer."""


def answer_table(rows: Sequence[Sequence[object]] = ()) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(ANSWER_COLUMNS)).astype(ANSWER_COLUMNS)


def by_people_only(answers: pd.DataFrame) -> pd.DataFrame:
    """The rows in which a person says what a photo shows."""
    return answers[~answers["purpose"].isin(["machine", "seen", "withdrawn", "retracted"])]


class Version(NamedTuple):
    """Tells one state of the label store from any other, as rows are only ever added."""

    last_answer: int = 0
    last_content: str = ""
    audit_rows: int = 0
    last_reversal: str = ""
    stages: int = 0


@dataclass(frozen=True)
class Record:
    """All that the label store holds at one moment.

    Attributes:
        answers: A row for each standing judgement, oldest first, with the `ANSWER_COLUMNS`.
        tasks: Those that people answered on the page, by id, in order. Time that was undone counts.
        audits, stages: Oldest first.
    """

    version: Version = field(default_factory=Version)
    answers: pd.DataFrame = field(default_factory=answer_table)
    tasks: Mapping[str, TimedTask] = field(default_factory=dict)
    audits: Sequence[AuditRecord] = ()
    stages: Sequence[StageRecord] = ()

    def seconds_spent(self, purposes: Collection[str]) -> float:
        return sum(task.seconds for task in self.tasks.values() if task.purpose in purposes)

    def seconds_left(self, budget_hours: float) -> float:
        return max(0.0, budget_hours * SECONDS_PER_HOUR - self.seconds_spent(BUDGETED))
