"""Fitting a model so that no example sways its own score, not even through a tuned weight.

Every fit has `VERSIONS` versions. Version f < `FOLDS` knows nothing of fold f, and scores the
examples in it. Version `WHOLE` knows every example, and scores all other photos. Whatever a
version tunes, it tunes on scores from models that leave out one further fold.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.features.regions import first_highest
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.blending import shares
from search_or_label.sampling import FOLDS, fold_of, sample

WHOLE = FOLDS
VERSIONS = FOLDS + 1

MOST_PER_CLASS = 10_000
"""The most positives, and the most negatives, that a model is trained on."""

_LEFT_OUT = [
    (first, second)
    for first, second in combinations_with_replacement(range(VERSIONS), 2)
    if first != second or first == WHOLE
]


def _set_without(first: int, second: int) -> int:
    return _LEFT_OUT.index((min(first, second), WHOLE if first == second else max(first, second)))


VERSION_SETS = np.array([_set_without(version, WHOLE) for version in range(VERSIONS)])
"""(VERSIONS,) The one of `training_sets` that each version learns from."""
HELD_OUT_SETS = np.array(
    [[_set_without(v, fold) for fold in range(FOLDS)] for v in range(VERSIONS)]
)
"""(VERSIONS, FOLDS) The one whose scores of a fold a version may tune on."""


@dataclass(frozen=True)
class CrossFit:
    """A model's versions. Each gives the collection scores of mean 0 and spread 1."""

    coefficients: Floats
    """(dimensions, VERSIONS)"""
    held_out: Floats
    """(examples, VERSIONS) What each version may tune on: scores that never saw the example."""


def choose_examples(
    positive: Bools, negative: Bools, keys: Keys, most: int = MOST_PER_CLASS
) -> tuple[Ints, Floats]:
    """Return the rows to train on, in the order of their keys, and how many each stands for.

    The cap applies within each fold, so that one fold's labels never choose another's examples.
    """
    judged = np.flatnonzero(positive | negative)
    positive, keys = positive[judged], keys[judged]
    folds, stands_for = fold_of(keys), np.zeros(len(keys), dtype=np.float32)
    for fold in range(FOLDS):
        for members in (positive & (folds == fold), ~positive & (folds == fold)):
            rows = sample(members, keys, most // FOLDS)
            stands_for[rows] = members.sum() / max(len(rows), 1)
    rows = sample(stands_for > 0, keys, len(keys))
    return judged[rows], stands_for[rows]


def training_sets(folds: Ints) -> Bools:
    """Return (examples, sets): every training set that the versions need."""
    return np.column_stack([(folds != first) & (folds != second) for first, second in _LEFT_OUT])


def into_versions(
    space: MappedPhotos, fits: Floats, coordinates: Floats, targets: Floats, folds: Ints
) -> CrossFit:
    """Average several candidate models within each version, by how well they do when held out.

    Args:
        space: Gives scores their scale.
        fits: (dimensions, sets, candidates) The coefficients for each of `training_sets`.
        coordinates: (n, dimensions) The examples.
        targets: (n,) 1 for a positive and 0 for a negative.
        folds: (n,) The fold of each example.
    """
    flat = with_unit_spread(space, fits.reshape(len(fits), -1))
    scores = (coordinates @ flat).reshape(len(targets), *fits.shape[1:])
    fits = flat.reshape(fits.shape)

    coefficients, held_out = [], []
    for version in range(VERSIONS):
        candidates = scores[np.arange(len(targets)), HELD_OUT_SETS[version, folds]]
        known = folds != version
        mix = shares(candidates[known], targets[known]).astype(np.float32)
        coefficients.append(fits[:, VERSION_SETS[version]] @ mix)
        held_out.append(candidates @ mix)
    return CrossFit(
        with_unit_spread(space, np.column_stack(coefficients)), np.column_stack(held_out)
    )


def witnesses(scores: Floats, photos: Ints) -> Bools:
    """For each column of `scores` (n, k), mark the one row of each photo that scores highest."""
    order = np.argsort(photos, kind="stable")
    starts = np.unique(photos[order], return_index=True)[1]
    is_witness = np.zeros(scores.shape, dtype=bool)
    np.put_along_axis(is_witness, order[first_highest(scores[order], starts)], True, axis=0)
    return is_witness


def with_unit_spread(space: MappedPhotos, coefficients: Floats) -> Floats:
    """Rescale linear models (dimensions, k). One that ranks nothing becomes zero."""
    spreads = space.spreads(coefficients)
    return coefficients / np.where(spreads > 1e-6, spreads, np.inf)
