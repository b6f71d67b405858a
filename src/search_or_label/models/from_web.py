"""Learning from a search's results, which look unlike the collection and can be wrong."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Floats, Keys
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import MOST_PER_CLASS, VERSIONS, WHOLE, with_unit_spread
from search_or_label.models.evidence import Scores, WebImages
from search_or_label.models.linear import SQUARED, fit_linear
from search_or_label.ranking import average_precision
from search_or_label.sampling import fold_of

_PENALTY = 0.05
"""Heavy, since what tells web images apart in detail does not carry over to the collection."""
_MOST_NEGATIVES = 1000
"""Of the background images, and again of the photos."""
_PHOTOS_WEIGHT = 0.3
_STANDS_OUT = 2.0
"""The standard deviations above the mean from which a photo counts as a likely positive."""
_ADAPTATION_PENALTY = 1e-3
_LONGEST_ADAPTATION = 2.0


def fit_to_web(
    space: MappedPhotos, keys: Keys, web: WebImages, background: WebImages | None
) -> tuple[Floats, Scores]:
    """Set the results against the background, and against a sample of the collection.

    Returns the coefficients (dimensions,), and the model's cross-validation as `Learner.train_free`
    describes it.
    """
    groups = [(space.basis(web.features[:MOST_PER_CLASS]), web.keys[:MOST_PER_CLASS])]
    if background is not None:
        chosen = np.argsort(background.keys)[:_MOST_NEGATIVES]
        groups.append((space.basis(background.features[chosen]), background.keys[chosen]))
    groups.append((space.sample[:_MOST_NEGATIVES], keys[space.reference[:_MOST_NEGATIVES]]))
    coordinates, example_keys = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    sizes = np.array([len(part) for part, _ in groups])
    group, folds = np.repeat(np.arange(len(groups)), sizes), fold_of(example_keys)
    targets = (group == 0).astype(np.float32)

    group_weights = np.array([1, 1, _PHOTOS_WEIGHT])[: len(groups)] / sizes
    weights = (folds[:, None] != np.arange(VERSIONS)) * group_weights[group, None]
    design = np.column_stack([coordinates, np.ones_like(targets)])
    penalties = np.append(np.full_like(space.variances, _PENALTY), 1e-6)[:, None]
    fits = with_unit_spread(space, fit_linear(SQUARED, design, targets, weights, penalties)[:-1])
    held_out = (coordinates @ fits)[np.arange(len(folds)), folds]

    # As many negatives as results, so that the cross-validation has chance at 0.5 for all concepts.
    balanced = np.concatenate([np.flatnonzero(group == g)[: sizes[:2].min()] for g in (0, 1)])
    checks = {"web_held_out": held_out[balanced], "web_is_result": targets[balanced]}
    return _adapted(space, fits[:, [WHOLE]])[:, 0], checks


def _adapted(space: MappedPhotos, fit: Floats) -> Floats:
    """Move a model (dimensions, 1) towards the collection's photos that stand out under it.

    Those show how the concept looks here, provided that they are more than the tail of a bell
    curve. So the step grows with the skewness of the scores.
    """
    scores = space.sample @ fit
    standing_out = np.maximum(scores - _STANDS_OUT, 0)
    relearned = space.project(standing_out) / (space.variances[:, None] + _ADAPTATION_PENALTY)
    step = np.clip(np.mean(scores**3), 0, _LONGEST_ADAPTATION)
    return with_unit_spread(space, fit + step * with_unit_spread(space, relearned))


def search_shares(spaces: Sequence[Scores]) -> Floats:
    """Return each space's share in the search model, from its cross-validation.

    Even a weak space recognises web images by their style, so regression would overrate it.
    Instead, spaces count equally unless another is far ahead, in how high it lifts the results
    above the collection or in how few errors it makes.
    """
    checks = [(space["web_is_result"] == 1, space["web_held_out"]) for space in spaces]
    lifts = np.array([max(scores[is_result].mean(), 0.1) for is_result, scores in checks])
    errors = np.array([1.005 - average_precision(*check) for check in checks])
    by_lift = np.minimum(1.5 * lifts / lifts.max(), 1) ** 4
    by_errors = np.minimum(3 * errors.min() / errors, 1)
    return by_lift * by_errors / (by_lift @ by_errors)
