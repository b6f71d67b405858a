"""The one way to sample: without replacement, by weights that are fixed beforehand.

Every item gets a random waiting time, which is the shorter the greater its weight, and they are
drawn in that order (Efraimidis and Spirakis 2006). At each draw, an item's chance is its weight
over that of all that are left. So every start of the order is a sample with known chances, and so
is the part of it that falls into any group: a folder, say, or the photos that still exist.
"""

from typing import NamedTuple

import numpy as np

from search_or_label.arrays import Floats, Ints, Keys
from search_or_label.ranking import highest


class Drawn(NamedTuple):
    """Items in the order of their draws, and the chance that each had at its draw."""

    items: Ints
    chances: Floats


def draw(weights: Floats, luck: Floats, size: int | None = None) -> Drawn:
    """Draw so many of the items that have a weight, or all. `luck` is uniform from 0 to 1."""
    eligible = np.flatnonzero(weights)
    waits = -np.log1p(-luck[eligible].clip(max=1 - np.finfo(float).eps)) / weights[eligible]
    first = np.arange(len(waits)) if size is None or size >= len(waits) else highest(-waits, size)
    items = eligible[first[np.argsort(waits[first], kind="stable")]]
    return Drawn(items, chances_of_draws(weights, items))


def chances_of_draws(weights: Floats, items: Ints) -> Floats:
    drawn = weights[items].astype(float)
    left = weights.sum(dtype=float) - np.cumsum(drawn) + drawn
    return (drawn / left).clip(max=1)


def uniform(keys: Keys) -> Floats:
    """Luck in (0, 1] that is the same every time, and unrelated to any model's training sample."""
    return ((keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) + 1) / 2.0**53
