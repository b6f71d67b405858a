"""Feature shards, and reading many of them as one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Floats, Ints
from search_or_label.layout import Layout
from search_or_label.library.library import Library


def write_features(path: Path, images: Sequence[str], features: Floats) -> None:
    """Store one float32 row of `features` for each image id."""
    hdf5.write_arrays(path, {"images": list(images), "features": features.astype(np.float32)})


def read_features(path: Path) -> Floats:
    return hdf5.read_arrays(path, "features")["features"]


@dataclass(frozen=True)
class ShardedFeatures:
    """A collection's features, read on demand: frame i is row `rows[i]` of `paths[shards[i]]`."""

    paths: Sequence[Path]
    shards: Ints
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, frames: Ints, /) -> Floats:
        with hdf5.opened(self.paths[self.shards[0]]) as file:
            features = np.empty((len(frames), file["features"].shape[1]), dtype=np.float32)
        shards, rows = self.shards[frames], self.rows[frames]
        for shard in np.unique(shards):
            wanted = shards == shard
            first, last = rows[wanted].min(), rows[wanted].max()
            with hdf5.opened(self.paths[shard]) as file:
                # One contiguous read is far faster in HDF5 than a read of scattered rows.
                features[wanted] = file["features"][first : last + 1][rows[wanted] - first]
        return features


def features_of(layout: Layout, library: Library, space: str) -> ShardedFeatures:
    """A row for each of the library's frames."""
    paths = [layout.features(space, shard) for shard in library.shard_names]
    return ShardedFeatures(paths, library.shards, library.rows)
