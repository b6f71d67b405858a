"""Shards of features and of regions, and reading many of them as one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Arrays, Floats, Ints
from search_or_label.errors import ConflictError
from search_or_label.features.regions import Regions, Tiles
from search_or_label.files import stamp_of
from search_or_label.layout import Layout
from search_or_label.library.library import Library


def write_features(
    path: Path, images: Sequence[str], features: Floats | None, regions: Regions | None = None
) -> None:
    """Store one float32 row of `features` for each image id, or its `regions`, or both."""
    arrays: Arrays = {} if features is None else {"features": features.astype(np.float32)}
    if regions:
        arrays |= {"tiles": regions.tiles, "tile_counts": regions.counts}
    hdf5.write_arrays(path, {"images": list(images), **arrays})


def read_features(path: Path) -> Floats:
    return hdf5.read_arrays(path, "features")["features"]


def regions_in(shard: Arrays) -> Regions | None:
    return Regions(shard["tiles"], shard["tile_counts"]) if "tiles" in shard else None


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


@dataclass(frozen=True)
class TileFiles:
    """Where each frame's tiles lie in some shards.

    A few thousand frames are scattered over all the shards, and HDF5 takes longer to open one than
    to read from it. So it is asked once for the places, and the bytes are then read directly.

    Attributes:
        shards, offsets, counts: (frames,) Its file, its first byte there, and its tiles.
    """

    paths: Sequence[Path]
    stamps: Sequence[str]
    tile_type: np.dtype[np.void]
    shards: Ints
    offsets: Ints
    counts: Ints

    @classmethod
    def find(cls, paths: Sequence[Path], library: Library) -> Self | None:
        """None unless every frame has tiles there."""
        if not (len(library.rows) and all(path.exists() for path in paths)):
            return None
        stamps, (offsets, counts) = (
            list(map(stamp_of, paths)),
            np.zeros((2, len(library.rows)), int),
        )
        for shard, frames in _by_shard(library.shards):
            rows = library.rows[frames]
            with hdf5.opened(paths[shard]) as file:
                if "tiles" not in file or rows.max() >= len(stored := file["tile_counts"][()]):
                    return None
                tile_type, start = file["tiles"].dtype, file["tiles"].id.get_offset()
            counts[frames] = stored[rows]
            offsets[frames] = start + tile_type.itemsize * (np.cumsum(stored) - stored)[rows]
        return cls(paths, stamps, tile_type, library.shards, offsets, counts)

    def read(self, frames: Ints, into: Tiles, places: Ints) -> None:
        """Put each frame's tiles at its place."""
        buffer, size = into.view(np.uint8).data, self.tile_type.itemsize
        spans = np.column_stack(
            [self.offsets[frames], size * places, size * (places + self.counts[frames])]
        )
        for shard, among in _by_shard(self.shards[frames]):
            path = self.paths[shard]
            if not path.exists() or stamp_of(path) != self.stamps[shard]:
                raise ConflictError("A run is replacing the features. Try again when it has ended.")
            with path.open("rb", buffering=0) as file:
                for offset, start, end in spans[among].tolist():
                    os.preadv(file.fileno(), [buffer[start:end]], offset)


class ShardedRegions:
    """A collection's regions, read on demand. Each frame has the tiles of all the `sources`."""

    def __init__(self, sources: Sequence[TileFiles]) -> None:
        self._sources = sources
        self.counts: Ints = np.sum([source.counts for source in sources], axis=0)

    def __getitem__(self, frames: Ints, /) -> Regions:
        counts = self.counts[frames]
        tiles = np.empty(counts.sum(), self._sources[0].tile_type)
        places = np.cumsum(counts) - counts
        for source in self._sources:
            source.read(frames, tiles, places)
            places += source.counts[frames]
        return Regions(tiles, counts)


def _by_shard(shards: Ints) -> list[tuple[int, Ints]]:
    """Each shard, with the places at which it occurs."""
    order = np.argsort(shards, kind="stable")
    numbers, starts = np.unique(shards[order], return_index=True)
    return list(zip(numbers.tolist(), np.split(order, starts)[1:], strict=True))
