"""Learning from photos that were chosen for what they show, such as errors that somebody spotted.

A fit to ten wrong finds and four misses would conclude that high scores are wrong and low ones
right. So each of these photos only moves those that resemble it in what sets it apart from the
collection: whatever many photos share counts for little, and all other scores stay as they are.
"""

import numpy as np

from search_or_label.arrays import Bools, Floats, Keys
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import VERSIONS, choose_examples
from search_or_label.models.linear import SQUARED, fit_linear
from search_or_label.sampling import fold_of

_COMMON_FROM = 0.03
"""The variance from which on a direction of the basis counts for less."""
_SLACK = 0.1


def fit_to_handpicked(space: MappedPhotos, keys: Keys, positive: Bools, negative: Bools) -> Floats:
    """Return (dimensions, VERSIONS): models that are near 1 and -1 there, and near 0 elsewhere."""
    rows, _ = choose_examples(positive, negative, keys)
    stiffness = space.variances + _COMMON_FROM
    own_influence = float((space.variances / stiffness).sum())
    penalties = _SLACK * max(own_influence, 1e-6) * stiffness[:, None]
    known = fold_of(keys[rows])[:, None] != np.arange(VERSIONS)
    return fit_linear(SQUARED, space[rows], np.where(positive[rows], 1, -1), known * 1.0, penalties)
