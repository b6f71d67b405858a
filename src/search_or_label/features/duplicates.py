"""Finding pictures that are the same but for size or compression."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.arrays import Bools, Ints
from search_or_label.layout import Layout
from search_or_label.library.groups import first_of_linked

KEPT = "kept"
# Hashes that differ in fewer bits than there are bands are equal in at least one band.
_BANDS = 4
_BAND_BITS = 64 // _BANDS
_MOST_COLOUR_DIFFERENCE = 3.0
# Bounds the work where thousands of blank pictures share a band. Equal hashes sort side by side.
_NEIGHBOURS = 64

COPY_OF_A_PHOTO = "a copy of a photo in the collection"
NEAR_DUPLICATE = "a duplicate of another web image"

# Catalogue shots of different products come within ten bits of one another.
_MOST_BITS_FROM_A_PHOTO, _MOST_BITS_FROM_A_WEB_IMAGE = 10, 6
_MOST_COLOUR_DIFFERENCE_ON_THE_WEB = 10.0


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
    return first_of_linked(len(sketches.shapes), *_duplicate_pairs(sketches))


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


def screen(web: Sketches, photos: Sketches) -> list[str]:
    """Return each web image's outcome. Of several that look alike, the best-ranked is kept.

    Pictures on the web get trimmed, brightened and signed. A missed copy of a photo leaks into the
    evaluation, whereas a false alarm costs one training image, so that match is a generous one.
    """

    def lookalikes(row: int, others: Sketches, most_bits: int) -> Ints:
        near = np.flatnonzero(np.bitwise_count(others.shapes ^ web.shapes[row]) <= most_bits)
        differences = np.abs(others.colours[near].astype(np.int16) - web.colours[row])
        return near[differences.mean(axis=1) <= _MOST_COLOUR_DIFFERENCE_ON_THE_WEB]

    def outcome(row: int) -> str:
        if len(lookalikes(row, photos, _MOST_BITS_FROM_A_PHOTO)):
            return COPY_OF_A_PHOTO
        if lookalikes(row, web, _MOST_BITS_FROM_A_WEB_IMAGE)[0] < row:
            return NEAR_DUPLICATE
        return KEPT

    return [outcome(row) for row in range(len(web.shapes))]


def kept_web_rows(layout: Layout, concept: str) -> Ints:
    """The rows of a concept's web shard that passed screening."""
    return np.flatnonzero(hdf5.read_arrays(layout.screened(concept))["outcomes"] == KEPT)
