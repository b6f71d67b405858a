"""The questions that a policy asks, and their answers. Photos and concepts are numbers."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.library.boxes import Box


@dataclass(frozen=True)
class BrowseTask:
    """Which of these images show this concept?"""

    concept: int
    images: tuple[int, ...]
    asked_before: str | None = field(default=None, compare=False)
    """For a second look: who gave the doubtful answers, and so had better not take it."""
    crops: Mapping[int, Box] = field(default_factory=dict, compare=False)
    """For the images in which the concept would be too small to see, the part to show."""
    checks_batches: bool = field(default=False, compare=False)
    """Its images are a random few of those that batches have decided."""
    chances: Mapping[int, float] = field(default_factory=dict, compare=False)
    """If its images are part of a random sample, the chance that each had of being drawn."""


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


def drawn_pages(concept: int, photos: Ints, chances: Floats, most: int) -> list[BrowseTask]:
    """Share a sample out among as few pages as hold it, so that the last is no leftover."""
    pages = np.array_split(np.arange(len(photos)), math.ceil(len(photos) / most))
    drawn = (dict(zip(photos[p].tolist(), chances[p].tolist(), strict=True)) for p in pages)
    return [BrowseTask(concept, tuple(page), chances=page) for page in drawn]
