"""The questions that a policy asks, and their answers. Photos and concepts are numbers."""

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass(frozen=True)
class BrowseTask:
    """Which of these images show this concept?"""

    concept: int
    images: tuple[int, ...]
    asked_before: str | None = field(default=None, compare=False)
    """For a second look: who gave the doubtful answers, and so had better not take it."""


@dataclass(frozen=True)
class TagTask:
    """Which concepts does this image show? Those in `known` are filled in beforehand."""

    image: int
    known: tuple[int, ...] = ()


Task = BrowseTask | TagTask


@dataclass(frozen=True)
class Answer:
    """A person's verdict on every cell of a task: those not listed are absent.

    `present` and `unsure` hold images for a browse task and concepts for a tag task. For a tag
    task, `present` includes the filled-in concepts that the person let stand.
    """

    task: Task
    present: Collection[int] = ()
    unsure: Collection[int] = ()
    annotator: str = ""
