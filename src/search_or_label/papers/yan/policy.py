"""The one interface of a labelling policy: it proposes the next task and is told the answer.

Images and concepts are row and column numbers. A policy is built from features and timings and
learns of labels through `tell` alone, so the same code serves a simulation and a person.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, TagTask, Task
from search_or_label.papers.yan.job import Job
from search_or_label.settings.relations import Relations


class Cells:
    """What is known of the image x concept matrix. Each attribute has that shape.

    Attributes:
        open: Neither answered nor part of an outstanding task, so free to ask about.
        answered: A person has looked. An unsure cell is answered, and is not asked again.
        judged: Answered with present or absent. Only these cells are evidence.
        present: Judged present.
        implied: Nobody was asked: it follows from an answer about another concept.
    """

    def __init__(self, images: int, concepts: int, relations: Relations | None = None) -> None:
        self._relations = relations or Relations()
        self.open: Bools = np.ones((images, concepts), dtype=bool)
        self.answered: Bools = np.zeros_like(self.open)
        self.judged: Bools = np.zeros_like(self.open)
        self.present: Bools = np.zeros_like(self.open)
        self.implied: Bools = np.zeros_like(self.open)

    def reserve(self, task: Task) -> None:
        """Close a task's cells to other tasks."""
        self.open[_cells_of(task)] = False

    def record(self, answer: Answer) -> None:
        """Write an answer over whatever was known of its cells."""
        task = answer.task
        asked = task.images if isinstance(task, BrowseTask) else range(self.open.shape[1])
        present, unsure = set(answer.present), set(answer.unsure)
        if strays := (present | unsure).difference(asked):
            raise ValueError(f"The answer names {sorted(strays)}, which the task did not ask about")
        where = _cells_of(task)
        self.open[where] = self.implied[where] = False
        self.answered[where] = True
        self.judged[where] = [item not in unsure for item in asked] if unsure else True
        present -= unsure
        self.present[where] = [item in present for item in asked]

    def follow(self, task: Task) -> bool:
        """Settle what follows from the labels of a task's images, and reopen what no longer does.

        Returns whether any cell was reopened.
        """
        members = self._relations.members
        if not len(members):
            return False
        images = np.array(task.images if isinstance(task, BrowseTask) else [task.image], int)
        cells = np.ix_(images, members)
        before = np.where(self.judged[cells], self.present[cells], NOT_JUDGED).T
        asked = (self.answered[cells] & ~self.implied[cells]).T
        after, implied = self._relations.imply(before, asked)
        self.implied[cells] = implied.T
        rows, columns = np.nonzero(after != before)
        changed, labels = (images[columns], members[rows]), after[rows, columns]
        self.answered[changed] = self.judged[changed] = labels != NOT_JUDGED
        self.open[changed], self.present[changed] = labels == NOT_JUDGED, labels == PRESENT
        return bool(self.open[changed].any())

    def taggable(self, image: int) -> bool:
        """Say whether an image has open cells, and none that an outstanding task holds."""
        return bool(self.open[image].any() and (self.open[image] | self.answered[image]).all())

    def tag_task(self, image: int) -> TagTask:
        """Return the task of tagging an image, with its known concepts filled in."""
        return TagTask(int(image), tuple(np.flatnonzero(self.present[image]).tolist()))


def _cells_of(task: Task) -> tuple[list[int], int] | tuple[int, slice]:
    if isinstance(task, BrowseTask):
        return list(task.images), task.concept
    return task.image, slice(None)


class Policy(ABC):
    """Decides what to ask a person next.

    Any number of tasks may be outstanding, and no two share a cell, so a server can prepare
    tasks ahead and hand them to several people. It is not thread-safe. A subclass implements
    `_script`, and `_learn` if it keeps more state than `cells`.
    """

    def __init__(self, job: Job) -> None:
        self.cells = Cells(job.images, job.concepts, job.relations)
        self.outstanding: set[Task] = set()
        self._job = job
        self._tasks = self._script()
        self._has_reopened = False

    def next_task(self) -> Task | None:
        """Return a task, or None if there is nothing to ask until outstanding ones are answered."""
        task = self._propose()
        if task is not None:
            self.hand_out(task)
        return task

    def hand_out(self, task: Task) -> None:
        """Keep a task's cells out of others until it is answered."""
        self.cells.reserve(task)
        self.outstanding.add(task)

    def tell(self, answer: Answer) -> None:
        """Take in an answer, whether or not this policy proposed its task.

        That is how stored labels are replayed after a restart. A later answer about a cell
        replaces an earlier one.
        """
        self.cells.record(answer)
        self.forget(answer.task)
        self._learn(answer)
        self._has_reopened |= self.cells.follow(answer.task)

    def forget(self, task: Task) -> None:
        """Stop waiting for the answer to a task."""
        self.outstanding.discard(task)

    def _propose(self) -> Task | None:
        """The script's next task. It starts again if a changed answer has reopened cells."""
        task = next(self._tasks, None)
        if task is None and self._has_reopened:
            self._has_reopened, self._tasks = False, self._script()
            return next(self._tasks, None)
        return task

    @abstractmethod
    def _script(self) -> Iterator[Task | None]:
        """Yield every task in turn, and None when outstanding tasks hold all that is left.

        It may not count on an answer having arrived, since several people can be at work.
        """

    def _learn(self, answer: Answer) -> None:  # noqa: B027 (optional for subclasses)
        """React to an answer that `cells` already holds. Leave slow work to `_script`."""

    def _pages(self, concept: int, images: Ints) -> Iterator[Task]:
        """Yield browse tasks for those of `images` that are still open when their turn comes."""
        images, size = images[self.cells.open[images, concept]], self._job.page_size
        for start in range(0, len(images), size):
            page = images[start : start + size]
            page = page[self.cells.open[page, concept]]
            if len(page):
                yield BrowseTask(int(concept), tuple(page.tolist()))
