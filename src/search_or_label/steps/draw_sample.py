"""Gather the features and labels that all the simulations share."""

import logging

import numpy as np

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.models.sampling import sample
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.simulation_inputs import (
    finished_photos,
    most_simulated,
    read_joined_features,
    read_truth,
)
from search_or_label.study import simulation_layout
from search_or_label.study.plan import read_concepts


def run(*concepts: str) -> None:
    catalogue = Catalogue.read()
    finished = finished_photos(catalogue, concepts)
    if not finished.any():
        raise StudyError("None of the photos that `labels_complete` is about could be read.")
    rows = np.sort(sample(finished, catalogue.keys, most_simulated(len(concepts))))
    if len(rows) < finished.sum():
        logging.warning(
            "The simulations run on a random sample of %s of the %s labelled photos, and their "
            "hours are for that sample. %s is for the whole collection.",
            f"{len(rows):,}",
            f"{finished.sum():,}",
            simulation_layout.FORECAST,
        )
    names = {concept.key: concept.name for concept in read_concepts()}
    hdf5.write_arrays(
        simulation_layout.SAMPLE,
        {
            "images": catalogue.images[rows],
            "concepts": [names[concept] for concept in concepts],
            "features": read_joined_features(catalogue, rows),
            "truth": read_truth(catalogue, concepts, rows),
            "labelled_photos": np.array(finished.sum()),
        },
    )
