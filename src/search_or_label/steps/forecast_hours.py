"""Forecast the hours to label the whole collection, from the best evidence that there is."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from search_or_label.effort.complete.forecast import (
    FEWEST_PHOTOS,
    Forecast,
    forecast_from_sample,
    forecast_from_size,
    forecast_from_tags,
)
from search_or_label.models.sampling import sample
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.simulation_inputs import (
    finished_photos,
    job_for,
    most_simulated,
    read_joined_features,
    read_timings,
    read_truth,
)
from search_or_label.study import simulation_layout
from search_or_label.study.plan import read_concepts
from search_or_label.study.tables import write_csv

_MOST_PHOTOS = 1000
_PHOTOS_AS_A_TEST = 300
"""Where the whole collection is simulated, the forecast shows what a sample would have said."""

Grounded = tuple[str, int, dict[str, Forecast]]
"""The kind of evidence, how many photos it is about, and the forecast of each method."""


def run() -> None:
    catalogue, concepts = Catalogue.read(), [concept.key for concept in read_concepts()]
    basis, photos, forecasts = _from_labels(catalogue, concepts) or _from_tags(catalogue, concepts)
    rows = [{"method": method, **asdict(forecast)} for method, forecast in forecasts.items()]
    table = pd.DataFrame(rows).round(6).assign(basis=basis, photos=photos)
    write_csv(simulation_layout.FORECAST, table)


def _from_labels(catalogue: Catalogue, concepts: list[str]) -> Grounded | None:
    finished = finished_photos(catalogue, concepts)
    if any(map(catalogue.chosen_by_model, concepts)):
        # A model picks the photos that are likely to show a concept, which are no fair sample.
        finished &= catalogue.covered
    is_test = finished.all() and len(catalogue) <= most_simulated(len(concepts))
    rows = sample(finished, catalogue.keys, _PHOTOS_AS_A_TEST if is_test else _MOST_PHOTOS)
    if len(rows) < min(FEWEST_PHOTOS, len(catalogue)):
        return None
    truth = read_truth(catalogue, concepts, rows)
    if truth.all() and not finished.all():
        return None  # A list of positives, not a sample.
    job = job_for(read_joined_features(catalogue, rows), len(concepts))
    return "labels", len(rows), forecast_from_sample(job, truth, len(catalogue))


def _from_tags(catalogue: Catalogue, concepts: list[str]) -> Grounded:
    rows = sample(np.ones(len(catalogue), dtype=bool), catalogue.keys, _MOST_PHOTOS)
    tags = np.column_stack([catalogue.tagged(concept)[rows] for concept in concepts])
    if not tags.any():
        return "size", 0, forecast_from_size(len(concepts), len(catalogue), read_timings())
    job = job_for(read_joined_features(catalogue, rows), len(concepts))
    return "tags", len(rows), forecast_from_tags(job, tags, len(catalogue))
