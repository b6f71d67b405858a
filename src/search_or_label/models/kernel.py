"""RBF kernel machines, scored by blocked matrix products."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from search_or_label.arrays import Floats, Ints, Rows

# One block of the kernel matrix is 4 MB, which stays in the processor's cache.
_BLOCK_CELLS = 2**20
_ROWS_IN_MEMORY = 20_000


class Scorer(Protocol):
    def score(self, features: Floats) -> Floats:
        """Map features of shape (n, d) to n scores; higher means more likely present."""
        ...


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Squared Euclidean distances between the rows of `a` (n, d) and `b` (m, d), as (n, m)."""
    squared = _left_factor(a) @ _right_factor(b, 1)
    return np.maximum(squared, 0, out=squared)


def rbf_kernel(a: Floats, b: Floats, gamma: float) -> Floats:
    """exp(-gamma * squared distance) between the rows of `a` (n, d) and `b` (m, d), as (n, m)."""
    return _kernel(a, _right_factor(b, -gamma))


def _left_factor(a: Floats) -> Floats:
    """With `_right_factor`, -2ab + a² + b² is one product: a pass over it would cost as much."""
    squared = np.einsum("ij,ij->i", a, a)[:, None]
    return np.hstack([a, squared, np.ones_like(squared)])


def _right_factor(b: Floats, scale: float) -> Floats:
    squared = np.einsum("ij,ij->i", b, b)[:, None]
    return float(scale) * np.hstack([-2 * b, np.ones_like(squared), squared]).T


def _kernel(a: Floats, right_factor: Floats) -> Floats:
    exponents = _left_factor(a) @ right_factor
    return np.exp(exponents, out=exponents)


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Cut the rows of a (rows, columns) matrix into blocks that are cheap to hold."""
    step = max(256, _BLOCK_CELLS // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


@dataclass(frozen=True)
class Standardiser:
    """Gives each feature mean 0 and variance 1 on the examples that it was fitted to."""

    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Floats) -> "Standardiser":
        spread = features.std(axis=0, dtype=np.float64)
        mean = features.mean(axis=0, dtype=np.float64)
        return cls(mean.astype(np.float32), np.where(spread > 1e-9, spread, 1).astype(np.float32))

    def __call__(self, features: Floats) -> Floats:
        return (features.astype(np.float32, copy=False) - self.mean) / self.spread


@dataclass(frozen=True)
class Kernel:
    """RBF kernels around `centres` (m, d), which lie in standardised space."""

    standardise: Standardiser
    centres: Floats
    gamma: float

    def __call__(self, features: Floats) -> Floats:
        """Map features (n, d) to kernel values (n, m)."""
        return _kernel(self.standardise(features), self._centres_as_factor)

    def blocks(self, features: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield the same values for a block of rows at a time."""
        for block in row_blocks(len(features), len(self.centres)):
            yield block, self(features[block])

    @cached_property
    def _centres_as_factor(self) -> Floats:
        return _right_factor(self.centres, -self.gamma)


@dataclass(frozen=True)
class KernelMachine:
    """A weighted sum of a kernel's values."""

    kernel: Kernel
    weights: Floats
    bias: float

    def score(self, features: Floats) -> Floats:
        scores = np.empty(len(features), dtype=np.float32)
        for block, values in self.kernel.blocks(features):
            scores[block] = values @ self.weights + self.bias
        return scores


def score_rows(model: Scorer, photos: Rows, rows: Ints) -> Floats:
    """Score some rows of a collection without holding all of their features at once."""
    parts = np.array_split(rows, len(rows) // _ROWS_IN_MEMORY + 1)
    return np.concatenate([model.score(photos[part]) for part in parts])
