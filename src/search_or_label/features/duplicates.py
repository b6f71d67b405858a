"""Finding pictures that are the same but for size or compression."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from search_or_label.arrays import Bools, Ints

# Hashes that differ in fewer bits than there are bands are equal in at least one band.
_BANDS = 4
_BAND_BITS = 64 // _BANDS
_MOST_COLOUR_DIFFERENCE = 3.0
# Bounds the work where thousands of blank pictures share a band. Equal hashes sort side by side.
_NEIGHBOURS = 64


@dataclass(frozen=True)
class Sketches:
    """The perceptual hashes (n,) and coarse colours (n, 108) of n pictures."""

    shapes: NDArray[np.uint64]
    colours: NDArray[np.uint8]

    def alike(self, first: Ints, second: Ints) -> Bools:
        """Compare pairs of rows. Shape alone would confuse a red car with the same one in blue."""
        alike = np.bitwise_count(self.shapes[first] ^ self.shapes[second]) < _BANDS
        difference = self.colours[first[alike]].astype(np.int16) - self.colours[second[alike]]
        alike[alike] = np.abs(difference).mean(axis=1) <= _MOST_COLOUR_DIFFERENCE
        return alike


def first_of_group(sketches: Sketches) -> Ints:
    """For each picture, the first row among those that a chain of near-duplicates links it to."""
    first, second = _duplicate_pairs(sketches)
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(sketches.shapes),) * 2)
    groups = connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def _band(sketches: Sketches, band: int) -> Ints:
    return (sketches.shapes >> np.uint64(band * _BAND_BITS)).astype(np.uint16)


def _duplicate_pairs(sketches: Sketches) -> Ints:
    pairs = [np.empty((2, 0), dtype=np.int64)]
    brightness = sketches.colours.sum(axis=1)
    for band in range(_BANDS):
        values = _band(sketches, band)
        order = np.lexsort((brightness, sketches.shapes, values))
        values = values[order]
        for offset in range(1, _NEIGHBOURS + 1):
            places = np.flatnonzero(values[offset:] == values[:-offset])
            if not len(places):
                break
            candidates = np.stack([order[places], order[places + offset]])
            pairs.append(candidates[:, sketches.alike(*candidates)])
    return np.concatenate(pairs, axis=1)
