"""The default policy: settle each cell in the way that is expected to take the least time.

Browsing a cell whose keyword is present with chance p saves p (t_f - t_p) - (1 - p) t_n seconds
against leaving it to be typed. So cells are browsed while that is positive. What then remains of
an image is settled by tagging it, unless browsing all of it loses less than the t_s seconds that
it takes to look at the image. With the paper's timings and up to 28 keywords it always does, and
the policy becomes plain browsing.

Where concepts have parents, a likely child is asked first, since a yes settles its parents. Of the
rest the parent comes first, since a no settles all of its children (Deng et al. 2014).
"""

from collections.abc import Iterator

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, Task
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.keyword_model import KeywordModel
from search_or_label.papers.yan.policy import Policy

_MAX_ROUND = 2000
_ROUND_GROWTH = 0.1
_FIRST_ROUND = 20
_FIRST_ROUND_SHARE = 0.02
_MOST_RELEARNED = 6 * _MAX_ROUND


class Hybrid(Policy):
    """Finish the images in rounds of growing size, and learn from each round for the next.

    Attributes:
        model: The source of the chances.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.model = KeywordModel(job.features, self.cells, job.seed)
        self._ancestors = job.relations.ancestors(job.concepts)
        self._changed: set[int] = set()

    def _learn(self, answer: Answer) -> None:
        if isinstance(answer.task, BrowseTask):
            self._changed.update(answer.task.images)

    def _script(self) -> Iterator[Task | None]:
        unlearned = order = self._job.order()
        while self.cells.open.any():
            finished = self.cells.answered[unlearned].all(axis=1)
            self._train(unlearned[finished])
            unlearned = unlearned[~finished]
            free = self.cells.open.any(axis=1) & ~self._held(slice(None))
            images = order[free[order]][: self._round_size()]
            if len(images):
                yield from self._browse_likely(images)
                yield from self._finish(images)
            else:
                yield None

    def _held(self, images: Ints | slice) -> Bools:
        """Say for each image whether an outstanding task has one of its cells."""
        return ~np.all(self.cells.open[images] | self.cells.answered[images], axis=1)

    def _round_size(self) -> int:
        """Risk few images on a model that knows little; large rounds make for full pages."""
        job = self._job
        if job.timings.browsing_always_wins(job.concepts):
            return _MAX_ROUND
        first = min(_FIRST_ROUND, _FIRST_ROUND_SHARE * job.images)
        return int(min(max(1, first, _ROUND_GROWTH * self.model.examples), _MAX_ROUND))

    def _train(self, finished: Ints) -> None:
        """Learn a round at a time. Of the many that a restart brings, the last few are enough."""
        if len(finished) > _MOST_RELEARNED:
            earlier, finished = np.split(finished, [-_MOST_RELEARNED])
            self.model.remember(earlier)
        while len(finished):
            batch, finished = np.split(finished, [self._round_size()])
            self.model.learn(batch)

    def _savings(self, images: Ints) -> Floats:
        """Return (len(images), concepts) seconds saved by browsing a cell; 0 unless it is open."""
        timings, p = self._job.timings, self.model.chances(images)
        return (p * (timings.t_f - timings.t_p) - (1 - p) * timings.t_n) * self.cells.open[images]

    def _browse_likely(self, images: Ints) -> Iterator[Task]:
        """Yield the page that saves most, and think again about its images once it is answered."""
        row_of = {image: row for row, image in enumerate(images.tolist())}
        gains = np.zeros((self._job.concepts, len(images)), dtype=np.float32)
        self._changed = set(row_of)
        while True:
            rows = sorted(row_of[image] for image in self._changed if image in row_of)
            self._changed.clear()
            gains[:, rows] = self._savings(images[rows]).clip(min=0).T
            totals = gains.sum(axis=1)
            concept = int((totals * ~self._ancestors[totals > 0].any(axis=0)).argmax())
            if not gains[concept].any():
                return
            worthwhile = np.flatnonzero(gains[concept])
            ranked = worthwhile[np.argsort(-gains[concept, worthwhile], kind="stable")]
            page = ranked[: self._job.page_size]
            gains[concept, page] = 0
            yield from self._pages(concept, images[page])

    def _finish(self, images: Ints) -> Iterator[Task]:
        """Settle the unlikely cells. Images that someone is browsing wait for the next round."""
        images = images[~self._held(images)]
        # A child will be asked about only where its parent turns out to be there.
        asked = np.ones((len(images), self._job.concepts), dtype=bool)
        children = np.flatnonzero(self._ancestors.any(axis=1))
        asked[:, children] = self.cells.present[images] @ (self._ancestors[children].T * 1.0) > 0
        to_tag = -(self._savings(images) * asked).sum(axis=1) > self._job.timings.t_s
        for concept in np.argsort(self._ancestors.sum(axis=1), kind="stable").tolist():
            yield from self._pages(concept, images[~to_tag])
        for image in images[to_tag]:
            if self.cells.taggable(image):
                yield self.cells.tag_task(image)
