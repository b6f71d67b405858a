"""Learning from the collection's own photos, of which any part may be judged.

The model is a kernel ridge regression on the whole collection. A policy's labels crowd around
the doubtful photos, and a fit to them alone would know nothing of the rest. So the unjudged
photos take part too, with the chances that a logistic regression on the labels gives them.
"""

from functools import partial

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import (
    CrossFit,
    choose_examples,
    into_versions,
    training_sets,
    with_unit_spread,
    witnesses,
)
from search_or_label.models.linear import LOGISTIC, SQUARED, fit_linear, sigmoid
from search_or_label.sampling import fold_of

PRIOR_LOG_ODDS = -3.5
"""Of an average photo, until labels say otherwise."""
PRIOR_SLOPE = 1.5
"""The log-odds that one standard deviation of a model's score adds, likewise."""

_CANDIDATES = ((1.2, 0.0), (30.0, 0.5))
"""Pairs of a penalty and a class balance, which held-out scores choose between. The first suits
features that show the concept clearly; the second, weak features and noisy labels."""

_UNJUDGED_WEIGHT = 0.5
_LOGISTIC_PENALTIES = {"features": 0.15, "bias": 0.25, "guide": 4.0}


def fit_to_photos(
    space: MappedPhotos,
    keys: Keys,
    positive: Bools,
    negative: Bools,
    guide: Floats | None = None,
    owners: Ints | None = None,
) -> CrossFit:
    """Fit a model to the `positive` and `negative` frames.

    `guide` has another model's score for each, and helps to guess at the unjudged ones. With
    `owners`, a yes for a clip says only that one of its keyframes shows the concept. A first fit
    then finds that one, and a second leaves the others out.
    """
    rows, _ = choose_examples(positive, negative, keys)
    targets, folds = positive[rows].astype(np.float32), fold_of(keys[rows])
    design = np.column_stack([space[rows], np.ones(len(rows), dtype=np.float32)])
    guide = np.zeros(len(space), dtype=np.float32) if guide is None else guide
    fit = partial(_fit, space, design, targets, rows, guide, (positive | negative).mean())
    fits = fit(sets := training_sets(folds))
    if owners is not None and len(rows):
        scores = guide[rows, None] + design[:, :-1] @ with_unit_spread(space, fits[..., -1])
        fits = fit(sets & (witnesses(scores, owners[rows]) | negative[rows, None]))
    return into_versions(space, fits, design[:, :-1], targets, folds)


def _fit(
    space: MappedPhotos,
    design: Floats,
    targets: Floats,
    rows: Ints,
    guide: Floats,
    share_judged: float,
    sets: Bools,
) -> Floats:
    """Return (dimensions, sets, candidates)."""
    # The coordinates are uncorrelated, so the loss on the unjudged photos is a penalty on each
    # coefficient's distance from a value, and they need not be examples.
    unjudged = _UNJUDGED_WEIGHT * len(space.reference) * (1 - share_judged)
    stiffness = unjudged * np.append(space.variances, 1)[:, None]
    pull = np.zeros((design.shape[1], sets.shape[1]))
    if unjudged:
        chances = _chances(space, design, targets, sets, rows, guide)
        pull = unjudged * np.vstack([space.project(chances), chances.mean(axis=0)])

    penalties, balances = np.tile(np.transpose(_CANDIDATES), sets.shape[1])
    sets, pull = sets.repeat(len(_CANDIDATES), axis=1), pull.repeat(len(_CANDIDATES), axis=1)
    stiffness = stiffness + np.outer(np.append(np.ones_like(space.variances), 1e-3), penalties)
    guess = (pull / stiffness).astype(np.float32)
    weights = _class_weights(targets, sets, balances)
    fits = guess + fit_linear(SQUARED, design, targets, weights, stiffness, design @ guess)
    return fits[:-1].reshape(len(fits) - 1, -1, len(_CANDIDATES))


def _chances(
    space: MappedPhotos,
    design: Floats,
    targets: Floats,
    sets: Bools,
    rows: Ints,
    guide: Floats,
) -> Floats:
    """Return (reference photos, sets): the chance of being a positive, by each training set."""
    prior = (PRIOR_LOG_ODDS + PRIOR_SLOPE * guide)[:, None]
    penalties = np.repeat(list(_LOGISTIC_PENALTIES.values()), [len(space.variances), 1, 1])
    design = np.column_stack([design, guide[rows]])
    fits = fit_linear(LOGISTIC, design, targets, sets * 1.0, penalties[:, None], prior[rows])
    reference = space.reference
    correction = space.sample @ fits[:-2] + fits[-2] + guide[reference, None] * fits[-1]
    return sigmoid(prior[reference] + correction)


def _class_weights(targets: Floats, sets: Bools, balances: Floats) -> Floats:
    """Weights with a mean of 1 in each set. At a balance of 1, both classes count equally."""
    sizes = sets.sum(axis=0)
    positives = (targets @ sets + 0.5) / (sizes + 1)
    weights = sets * np.where(
        targets[:, None] > 0, positives**-balances, (1 - positives) ** -balances
    )
    return weights * sizes / np.maximum(weights.sum(axis=0), 1)
