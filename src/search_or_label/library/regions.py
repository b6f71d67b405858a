"""Clips among the photos. Models see each keyframe, and a clip scores as its best one does."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats, Ints


@dataclass(frozen=True)
class Keyframes:
    """A collection's frames: one for each of its items, in their order, then clips' further ones.

    Attributes:
        owners: The item that each frame belongs to.
        times: Its second in the clip; NaN for a photo.
    """

    items: int
    owners: Ints
    times: Floats

    @property
    def has_clips(self) -> bool:
        return not np.isnan(self.times).all()

    def of(self, item: int) -> Ints:
        """One item's frames, in the order of their times."""
        frames = np.append(item, self.items + np.flatnonzero(self.owners[self.items :] == item))
        return frames[np.argsort(self.times[frames])]

    def best(self, scores: Floats) -> Ints:
        """Each item's frame with the highest score."""
        if len(self.owners) == self.items:
            return np.arange(self.items)
        order = np.lexsort((-scores, self.owners))
        return order[np.searchsorted(self.owners[order], np.arange(self.items))]

    def highest(self, scores: Floats) -> Floats:
        """From a score for each frame to one for each item."""
        highest = scores[: self.items].copy()
        np.maximum.at(highest, self.owners[self.items :], scores[self.items :])
        return highest
