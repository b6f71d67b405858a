"""Regions: the parts of a frame that have a vector of their own, kept in half a byte a number.

A *tile* is what a pretrained model sees in one pass: a whole frame, or a crop of its original. Each
tile is a grid of regions, which are pooled from that same pass. A region is stored as its
difference from its tile's vector, which is far smaller than either.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Floats, Ints
from search_or_label.library.boxes import WHOLE_PICTURE, Box, grid

VERSION = 1
"""Raise it when the regions change, so that studies embed their photos again."""

CELLS = grid(5, 5)
"""(regions of a tile, 4) Their boxes within it."""

_ZERO = 7
"""The level of no difference. Levels go from 0 to twice this."""
_EXACT_IN_FLOAT32 = 2**24
_TILES_A_PRODUCT = 32
"""So many stay in the processor's cache while they are unpacked and multiplied."""
_TILES_A_READ = 4096

Tiles = NDArray[Any]
"""An array of `tile_type`."""


def tile_type(dimensions: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("box", "<f4", 4),
            ("vector", "<f2", dimensions),
            ("steps", "<f4", len(CELLS)),
            ("levels", "u1", (len(CELLS), dimensions // 2)),
        ]
    )


def pack(embedding: Floats, box: Box = WHOLE_PICTURE) -> Tiles:
    """Return one tile, from its own vector followed by those of its `CELLS`."""
    tile = np.zeros(1, tile_type(embedding.shape[1]))
    tile["box"], tile["vector"] = box[:4], embedding[0]
    differences = embedding[1:] - tile["vector"]
    tile["steps"] = np.abs(differences).max(axis=1).clip(min=1e-9) / _ZERO
    levels = (np.rint(differences / tile["steps"].T) + _ZERO).astype(np.uint8)
    low, high = np.split(levels, 2, axis=1)
    tile["levels"] = low | high << 4
    return tile


@dataclass(frozen=True)
class Regions:
    """The regions of some frames, numbered frame by frame.

    Attributes:
        counts: (frames,) How many of the `tiles` each has, which is at least one.
    """

    tiles: Tiles
    counts: Ints

    @classmethod
    def of(cls, frames: Sequence[Tiles]) -> Self:
        return cls(np.concatenate(frames), np.array(list(map(len, frames))))

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, frames: Ints, /) -> "Regions":
        firsts, counts = self.starts[frames] // len(CELLS), self.counts[frames]
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return Regions(self.tiles[np.repeat(firsts, counts) + within], counts)

    @cached_property
    def starts(self) -> Ints:
        """(frames,) The number of each one's first region."""
        return len(CELLS) * (np.cumsum(self.counts) - self.counts)

    @cached_property
    def frames(self) -> Ints:
        """(regions,) The frame of each."""
        return np.repeat(np.arange(len(self)), len(CELLS) * self.counts)

    def of_frame(self, frame: int) -> slice:
        return slice(self.starts[frame], self.starts[frame] + len(CELLS) * self.counts[frame])

    @cached_property
    def boxes(self) -> Floats:
        """(regions, 4) Within their frames."""
        corners, sizes = self.tiles["box"][:, None, :2], self.tiles["box"][:, None, 2:]
        parts = [corners + CELLS[:, :2] * sizes, CELLS[:, 2:] * sizes]
        return np.concatenate(parts, axis=2).reshape(-1, 4)

    def vectors(self, regions: Ints) -> Floats:
        tiles, cells = np.divmod(regions, len(CELLS))
        levels = _unpacked(self.tiles["levels"][tiles, cells]) - _ZERO
        return self.tiles["vector"][tiles] + self.tiles["steps"][tiles, cells, None] * levels

    def products(self, directions: Floats) -> Floats:
        """Return (regions, k): the products of their vectors with `directions` (d, k).

        The directions are rounded to whole numbers whose sums float32 holds exactly. So a region's
        result does not depend on which other regions and directions are in the product.
        """
        largest = _EXACT_IN_FLOAT32 // (2 * _ZERO * len(directions))
        units = np.abs(directions).max(axis=0).clip(min=1e-12) / largest
        whole_numbers = np.rint(directions / units).astype(np.float32)
        of_no_difference, count = _ZERO * whole_numbers.sum(axis=0), directions.shape[1]
        products = np.empty((len(self.tiles), len(CELLS), count), dtype=np.float32)
        in_doubles, units = whole_numbers.astype(np.float64), units.astype(np.float32)
        for start in range(0, len(self.tiles), _TILES_A_PRODUCT):
            block = slice(start, start + _TILES_A_PRODUCT)
            tiles, sums = self.tiles[block], products[block]
            levels = _unpacked(tiles["levels"]).reshape(-1, len(directions))
            np.matmul(levels, whole_numbers, out=sums.reshape(-1, count))
            sums -= of_no_difference
            sums *= tiles["steps"][..., None]
            sums += (tiles["vector"].astype(np.float64) @ in_doubles).astype(np.float32)[:, None]
            sums *= units
        return products.reshape(-1, count)

    def highest(self, scores: Floats) -> Floats:
        """From (regions, ...) to (frames, ...)."""
        if self._are_even:
            return scores.reshape(len(self), -1, *scores.shape[1:]).max(axis=1)
        return np.maximum.reduceat(scores, self.starts)

    def best(self, scores: Floats) -> Ints:
        """From (regions, k) to (frames, k): the number of the region with the highest score."""
        if self._are_even:
            return self.starts[:, None] + scores.reshape(len(self), -1, scores.shape[1]).argmax(1)
        return first_highest(scores, self.starts)

    @cached_property
    def _are_even(self) -> bool:
        """The usual case, in which NumPy goes through hundreds of names many times as fast."""
        return bool(len(self) and (self.counts == self.counts[0]).all())


class RegionRows(Protocol):
    """The regions of a collection, which may be too large for memory. `Regions` are such."""

    @property
    def counts(self) -> Ints: ...

    def __getitem__(self, frames: Ints, /) -> Regions: ...


def in_blocks(regions: RegionRows, frames: Ints) -> Iterator[Regions]:
    """Read the regions of these frames, a few at a time."""
    blocks = 1 + int(regions.counts[frames].sum()) // _TILES_A_READ
    return (regions[block] for block in np.array_split(frames, blocks) if len(block))


def first_highest(scores: Floats, starts: Ints) -> Ints:
    """Of each run of rows of `scores` (n, k), which begin at `starts`, the row of the highest."""
    lengths = np.diff(starts, append=len(scores))
    is_highest = scores == np.repeat(np.maximum.reduceat(scores, starts), lengths, axis=0)
    rows = np.where(is_highest, np.arange(len(scores))[:, None], len(scores))
    return np.minimum.reduceat(rows, starts)


def _unpacked(levels: NDArray[np.uint8]) -> Floats:
    half, unpacked = levels.shape[-1], np.empty((*levels.shape[:-1], 2 * levels.shape[-1]), "f4")
    unpacked[..., :half], unpacked[..., half:] = levels & 15, levels >> 4
    return unpacked
