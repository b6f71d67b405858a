"""Learning from the user's own fully labelled concepts, without ever using a concept's own gain."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.papers.kennedy.regression import (
    FEWEST_CONCEPTS,
    MOST_LEFT_OUT_SINGLY,
    leave_one_out,
    predict_svr,
)

# With this many labelled concepts, each thing is half learned from them and half kept as forecast.
_HALF_LEVEL = 4
_HALF_DIFFERENCES = 20
_HALF_WIDTH = 10


@dataclass(frozen=True)
class Corrected:
    intervals: Floats
    """(n, 3) The gain, and the low and high ends of its 80% interval. NaN where unknown."""
    teachers: Ints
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
    for pupils, teachers in _splits(has_forecast, known & has_forecast):
        # In units of each interval's width, so that a miss on a doubtful concept counts for less.
        errors = (actual - forecasts[:, 0])[teachers] / widths[teachers]
        shift = _cautious_svr(predictors[teachers], errors, predictors[pupils])
        left = errors - leave_one_out(_cautious_svr, predictors[teachers], errors)
        needed = _margin(left * widths[teachers] / np.where(left < 0, *reach[teachers].T))
        widening = needed ** (len(errors) / (len(errors) + _HALF_WIDTH))
        intervals[pupils, 0] += shift * widths[pupils]
        intervals[pupils, 1:] = intervals[pupils, :1] + widening * reach[pupils]
        counts[pupils] = len(errors)
    for pupils, teachers in _splits(~has_forecast, known):
        gains = predict_svr(predictors[teachers], actual[teachers], predictors[pupils])
        left = actual[teachers] - leave_one_out(predict_svr, predictors[teachers], actual[teachers])
        intervals[pupils] = gains[:, None] + _margin(left) * np.array([0, -1, 1])
        counts[pupils] = teachers.sum()
    return Corrected(np.clip(intervals, -1, 1), counts)


def _splits(pupils: Bools, teachers: Bools) -> Iterator[tuple[Bools, Bools]]:
    """Pair the concepts to predict with those to learn from, so that none teaches itself."""
    count = int(teachers.sum())
    if count < FEWEST_CONCEPTS:
        return
    groups = count if count <= MOST_LEFT_OUT_SINGLY else 10
    group_of = np.where(teachers, np.cumsum(teachers) % groups, -1)
    for group in range(-1, groups):
        if (taught := pupils & (group_of == group)).any():
            yield taught, teachers & (group_of != group)


def _cautious_svr(predictors: Floats, errors: Floats, others: Floats) -> Floats:
    """A few concepts show whether the forecasts run high or low, but not for which concepts."""
    count, level = len(errors), errors.mean()
    differences = predict_svr(predictors, errors, others) - level
    return count * (level / (count + _HALF_LEVEL) + differences / (count + _HALF_DIFFERENCES))


def _margin(errors: Floats) -> float:
    """The size that a new error stays within 80% of the time, as in conformal prediction."""
    place = min(math.ceil(0.8 * (len(errors) + 1)), len(errors))
    return float(np.sort(np.abs(errors))[place - 1])
