"""A study as the labelling job that simulations and forecasts take."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import PRESENT, Bools, Floats, Ints
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.papers.yan.forecast import (
    FEWEST_PHOTOS,
    Forecast,
    forecast_from_sample,
    forecast_from_size,
    forecast_from_tags,
)
from search_or_label.papers.yan.job import Job, join_features
from search_or_label.papers.yan.simulation import as_perceived, error_chances
from search_or_label.project.catalogue import Catalogue
from search_or_label.sampling import sample
from search_or_label.settings.relations import Relations
from search_or_label.workflow.plan import read_concepts, read_setting, read_timings, space_names

_MOST_CELLS = 5_000_000
"""Browsing logs an action for every photo and concept, so very many concepts mean fewer photos."""
_MOST_PHOTOS = 1000
_PHOTOS_AS_A_TEST = 300
"""Where the whole collection is simulated, the forecast shows what a sample would have said."""
Grounded = tuple[str, int, dict[str, Forecast]]
"""The kind of evidence, how many photos it is about, and the forecast of each method."""


def most_simulated(layout: Layout, concepts: int) -> int:
    """Return the size above which a collection is simulated on a sample."""
    return min(read_setting(layout, "simulation").max_photos, _MOST_CELLS // concepts)


def finished_photos(catalogue: Catalogue, concepts: Sequence[str]) -> Bools:
    """Mark the photos that a person has looked at for all of these concepts."""
    return reduce(np.logical_and, (catalogue.settled(concept).answered for concept in concepts))


def read_truth(catalogue: Catalogue, concepts: Sequence[str], rows: Ints) -> Bools:
    """Return (len(rows), concepts). Where a person was unsure, there is nothing to be found."""
    return np.column_stack([catalogue.labels(concept)[rows] == PRESENT for concept in concepts])


def read_joined_features(catalogue: Catalogue, rows: Ints) -> Floats:
    return join_features([catalogue.features(name)[rows] for name in space_names(catalogue.layout)])


def job_for(layout: Layout, features: Floats, concepts: int) -> Job:
    paper = read_setting(layout, "simulation").hybrid_paper
    return Job(features, concepts, read_timings(layout), read_setting(layout, "seed"), paper=paper)


def read_sample(layout: Layout) -> tuple[Job, Bools, Bools]:
    """Return the job that is simulated, the labels that its annotator gives, and the true ones."""
    sample = hdf5.read_arrays(layout.simulated_sample, "features", "truth", "concepts")
    features, truth = sample["features"], sample["truth"]
    numbers = {concept.name: n for n, concept in enumerate(read_concepts(layout))}
    relations = Relations(**read_json(layout.relations))
    job = job_for(layout, features, truth.shape[1])
    job.relations = relations.among([numbers[name] for name in sample["concepts"]])
    chances = error_chances(truth, features, read_setting(layout, "simulation").errors)
    return job, as_perceived(truth, chances, job.seed), truth


def forecast_by_labels(catalogue: Catalogue, concepts: list[str]) -> Grounded | None:
    finished = finished_photos(catalogue, concepts)
    if any(map(catalogue.chosen_by_model, concepts)):
        # A model picks the photos that are likely to show a concept, which are no fair sample.
        finished &= catalogue.covered
    is_test = finished.all() and len(catalogue) <= most_simulated(catalogue.layout, len(concepts))
    rows = sample(finished, catalogue.keys, _PHOTOS_AS_A_TEST if is_test else _MOST_PHOTOS)
    if len(rows) < min(FEWEST_PHOTOS, len(catalogue)):
        return None
    truth = read_truth(catalogue, concepts, rows)
    if truth.all() and not finished.all():
        return None  # A list of positives, not a sample.
    job = job_for(catalogue.layout, read_joined_features(catalogue, rows), len(concepts))
    return "labels", len(rows), forecast_from_sample(job, truth, len(catalogue))


def forecast_by_tags(catalogue: Catalogue, concepts: list[str]) -> Grounded:
    rows = sample(np.ones(len(catalogue), dtype=bool), catalogue.keys, _MOST_PHOTOS)
    tags = np.column_stack([catalogue.tagged(concept)[rows] for concept in concepts])
    if not tags.any():
        return (
            "size",
            0,
            forecast_from_size(len(concepts), len(catalogue), read_timings(catalogue.layout)),
        )
    job = job_for(catalogue.layout, read_joined_features(catalogue, rows), len(concepts))
    return "tags", len(rows), forecast_from_tags(job, tags, len(catalogue))
