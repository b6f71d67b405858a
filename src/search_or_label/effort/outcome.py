"""What an action log says of a method: its recall over time, its browsing, and Figure 2."""

from typing import NamedTuple

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.effort.recall import Recalls, recalls_at
from search_or_label.effort.simulation import ActionLog
from search_or_label.effort.timing import (
    SECONDS_PER_HOUR,
    Timings,
    least_browsing_precision,
    least_browsing_recall,
)

_MOMENTS = 101


def recall_curve(log: ActionLog, truth: Bools, timings: Timings) -> tuple[Floats, Recalls]:
    """Return evenly spaced hours from the start of the work to its end, and the recall at each."""
    clock = _clock(log, timings)
    hours = np.linspace(0, clock[-1], _MOMENTS)
    return hours, recalls_at(hours, clock[log.present], log.concept[log.present], truth.sum(axis=0))


class BrowsingRecord(NamedTuple):
    """How browsing went for each concept, beside the bounds of equation 4. NaN is undefined."""

    browsed: Ints
    recall: Floats
    """Beta: the share of the positives that browsing found."""
    precision: Floats
    """Gamma: the share of hits among the photos browsed."""
    least_recall: Floats
    least_precision: Floats


def browsing_record(log: ActionLog, truth: Bools, timings: Timings) -> BrowsingRecord:
    photos, concepts = truth.shape
    positives = truth.sum(axis=0)
    browsed = np.bincount(log.concept[~log.tagged], minlength=concepts)
    hits = np.bincount(log.concept[~log.tagged & log.present], minlength=concepts)
    with np.errstate(invalid="ignore"):
        recall, precision = hits / positives, hits / browsed
    least_recall = [least_browsing_recall(photos, count, timings) for count in positives]
    least_precision = [
        least_browsing_precision(photos, count, share, timings)
        for count, share in zip(positives, recall, strict=True)
    ]
    return BrowsingRecord(
        browsed, recall, precision, np.array(least_recall), np.array(least_precision)
    )


class Filling(NamedTuple):
    """When and how each cell was settled. Both have shape (images, concepts)."""

    hours: Floats
    browsed: Bools


def matrix_filling(log: ActionLog, shape: tuple[int, ...], timings: Timings) -> Filling:
    """Replay a log. Tagging an image settles all of its cells that were not browsed."""
    clock = _clock(log, timings)
    hours, browsed = np.full(shape, np.inf, dtype=np.float32), np.zeros(shape, dtype=bool)
    tagged_at = np.zeros(shape[0])
    np.maximum.at(tagged_at, log.image[log.tagged], clock[log.tagged])
    hours[log.image[log.tagged]] = tagged_at[log.image[log.tagged], None]
    cells = log.image[~log.tagged], log.concept[~log.tagged]
    hours[cells], browsed[cells] = clock[~log.tagged], True
    return Filling(hours, browsed)


def _clock(log: ActionLog, timings: Timings) -> Floats:
    """Return the hours at which each action ended."""
    return np.cumsum(log.seconds(timings)) / SECONDS_PER_HOUR
