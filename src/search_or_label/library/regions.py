"""The parts of photos that models see. Each has one row of features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.cache import digest

WHOLE_PICTURE = (0.0, 0.0, 1.0, 1.0)
NO_PHOTO = NO_REGION = -1


@dataclass(frozen=True)
class Regions:
    """A box of a photo at a time: a whole photo, or a keyframe of a clip.

    What is said of a photo holds for all its regions, and it scores as its best region does.

    Attributes:
        photo_count: How many photos the library has. Those that no run has seen have no region.
        photos: (regions,) The photo of each, or `NO_PHOTO` if that has left since the last run.
            A photo's first region stands for it where only one can.
        keys: (regions,) The key that its photo had in that run.
        times: (regions,) Its second in a clip, and NaN in a still.
        boxes: (regions, 4) x, y, width and height, as shares of the upright picture.
    """

    photo_count: int
    photos: Ints
    keys: Keys
    times: Floats
    boxes: Floats

    @classmethod
    def of_whole_photos(cls, keys: Keys) -> Self:
        count = len(keys)
        return cls(count, np.arange(count), keys, np.full(count, np.nan), whole_pictures(count))

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def digest(self) -> str:
        return digest([self.photo_count, self.photos, self.keys])

    @cached_property
    def has_clips(self) -> bool:
        return not np.isnan(self.times).all()

    @cached_property
    def first(self) -> Ints:
        """(photos,) Each photo's first region, or `NO_REGION`."""
        return self._first_in(np.arange(len(self)))

    @cached_property
    def described(self) -> Bools:
        """(photos,) Whether it has any region, and so can be scored."""
        return self.first != NO_REGION

    def of(self, photo: int) -> Ints:
        """One photo's regions, in the order of their times."""
        regions = np.flatnonzero(self.photos == photo)
        return regions[np.argsort(self.times[regions], kind="stable")]

    def best(self, scores: Floats) -> Ints:
        """(photos,) Each photo's region with the highest of these scores, or `NO_REGION`."""
        if self._are_the_photos:
            return self.photos
        return self._first_in(np.argsort(-scores, kind="stable"))

    def highest(self, scores: Floats) -> Floats:
        """From a score for each region to one for each photo, which is NaN if it has no region."""
        if self._are_the_photos:
            return scores
        # The extra last place collects the regions of `NO_PHOTO`.
        highest = np.full(self.photo_count + 1, np.nan, dtype=scores.dtype)
        np.fmax.at(highest, self.photos, scores)
        return highest[:-1]

    def spread(self, values: NDArray[Any], otherwise: object) -> NDArray[Any]:
        """From a value for each photo to one for each region. `otherwise` is for `NO_PHOTO`."""
        if self._are_the_photos:
            return values
        return np.append(values, np.array(otherwise, dtype=values.dtype))[self.photos]

    @cached_property
    def _are_the_photos(self) -> bool:
        """The usual case, in which a thousand concepts' arrays need not be copied."""
        return np.array_equal(self.photos, np.arange(self.photo_count))

    def _first_in(self, order: Ints) -> Ints:
        first = np.full(self.photo_count + 1, NO_REGION)
        photos, places = np.unique(self.photos[order], return_index=True)
        first[photos] = order[places]
        return first[:-1]


def whole_pictures(count: int) -> Floats:
    """(count, 4) Boxes that leave nothing out. They take no memory."""
    return np.broadcast_to(np.array(WHOLE_PICTURE, dtype=np.float32), (count, 4))
