"""The probe: a sample of the collection, with known probabilities, from which AP can be estimated.

This is priority sampling (Duffield, Lund and Thorup, 2007). Each concept has one fixed order of
the photos, and every start of that order is a valid sample. The order derives from the free models
and the photos' keys, never from a label, so the sample can be recognised among any labels and
nothing about it has to be stored.
"""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Floats, Ints, Keys, Labels
from search_or_label.models.evidence import FREE_MODELS, Scores

PROBE_SIZE = 150

FEWEST_JUDGEMENTS = 50
"""Fewer judgements than this say too little to count as a probe."""

_FLAT_TOP = 20
"""About this many of a ranking's first photos are equally likely to be asked about."""

_LEAST_ANSWERED = 0.85
"""A sample survives a few gaps: "unsure" answers, and photos that were added later."""


@dataclass(frozen=True)
class Sample:
    """Judged rows of the collection, and the probability that each had of being asked about."""

    rows: Ints
    probabilities: Floats


def probe_order(scores: Scores, keys: Keys) -> Ints:
    """Return every row, in the order to ask about them. The first `PROBE_SIZE` are the probe."""
    return np.argsort(uniform(keys) / _importance(scores, keys), kind="stable")


def probe_sample(scores: Scores, keys: Keys, labels: Labels) -> Sample | None:
    """Find the longest start of `probe_order` that has been judged, or None if it is too short."""
    importance = _importance(scores, keys)
    turns = uniform(keys) / importance
    order = np.argsort(turns, kind="stable")
    judged = labels[order] != NOT_JUDGED
    # Each gap counts against the answers, so the sample ends where the answers thin out.
    size = int(np.argmax(np.cumsum(judged - _LEAST_ANSWERED))) + 1
    rows = order[:size][judged[:size]]
    if len(rows) < FEWEST_JUDGEMENTS:
        return None
    next_turn = turns[order[size]] if size < len(order) else np.inf
    return Sample(rows, np.minimum(1, importance[rows] * next_turn) * len(rows) / size)


def places(scores: Floats, keys: Keys) -> Ints:
    """Each photo's place in a ranking, from 0. Keys break ties, so row order has no effect."""
    ranked = np.empty(len(scores), dtype=np.int64)
    ranked[np.lexsort((keys, -scores))] = np.arange(len(scores))
    return ranked


def _importance(scores: Scores, keys: Keys) -> Floats:
    """Give each doubling of depth in each free ranking the same share of the questions.

    Nobody knows yet whether the positives end at place 50 or 5,000, and this suits either.
    """
    shares = [1 / (places(scores[m], keys) + _FLAT_TOP) for m in FREE_MODELS if m in scores]
    return np.mean(shares, axis=0) if shares else np.ones(len(keys))


def uniform(keys: Keys) -> Floats:
    """Numbers in (0, 1], scrambled so as to be unrelated to the samples that models train on."""
    return ((keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) + 1) / 2.0**53
