"""Macro, micro and hybrid recall against time (section 4.2 of Yan et al.)."""

from typing import NamedTuple

import numpy as np

from search_or_label.arrays import Floats, Ints


class Recalls(NamedTuple):
    """The three measures, each of shape (moments,)."""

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
