"""Feature shards, and reading many of them as one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Floats, Ints, Rows

_MOST_BYTES_HELD = 2**27


def write_features(path: Path, images: Sequence[str], features: Floats) -> None:
    """Store one float32 row of `features` for each image id."""
    hdf5.write_arrays(path, {"images": list(images), "features": features.astype(np.float32)})


def read_features(path: Path) -> Floats:
    return hdf5.read_arrays(path, "features")["features"]


@dataclass(frozen=True)
class ShardedFeatures:
    """A collection's features, read on demand: photo i is row `rows[i]` of `paths[shards[i]]`."""

    paths: Sequence[Path]
    shards: Ints
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def held_if_small(self) -> Rows:
        """Training reads rows many times, and each time would open every shard."""
        is_small = len(self) * self[np.arange(1)].nbytes <= _MOST_BYTES_HELD
        return self[np.arange(len(self))] if is_small else self

    def __getitem__(self, photos: Ints, /) -> Floats:
        with hdf5.opened(self.paths[self.shards[0]]) as file:
            features = np.empty((len(photos), file["features"].shape[1]), dtype=np.float32)
        shards, rows = self.shards[photos], self.rows[photos]
        for shard in np.unique(shards):
            wanted = shards == shard
            first, last = rows[wanted].min(), rows[wanted].max()
            with hdf5.opened(self.paths[shard]) as file:
                # One contiguous read is far faster in HDF5 than a read of scattered rows.
                features[wanted] = file["features"][first : last + 1][rows[wanted] - first]
        return features
