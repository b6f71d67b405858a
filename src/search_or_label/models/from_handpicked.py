"""Learning from photos that were chosen for what they show, such as errors that somebody spotted.

A fit to ten wrong finds and four misses would conclude that high scores are wrong and low ones
right. So each of these photos only moves those that resemble it in what sets it apart from the
collection: whatever many photos share counts for little, and all other scores stay as they are.
"""

import numpy as np

from search_or_label.arrays import Bools, Floats, Keys
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import VERSIONS, choose_examples
from search_or_label.models.fitted import FITTED
from search_or_label.models.linear import SQUARED, fit_linear
from search_or_label.ranking import highest
from search_or_label.sampling import fold_of

_COMMON_FROM = 0.03
"""The variance from which on a direction of the basis counts for less."""
_SLACK = 0.1
"""How far a lone handpicked photo may fall short of its target, as a share."""
_HELD = 60


def fit_to_handpicked(
    space: MappedPhotos, keys: Keys, positive: Bools, negative: Bools, ranking: Floats | None
) -> Floats:
    """Return (dimensions, VERSIONS): models that are near 1 and -1 there, and near 0 elsewhere.

    A wrong find resembles the right ones too. So the best photos of the `ranking` so far are held
    at 0, and only what sets it apart from those counts against a photo.
    """
    rows, _ = choose_examples(positive, negative, keys)
    targets = np.where(positive[rows], 1.0, -1.0)
    weights = (fold_of(keys[rows])[:, None] != np.arange(VERSIONS)) * 1.0
    if ranking is not None:
        held = np.setdiff1d(highest(ranking, _HELD), rows)
        # Each version holds them as firmly as it knows of wrong finds, so no label sways its own.
        firmness = FITTED.handpicking.hold * (targets < 0) @ weights / _HELD
        rows, targets = np.append(rows, held), np.append(targets, np.zeros(len(held)))
        weights = np.vstack([weights, np.tile(firmness, (len(held), 1))])
    stiffness = space.variances + _COMMON_FROM
    own_influence = float((space.variances / stiffness).sum())
    penalties = _SLACK * max(own_influence, 1e-6) * stiffness[:, None]
    return fit_linear(SQUARED, space[rows], targets, weights, penalties)
