"""Learning from the user's own fully labelled concepts, without ever using a concept's own gain."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.papers.kennedy.regression import (
    FEWEST_CONCEPTS,
    fold_count,
    leave_one_out,
    predict_svr,
)

# With this many labelled concepts, each thing is half learned from them and half kept as forecast.
_HALF_LEVEL = 4
_HALF_DIFFERENCES = 20
_HALF_WIDTH = 10


@dataclass(frozen=True)
class Corrected:
    """Forecasts of the gain, after learning from the labelled concepts."""

    intervals: Floats
    """(n, 3) The gain, and the low and high ends of its 80% interval. NaN where unknown."""
    trained_on: Ints
    """(n,) How many labelled concepts went into each row."""


def correct(forecasts: Floats, predictors: Floats, actual: Floats) -> Corrected:
    """Improve forecasts of the gain with the SVR, or make them where there are none.

    Args:
        forecasts: (n, 3) Gain, low and high; NaN for a concept with no evidence of its own.
        predictors: (n, p) What the SVR regresses on. They must not depend on labels.
        actual: (n,) The true gain, or NaN for a concept that is not fully labelled.
    """
    intervals, counts = forecasts.copy(), np.zeros(len(actual), dtype=np.int64)
    has_forecast, known = ~np.isnan(forecasts[:, 0]), ~np.isnan(actual)
    reach, widths = forecasts[:, 1:] - forecasts[:, :1], forecasts[:, 2] - forecasts[:, 1]
    for test, train in _splits(has_forecast, known & has_forecast):
        # In units of each interval's width, so that a miss on a doubtful concept counts for less.
        errors = (actual - forecasts[:, 0])[train] / widths[train]
        shift = _cautious_svr(predictors[train], errors, predictors[test])
        residuals = errors - leave_one_out(_cautious_svr, predictors[train], errors)
        needed = _margin(residuals * widths[train] / np.where(residuals < 0, *reach[train].T))
        widening = needed ** (len(errors) / (len(errors) + _HALF_WIDTH))
        intervals[test, 0] += shift * widths[test]
        intervals[test, 1:] = intervals[test, :1] + widening * reach[test]
        counts[test] = len(errors)
    for test, train in _splits(~has_forecast, known):
        gains = predict_svr(predictors[train], actual[train], predictors[test])
        residuals = actual[train] - leave_one_out(predict_svr, predictors[train], actual[train])
        intervals[test] = gains[:, None] + _margin(residuals) * np.array([0, -1, 1])
        counts[test] = train.sum()
    return Corrected(np.clip(intervals, -1, 1), counts)


def _splits(test: Bools, train: Bools) -> Iterator[tuple[Bools, Bools]]:
    """Pair the concepts to predict with those to learn from, so that none is in both."""
    count = int(train.sum())
    if count < FEWEST_CONCEPTS:
        return
    groups = fold_count(count)
    group_of = np.where(train, np.cumsum(train) % groups, -1)
    for group in range(-1, groups):
        if (rows := test & (group_of == group)).any():
            yield rows, train & (group_of != group)


def _cautious_svr(predictors: Floats, errors: Floats, others: Floats) -> Floats:
    """An SVR that is drawn towards zero.

    A few concepts show whether the forecasts run high or low, but not for which concepts.
    """
    count, level = len(errors), errors.mean()
    differences = predict_svr(predictors, errors, others) - level
    return count * (level / (count + _HALF_LEVEL) + differences / (count + _HALF_DIFFERENCES))


def _margin(errors: Floats) -> float:
    """The size that a new error stays within 80% of the time, as in conformal prediction."""
    place = min(math.ceil(0.8 * (len(errors) + 1)), len(errors))
    return float(np.sort(np.abs(errors))[place - 1])
