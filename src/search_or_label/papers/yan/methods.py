"""The ways to have a person settle every label, and the paper's experiment with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.asking.tasks import Task
from search_or_label.papers.yan.hybrid import Hybrid
from search_or_label.papers.yan.hybrid_paper import PaperHybrid
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.policy import Policy
from search_or_label.papers.yan.simulation import ActionLog, simulate


class Tagging(Policy):
    """Tag every image."""

    def _script(self) -> Iterator[Task]:
        for image in self._job.order():
            if self.cells.taggable(image):
                yield self.cells.tag_task(image)


class Browsing(Policy):
    """Browse every image for one concept after another, as listed in `concepts` if given."""

    def __init__(self, job: Job, concepts: Sequence[int] | None = None) -> None:
        super().__init__(job)
        self._concepts = range(job.concepts) if concepts is None else concepts

    def _script(self) -> Iterator[Task]:
        order = self._job.order()
        for concept in self._concepts:
            yield from self._pages(concept, order)


METHODS: dict[str, Callable[[Job], Policy]] = {
    "tag": Tagging,
    "browse": Browsing,
    "hybrid_paper": PaperHybrid,
    "hybrid": Hybrid,
}


def run_method(method: str, job: Job, truth: Bools) -> ActionLog:
    """Simulate one of `METHODS` against the (images, concepts) matrix of true labels.

    As in the paper, `browse` is told which concepts are the most common and takes them first.
    That flatters its micro recall along the way, and cannot change its hours.
    """
    if method != "browse":
        return simulate(METHODS[method](job), truth)
    common_first = np.argsort(-truth.sum(axis=0), kind="stable").tolist()
    # Pages cost nothing in the time model, and one for each concept is quicker to simulate.
    return simulate(Browsing(replace(job, page_size=job.images), common_first), truth)


def varied_hours(job: Job, truth: Bools, parameter: str, factor: float) -> dict[str, float]:
    """Return the hours of the methods that a parameter affects, with it multiplied by `factor`."""
    methods = list(METHODS)
    if hasattr(job.timings, parameter):
        value = factor * getattr(job.timings, parameter)
        job = replace(job, timings=replace(job.timings, **{parameter: value}))
    else:
        value = factor * getattr(job.paper, parameter)
        if parameter == "batch_size":
            value = max(round(value), 1)
        job = replace(job, paper=job.paper.model_copy(update={parameter: value}))
        methods = ["hybrid_paper"]
    return {method: run_method(method, job, truth).hours(job.timings) for method in methods}
