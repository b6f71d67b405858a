"""The probe: a sample of the collection, with known probabilities, from which AP can be estimated.

Each concept has one fixed order of the photos, and every start of that order is a valid sample. The
order derives from the free models and the photos' keys, never from a label, so it is not stored.
"""

import numpy as np

from search_or_label.arrays import Floats, Ints, Keys
from search_or_label.models.evidence import FREE_MODELS, Scores
from search_or_label.quality.drawing import Drawn, draw, uniform

PROBE_SIZE = 150

FEWEST_JUDGEMENTS = 50
"""Fewer judgements than this say too little to count as a probe."""

_FLAT_TOP = 20
"""About this many of a ranking's first photos are equally likely to be asked about."""


def draw_probe(scores: Scores, keys: Keys, size: int | None = PROBE_SIZE) -> Drawn:
    return draw(_importance(scores, keys), uniform(keys), size)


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
