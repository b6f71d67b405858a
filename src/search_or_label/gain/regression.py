"""Support vector regression of the gain on the predictors."""

from collections.abc import Callable

import numpy as np
import sklearn
from sklearn.svm import SVR

from search_or_label.arrays import Floats

FEWEST_CONCEPTS = 5
"""The labelled concepts that the regression needs, with one left out of each of two loops."""

MOST_LEFT_OUT_SINGLY = 30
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
    predictors, others = predictors[:, known], others[:, known]
    if not known.any() or np.ptp(gains) == 0:
        return predict_mean(predictors, gains, others)
    mean, spread = np.nanmean(predictors, axis=0), np.nanstd(predictors, axis=0)
    spread[spread < 1e-12] = np.inf
    # After centring, a zero is the training mean, which is what a missing value is given.
    train, test = (np.nan_to_num((rows - mean) / spread) for rows in (predictors, others))
    # Selection fits thousands of tiny models, and checking the arguments would take most of it.
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        svr = SVR(C=1, epsilon=0.1, gamma="auto").fit(train, (gains - gains.mean()) / gains.std())
        return svr.predict(test) * gains.std() + gains.mean()


def leave_one_out(regressor: Regressor, predictors: Floats, gains: Floats) -> Floats:
    """Predict each concept's gain with a regressor that has not seen it."""
    groups = len(gains) if len(gains) <= MOST_LEFT_OUT_SINGLY else 10
    predicted = np.empty(len(gains))
    for group in range(groups):
        out = np.arange(len(gains)) % groups == group
        predicted[out] = regressor(predictors[~out], gains[~out], predictors[out])
    return predicted
