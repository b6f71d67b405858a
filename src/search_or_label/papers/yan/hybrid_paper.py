"""Algorithm 1 of Yan, Natsev and Campbell (2008), with the changes that make it end.

docs/annotation-time.md lists each departure from the printed algorithm.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, TagTask, Task
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.kernel_logistic import (
    ROWS_AT_ONCE,
    OnlineKernelLogistic,
    RbfKernel,
)
from search_or_label.papers.yan.policy import Policy

MIN_THRESHOLD = 2.0**-10


class PaperHybrid(Policy):
    """Tag every image, and browse for a keyword whenever its model finds enough candidates.

    Attributes:
        thresholds: (concepts,) The logit that makes an image a candidate (theta).
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.thresholds = np.ones(job.concepts)
        self._kernel = RbfKernel(job.features, job.paper.rho)
        self._kernel_rows: dict[int, Floats] = {}
        self._models = [
            OnlineKernelLogistic(job.images, job.paper.penalty, job.paper.newton_steps)
            for _ in range(job.concepts)
        ]
        self._untagged = deque(job.order().tolist())
        self._tagged = np.zeros(job.images, dtype=bool)
        self._unlearned: deque[Answer] = deque()
        self._due: deque[int] = deque()
        self._browsed = np.zeros(job.concepts)
        self._hits = np.zeros(job.concepts)
        self._tagged_with = np.zeros(job.concepts)
        self._negatives_owed = np.full(job.concepts, float(job.paper.min_examples))

    def _learn(self, answer: Answer) -> None:
        self._unlearned.append(answer)
        if isinstance(answer.task, TagTask):
            self._tagged[answer.task.image] = True

    def _script(self) -> Iterator[Task | None]:
        while self._untagged:
            yield self._next_to_tag()
            self._update_models()
            while self._due:
                yield from self._browse(self._due.popleft())

    def _next_to_tag(self) -> TagTask | None:
        """Step 2a, passing over images that someone else is browsing."""
        for _ in range(len(self._untagged)):
            image = self._untagged.popleft()
            if self._tagged[image]:
                continue
            if (self.cells.open[image] | self.cells.answered[image]).all():
                return self.cells.tag_task(image)
            self._untagged.append(image)
        return None

    def _browse(self, concept: int) -> Iterator[Task]:
        """Steps iii to v for one keyword."""
        model, settings = self._models[concept], self._job.paper
        if min(model.positives, model.negatives) < settings.min_examples:
            return
        while self._browsing_pays(concept):
            candidates = self._candidates(concept, self.thresholds[concept])
            if len(candidates) >= settings.batch_size:
                ranked = candidates[np.argsort(-model.logits[candidates], kind="stable")]
                yield from self._pages(concept, ranked)
                self._update_models()
            elif len(self._candidates(concept, MIN_THRESHOLD)) >= settings.batch_size:
                self.thresholds[concept] /= 2
            else:
                return

    def _candidates(self, concept: int, threshold: float) -> Ints:
        likely = np.flatnonzero(self._models[concept].logits >= threshold)
        return likely[self.cells.open[likely, concept]]

    def _browsing_pays(self, concept: int) -> bool:
        """The test of step v: is the precision so far at least max(a, m'/m)?"""
        if not self._browsed[concept]:
            return True
        precision = self._hits[concept] / self._browsed[concept]
        least = max(self._job.timings.break_even_precision, self._frequency(concept))
        return bool(precision >= least)

    def _frequency(self, concept: int) -> float:
        """Return m'/m, the estimate of how common a keyword is."""
        if self._job.paper.frequency_from == "tagged":
            return self._tagged_with[concept] / max(self._tagged.sum(), 1)
        present, answered = self.cells.present[:, concept], self.cells.answered[:, concept]
        return np.count_nonzero(present) / np.count_nonzero(answered)

    def _update_models(self) -> None:
        """Steps i and ii for every answer that has come in."""
        while self._unlearned:
            task = self._unlearned.popleft().task
            if isinstance(task, BrowseTask):
                self._learn_browsed(task)
            else:
                self._learn_tagged(task)

    def _learn_browsed(self, task: BrowseTask) -> None:
        images = np.compress(self.cells.judged[task.images, task.concept], task.images)
        present = self.cells.present[images, task.concept]
        self._browsed[task.concept] += len(images)
        self._hits[task.concept] += present.sum()
        for image, row in zip(images, self._kernel.each_row(images), strict=True):
            self._add_example(image, task.concept, row)

    def _learn_tagged(self, task: TagTask) -> None:
        present = self.cells.present[task.image]
        typed = present.copy()
        typed[list(task.known)] = False
        negative = self.cells.judged[task.image] & ~present & (self._negatives_owed >= 1)
        self._tagged_with += present
        self._negatives_owed += self._job.paper.negatives_per_positive * typed - negative
        for concept in np.flatnonzero(typed | negative):
            self._add_example(task.image, int(concept), self._row(task.image))
        self._due.extend(np.flatnonzero(present).tolist())

    def _add_example(self, image: int, concept: int, kernel_row: Floats) -> None:
        model = self._models[concept]
        model.add(image, bool(self.cells.present[image, concept]), kernel_row)
        if self._job.paper.refit and len(model).bit_count() == 1:
            model.refit(self._kernel)

    def _row(self, image: int) -> Floats:
        """Return a kernel row. The next images' rows come almost free in the same product."""
        if image not in self._kernel_rows:
            images = [image, *islice(self._untagged, ROWS_AT_ONCE - 1)]
            self._kernel_rows = dict(zip(images, self._kernel.rows(np.array(images)), strict=True))
        return self._kernel_rows[image]
