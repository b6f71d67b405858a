"""Training ahead of time, side by side, what the model would otherwise train when it is needed.

These steps only fill the cache. What the page or an export has trained is not trained again.
"""

import logging

from search_or_label.layout import Layout
from search_or_label.study.snapshot import Snapshot


def fit_basis(layout: Layout, space: str) -> None:
    """Do the part of the learner's work that is the same for every concept and label."""
    (found,) = Snapshot.planned(layout, space).collection.spaces
    logging.info("Placed %d frames in the basis.", len(found.mapped))
    if basis := found.region_basis:
        logging.info("Whitened the regions by those of %d frames.", len(basis.sampled))


def train_free_models(layout: Layout, concept: str, space: str) -> None:
    """Train one concept's models of web images, examples and rough tags in one space."""
    snapshot = Snapshot.planned(layout, space)
    snapshot.model.train_free(snapshot.collection.numbers[concept], *snapshot.model.spaces)


def train_models(layout: Layout, concept: str, space: str) -> None:
    """Train one concept's models of its labels in one space."""
    snapshot = Snapshot.planned(layout, space)
    snapshot.model.train(snapshot.collection.numbers[concept], *snapshot.model.spaces)
