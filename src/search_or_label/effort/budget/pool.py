"""The photos that the budget policy considers, in each space's basis."""

import threading
from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Excerpt, Floats, Keys, Rows
from search_or_label.models.basis import LANDMARKS, MappedPhotos
from search_or_label.sampling import sample

MOST_PHOTOS = 100_000
"""Of a larger collection, a random sample of this size."""

_MOST_COORDINATES = 2**26
"""What is kept in memory for all photos and spaces together: 256 MB."""


class Pool:
    """It depends on no concept and no label, so it can serve one policy after another.

    Attributes:
        rows: Its photos' places in the collection, in order.
    """

    def __init__(self, spaces: Sequence[Rows], keys: Keys) -> None:
        self.collection_size = len(keys)
        self.rows = np.sort(sample(np.ones(len(keys), dtype=bool), keys, MOST_PHOTOS))
        self.keys, self._spaces = keys[self.rows], spaces
        self._mapped: list[MappedPhotos] = []
        self._lock = threading.Lock()

    def mapped(self) -> list[MappedPhotos]:
        """The first call takes seconds."""
        landmarks = min(LANDMARKS, _MOST_COORDINATES // (len(self.rows) * len(self._spaces)))
        with self._lock:
            self._mapped = self._mapped or [
                MappedPhotos(Excerpt(space, self.rows), self.keys, landmarks, keep=MOST_PHOTOS)
                for space in self._spaces
            ]
        return self._mapped

    def spread(self, values: Floats) -> Floats:
        """Put the pool's values in their places in the collection. The others are NaN."""
        whole = np.full(self.collection_size, np.nan, dtype=np.float32)
        whole[self.rows] = values
        return whole
