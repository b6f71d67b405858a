"""A study as the labelling job that simulations and forecasts take."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import PRESENT, Bools, Floats, Ints
from search_or_label.labels.timing import Timings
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
from search_or_label.sampling import sample
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from search_or_label.study.outline import Outline
from search_or_label.study.snapshot import Snapshot, timings_for

_MOST_CELLS = 5_000_000
"""Browsing logs an action for every photo and concept, so very many concepts mean fewer photos."""
_MOST_PHOTOS = 1000
_PHOTOS_AS_A_TEST = 300
"""Where the whole collection is simulated, the forecast shows what a sample would have said."""
Grounded = tuple[str, int, dict[str, Forecast]]
"""The kind of evidence, how many photos it is about, and the forecast of each method."""


def most_simulated(config: StudyConfig, concepts: int) -> int:
    """Return the size above which a collection is simulated on a sample."""
    return min(config.simulation.max_photos, _MOST_CELLS // concepts)


def finished_photos(snapshot: Snapshot, concepts: Sequence[int]) -> Bools:
    """Mark the photos that a person has looked at for all of these concepts."""
    return reduce(np.logical_and, (snapshot.labels[concept].answered for concept in concepts))


def read_truth(snapshot: Snapshot, concepts: Sequence[int], rows: Ints) -> Bools:
    """Return (len(rows), concepts). Where a person was unsure, there is nothing to be found."""
    return np.column_stack(
        [snapshot.labels[concept].states[rows] == PRESENT for concept in concepts]
    )


def read_joined_features(snapshot: Snapshot, photos: Ints) -> Floats:
    frames = snapshot.library.frames.first[photos]
    return join_features([space.features[frames] for space in snapshot.collection.spaces])


def job_for(config: StudyConfig, features: Floats, concepts: int) -> Job:
    timings = Timings(**dict(config.timings))
    return Job(features, concepts, timings, config.seed, paper=config.simulation.hybrid_paper)


def read_sample(layout: Layout) -> tuple[Job, Bools, Bools]:
    """Return the job that is simulated, the labels that its annotator gives, and the true ones."""
    sample = hdf5.read_arrays(layout.simulated_sample, "features", "truth", "concepts")
    features, truth = sample["features"], sample["truth"]
    outline = Outline.read(layout)
    numbers = {concept.name: n for n, concept in enumerate(outline.concepts)}
    relations = Relations.of(outline.config, outline.concepts)
    job = job_for(outline.config, features, truth.shape[1])
    job.relations = relations.among([numbers[name] for name in sample["concepts"]])
    chances = error_chances(truth, features, outline.config.simulation.errors)
    return job, as_perceived(truth, chances, job.seed), truth


def forecast_by_labels(snapshot: Snapshot) -> Grounded | None:
    concepts, finished = range(len(snapshot.concepts)), snapshot.labels.finished
    if any(labels.has_ranked_photos and not labels.answered.all() for labels in snapshot.labels):
        # A model picks the photos that are likely to show a concept, which are no fair sample.
        finished = finished & snapshot.collection.placer.covered
    is_small = len(snapshot.library) <= most_simulated(snapshot.config, len(concepts))
    is_test = is_small and finished.all()
    rows = sample(finished, snapshot.library.keys, _PHOTOS_AS_A_TEST if is_test else _MOST_PHOTOS)
    if len(rows) < min(FEWEST_PHOTOS, len(snapshot.library)):
        return None
    truth = read_truth(snapshot, concepts, rows)
    if truth.all() and not finished.all():
        return None  # A list of positives, not a sample.
    job = job_for(snapshot.config, read_joined_features(snapshot, rows), len(concepts))
    return "labels", len(rows), forecast_from_sample(job, truth, len(snapshot.library))


def forecast_by_tags(snapshot: Snapshot) -> Grounded:
    concepts = range(len(snapshot.concepts))
    rows = sample(np.ones(len(snapshot.library), dtype=bool), snapshot.library.keys, _MOST_PHOTOS)
    tags = np.column_stack([snapshot.collection.rough_tags(concept)[rows] for concept in concepts])
    if not tags.any():
        timings = timings_for(snapshot.config, snapshot.record)
        return "size", 0, forecast_from_size(len(concepts), len(snapshot.library), timings)
    job = job_for(snapshot.config, read_joined_features(snapshot, rows), len(concepts))
    return "tags", len(rows), forecast_from_tags(job, tags, len(snapshot.library))
