"""Reading a study as the labelling job that simulations and forecasts take."""

from collections.abc import Sequence

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import PRESENT, Bools, Floats, Ints
from search_or_label.effort.complete.job import Job, join_features
from search_or_label.effort.timing import Timings
from search_or_label.files import read_json
from search_or_label.steps.inputs import Catalogue
from search_or_label.study import layout, simulation_layout
from search_or_label.study.config.effort import AlgorithmSettings
from search_or_label.study.plan import read_setting
from search_or_label.study.votes import HumanLabels

_MOST_CELLS = 5_000_000
"""Browsing logs an action for every photo and concept, so very many concepts mean fewer photos."""


def most_simulated(concepts: int) -> int:
    """Return the size above which a collection is simulated on a sample."""
    return min(read_setting("simulation").max_photos, _MOST_CELLS // concepts)


def finished_photos(catalogue: Catalogue, concepts: Sequence[str]) -> Bools:
    """Mark the photos that a person has looked at for all of these concepts."""
    finished = np.ones(len(catalogue), dtype=bool)
    for concept in concepts:
        labels = HumanLabels.from_json(read_json(layout.concept_labels(concept)))
        finished &= labels.settle(catalogue.finder, catalogue.covered).answered
    return finished


def read_truth(catalogue: Catalogue, concepts: Sequence[str], rows: Ints) -> Bools:
    """Return (len(rows), concepts). Where a person was unsure, there is nothing to be found."""
    return np.column_stack([catalogue.labels(concept)[rows] == PRESENT for concept in concepts])


def read_joined_features(catalogue: Catalogue, rows: Ints) -> Floats:
    return join_features([catalogue.features(space.name)[rows] for space in read_setting("spaces")])


def read_timings() -> Timings:
    return Timings(**read_setting("timings").model_dump())


def job_for(features: Floats, concepts: int) -> Job:
    paper = AlgorithmSettings(**read_setting("simulation").hybrid_paper.model_dump())
    return Job(features, concepts, read_timings(), read_setting("seed"), paper=paper)


def read_sample() -> tuple[Job, Bools]:
    """Return the job that is simulated, and the labels that its annotator answers from."""
    sample = hdf5.read_arrays(simulation_layout.SAMPLE, "features", "truth")
    return job_for(sample["features"], sample["truth"].shape[1]), sample["truth"]
