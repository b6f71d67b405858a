"""The pictures that models see: a photo, or each keyframe of a clip. Each has a row of features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.cache import digest

NO_PHOTO = NO_FRAME = -1


@dataclass(frozen=True)
class Frames:
    """A still is one frame, and a clip has several. A photo scores as its best frame does.

    Attributes:
        photo_count: How many photos the library has. Those that no run has seen have no frame.
        photos: (frames,) The photo of each, or `NO_PHOTO` if that has left since the last run.
            A photo's first frame stands for it where only one can.
        keys: (frames,) The key that its photo had in that run.
        times: (frames,) Its second in a clip, and NaN in a still.
    """

    photo_count: int
    photos: Ints
    keys: Keys
    times: Floats

    @classmethod
    def of_whole_photos(cls, keys: Keys) -> Self:
        count = len(keys)
        return cls(count, np.arange(count), keys, np.full(count, np.nan))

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
        """(photos,) Each photo's first frame, or `NO_FRAME`."""
        return self._first_in(np.arange(len(self)))

    @cached_property
    def described(self) -> Bools:
        """(photos,) Whether it has any frame, and so can be scored."""
        return self.first != NO_FRAME

    def of(self, photo: int) -> Ints:
        """One photo's frames, in the order of their times."""
        frames = np.flatnonzero(self.photos == photo)
        return frames[np.argsort(self.times[frames], kind="stable")]

    def near(self, photo: int, time: float) -> int:
        """A described photo's frame that is nearest to a second, or for NaN its first."""
        if np.isnan(time) or not self.has_clips:
            return int(self.first[photo])
        frames = self.of(photo)
        return int(frames[np.argmin(np.abs(self.times[frames] - time))])

    def best(self, scores: Floats) -> Ints:
        """(photos,) Each photo's frame with the highest of these scores, or `NO_FRAME`."""
        if self._are_the_photos:
            return self.photos
        return self._first_in(np.argsort(-scores, kind="stable"))

    def highest(self, scores: Floats) -> Floats:
        """From a score for each frame to one for each photo, which is NaN if it has no frame."""
        if self._are_the_photos:
            return scores
        # The extra last place collects the frames of `NO_PHOTO`.
        highest = np.full(self.photo_count + 1, np.nan, dtype=scores.dtype)
        np.fmax.at(highest, self.photos, scores)
        return highest[:-1]

    def spread(self, values: NDArray[Any], otherwise: object) -> NDArray[Any]:
        """From a value for each photo to one for each frame. `otherwise` is for `NO_PHOTO`."""
        if self._are_the_photos:
            return values
        return np.append(values, np.array(otherwise, dtype=values.dtype))[self.photos]

    @cached_property
    def _are_the_photos(self) -> bool:
        """The usual case, in which a thousand concepts' arrays need not be copied."""
        return np.array_equal(self.photos, np.arange(self.photo_count))

    def _first_in(self, order: Ints) -> Ints:
        first = np.full(self.photo_count + 1, NO_FRAME)
        photos, places = np.unique(self.photos[order], return_index=True)
        first[photos] = order[places]
        return first[:-1]
