"""What an action log says of a method: its recall over time, its browsing, and Figure 2."""

from typing import NamedTuple

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.papers.yan.equations import least_browsing_precision, least_browsing_recall
from search_or_label.papers.yan.simulation import ActionLog
from search_or_label.settings.relations import Relations

_MOMENTS = 101


class Recalls(NamedTuple):
    """The three measures of recall, each of shape (moments,)."""

    macro: Floats
    """The mean of the concepts' recalls: how varied the labels are."""
    micro: Floats
    """The share of all positives that have been found."""
    hybrid: Floats
    """The harmonic mean of the two."""


def recalls_at(moments: Floats, found_at: Floats, concepts: Ints, positives: Ints) -> Recalls:
    """Measure recall at each moment. Concepts that have no positives are left out.

    Args:
        moments: (moments,) When to measure.
        found_at: (finds,) When each positive was found, ascending and in the same unit.
        concepts: (finds,) The concept of each.
        positives: (concepts,) How many positives there are to find.
    """
    finds = np.searchsorted(found_at, moments, side="right")
    shares = np.concatenate([[0], np.cumsum(1 / positives[concepts])])
    macro = shares[finds] / max(np.count_nonzero(positives), 1)
    micro = finds / max(positives.sum(), 1)
    hybrid = np.divide(2 * macro * micro, macro + micro, out=np.zeros(len(finds)), where=finds > 0)
    return Recalls(macro, micro, hybrid)


def recall_curve(
    log: ActionLog, truth: Bools, timings: Timings, relations: Relations | None = None
) -> tuple[Floats, Recalls]:
    """Return evenly spaced hours from the start of the work to its end, and the recall at each."""
    clock, found_at = _clock(log, timings), np.full(truth.shape, np.inf)
    found_at[log.image[log.present], log.concept[log.present]] = clock[log.present]
    if relations and len(members := relations.members):
        labels = np.where(np.isfinite(found_at), PRESENT, NOT_JUDGED)
        passed = ~log.tagged & ~log.present
        labels[log.image[passed], log.concept[passed]] = ABSENT
        said = labels.T[members]
        implied = (said == NOT_JUDGED) & (relations.close(said)[0] == PRESENT)
        last = _last_action(log, clock, len(truth))
        found_at.T[members] = np.where(implied, last, found_at.T[members])
    images, concepts = np.nonzero(np.isfinite(found_at) & truth)
    order = np.argsort(found_at[images, concepts], kind="stable")
    hours, finds = np.linspace(0, clock[-1], _MOMENTS), found_at[images, concepts][order]
    return hours, recalls_at(hours, finds, concepts[order], truth.sum(axis=0))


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
    last = _last_action(log, clock, shape[0]).astype(np.float32)
    return Filling(np.where(np.isinf(hours), last[:, None], hours), browsed | np.isinf(hours))


def _last_action(log: ActionLog, clock: Floats, images: int) -> Floats:
    """The hours of each image's last action, from which its implied labels count."""
    last = np.zeros(images)
    np.maximum.at(last, log.image, clock)
    return last


def _clock(log: ActionLog, timings: Timings) -> Floats:
    """Return the hours at which each action ended."""
    return np.cumsum(log.seconds(timings)) / SECONDS_PER_HOUR
