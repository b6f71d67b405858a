"""Find web images that repeat one another, or one of the user's photos, by their looks.

Pictures on the web get trimmed, brightened and signed. A missed copy of a photo leaks into the
evaluation, whereas a false alarm costs one training image, so that match is a generous one.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from search_or_label.web.outcomes import Outcome

COPY_OF_A_PHOTO = "a copy of a photo in the collection"
NEAR_DUPLICATE = "a duplicate of another web image"

# Catalogue shots of different products come within ten bits of one another.
_MOST_BITS_FROM_A_PHOTO, _MOST_BITS_FROM_A_WEB_IMAGE = 10, 6
_MOST_COLOUR_DIFFERENCE = 10.0


class Sketched(Protocol):
    """The 64-bit perceptual hashes (n,) and coarse colours (n, k) of n pictures."""

    @property
    def shapes(self) -> NDArray[np.uint64]: ...

    @property
    def colours(self) -> NDArray[np.uint8]: ...


def screen(web: Sketched, photos: Sketched) -> list[str]:
    """Return each web image's outcome. Of several that look alike, the best-ranked is kept."""

    def lookalikes(row: int, others: Sketched, most_bits: int) -> NDArray[np.intp]:
        near = np.flatnonzero(np.bitwise_count(others.shapes ^ web.shapes[row]) <= most_bits)
        differences = np.abs(others.colours[near].astype(np.int16) - web.colours[row])
        return near[differences.mean(axis=1) <= _MOST_COLOUR_DIFFERENCE]

    def outcome(row: int) -> str:
        if len(lookalikes(row, photos, _MOST_BITS_FROM_A_PHOTO)):
            return COPY_OF_A_PHOTO
        if lookalikes(row, web, _MOST_BITS_FROM_A_WEB_IMAGE)[0] < row:
            return NEAR_DUPLICATE
        return Outcome.KEPT.value

    return [outcome(row) for row in range(len(web.shapes))]
