"""The two simple methods: fill the matrix row by row, or column by column."""

from collections.abc import Iterator, Sequence

from search_or_label.effort.job import Job
from search_or_label.effort.policy import ScriptedPolicy, Task


class Tagging(ScriptedPolicy):
    """Tag every image."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.images, job.concepts)
        self._job = job

    def _script(self) -> Iterator[Task]:
        for image in self._job.order():
            if self.cells.taggable(image):
                yield self.cells.tag_task(image)


class Browsing(ScriptedPolicy):
    """Browse every image for one concept after another, as listed in `concepts` if given."""

    def __init__(self, job: Job, concepts: Sequence[int] | None = None) -> None:
        super().__init__(job.images, job.concepts)
        self._job = job
        self._concepts = range(job.concepts) if concepts is None else concepts

    def _script(self) -> Iterator[Task]:
        order = self._job.order()
        for concept in self._concepts:
            yield from self._pages(concept, order, self._job.page_size)
