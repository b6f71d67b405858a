"""Support vector regression of the gain on the predictors."""

from collections.abc import Callable

import numpy as np
from sklearn import config_context
from sklearn.svm import SVR

from search_or_label.arrays import Floats
from search_or_label.models.kernel import rbf_kernel

FEWEST_CONCEPTS = 5
"""The labelled concepts that the regression needs, with one left out of each of two loops."""

_MOST_LEFT_OUT_SINGLY = 30
"""Above this many concepts, leave-one-out gives way to ten folds."""


Regressor = Callable[[Floats, Floats, Floats], Floats]
"""Learns from predictors (n, p) and gains (n,), and predicts the gains for others (m, p)."""


def predict_mean(predictors: Floats, gains: Floats, others: Floats) -> Floats:
    """The baseline that a regression has to beat."""
    return np.full(len(others), gains.mean())


def predict_svr(predictors: Floats, gains: Floats, others: Floats) -> Floats:
    """An RBF SVR. Missing values, scales and the target's scale come from the training rows alone.

    The gain is standardised because the usual epsilon, 0.1, is larger than a typical gain.
    """
    known = ~np.isnan(predictors).all(axis=0)
    centre, scale = gains.mean(), gains.std()
    if not known.any() or scale < 1e-12:
        return predict_mean(predictors, gains, others)
    train, test = _standardised(predictors[:, known], others[:, known])
    return _svr(train, (gains - centre) / scale, test) * scale + centre


def _standardised(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Scale both by the training rows. A missing value becomes zero, which is their mean."""
    rows = np.concatenate([train, test], dtype=np.float64)
    given, trained = ~np.isnan(rows), slice(len(train))
    counts = given[trained].sum(axis=0)
    centred = np.where(given, rows - np.nansum(train, axis=0) / counts, 0)
    spread = np.sqrt(np.square(centred[trained]).sum(axis=0) / counts)
    scaled = np.ascontiguousarray(centred / np.where(spread > 1e-12, spread, np.inf))
    return scaled[trained], scaled[len(train) :]


def _svr(train: Floats, targets: Floats, test: Floats) -> Floats:
    # Nested selection makes tens of thousands of tiny fits, whose checks cost more than they do.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svr = SVR(gamma="auto").fit(train, targets)
    kernel = rbf_kernel(test, svr.support_vectors_, 1 / train.shape[1])
    return kernel @ svr.dual_coef_[0] + svr.intercept_[0]


def fold_count(concepts: int) -> int:
    return concepts if concepts <= _MOST_LEFT_OUT_SINGLY else 10


def leave_one_out(regressor: Regressor, predictors: Floats, gains: Floats) -> Floats:
    """Predict each concept's gain with a regressor that has not seen it."""
    groups = fold_count(len(gains))
    predicted = np.empty(len(gains))
    for group in range(groups):
        out = np.arange(len(gains)) % groups == group
        predicted[out] = regressor(predictors[~out], gains[~out], predictors[out])
    return predicted
