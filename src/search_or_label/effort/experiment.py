"""The paper's experiment: each method against complete labels, and its parameters varied."""

from dataclasses import replace

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.effort.baselines import Browsing
from search_or_label.effort.job import Job
from search_or_label.effort.methods import METHODS
from search_or_label.effort.simulation import ActionLog, simulate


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
        job, methods = (
            replace(job, paper=replace(job.paper, **{parameter: value})),
            ["hybrid_paper"],
        )
    return {method: run_method(method, job, truth).hours(job.timings) for method in methods}
