"""A collection's kernel principal components, in which every tuned model is a linear one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from search_or_label.arrays import Arrays, Floats, Ints, Keys, Rows
from search_or_label.models.kernel import Kernel, KernelMachine, Standardiser, rbf_kernel
from search_or_label.models.parts import kernel_arrays, read_kernel
from search_or_label.sampling import sample

LANDMARKS = 1024
"""The photos that span the basis. Training costs this many operations an example and a step."""

REFERENCE_PHOTOS = 8192
"""The sample that stands for the whole collection."""

_JITTER = 1e-2
_LARGEST_LEVEL = np.iinfo(np.int16).max
_ROWS_A_BLOCK = 256
"""So many rows of coordinates stay in the processor's cache while they are scored."""


@dataclass(frozen=True)
class Basis:
    """Nyström's approximation of an RBF kernel. It is made without any label.

    Over the collection, coordinates have mean 0, a mean squared length of 1, and are
    uncorrelated. So one penalty suits every feature space, and fitting converges in few steps.
    """

    kernel: Kernel
    """Its centres are the landmarks."""
    centre: Floats
    """(landmarks,) The mean kernel value."""
    axes: Floats
    """(landmarks, dimensions)"""

    def __call__(self, features: Floats) -> Floats:
        """Map features (n, d) to coordinates (n, dimensions)."""
        coordinates = np.empty((len(features), self.axes.shape[1]), dtype=np.float32)
        for block, kernel in self.kernel.blocks(features):
            coordinates[block] = (kernel - self.centre) @ self.axes
        return coordinates

    def machine(self, weights: Floats) -> KernelMachine:
        """A linear model (dimensions,) as a function of features."""
        on_kernels = self.axes @ weights
        bias = -float(self.centre @ on_kernels)
        return KernelMachine(self.kernel, on_kernels, bias)


class MappedPhotos:
    """A collection in one feature space, as `Rows` of coordinates in its own basis.

    It depends on no concept and no label, so one serves them all. Every row is held, as 16-bit
    levels times a step of its own: 2 GB for a million, which one pass scores in under a second.

    Attributes:
        reference: The rows to which the basis was fitted, in the order of their keys.
        sample: (len(reference), dimensions) Their coordinates.
        variances: (dimensions,) The variance of each coordinate.
    """

    def __init__(self, arrays: Arrays) -> None:
        """`arrays` are those of `map_photos`."""
        self.basis = Basis(read_kernel(arrays, "basis"), arrays["centre"], arrays["axes"])
        self._levels, self._steps = arrays["levels"], arrays["steps"]
        self.reference: Ints = arrays["reference"]
        self.sample = self[self.reference]
        self.variances: Floats = np.square(self.sample).mean(axis=0)

    @classmethod
    def fit(cls, features: Rows, keys: Keys) -> Self:
        return cls(map_photos(features, keys))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, rows: Ints, /) -> Floats:
        return self._levels[rows] * self._steps[rows, None]

    def spreads(self, coefficients: Floats) -> Floats:
        """Return (k,): the standard deviation of the scores of linear models (dimensions, k)."""
        return np.sqrt(self.variances @ np.square(coefficients))

    def project(self, values: Floats) -> Floats:
        """Return (dimensions, k): how values (reference, k) covary with the coordinates."""
        return self.sample.T @ (values - values.mean(axis=0)) / len(values)

    def scores(self, coefficients: Floats, columns: Ints) -> Floats:
        """Score each row with its own one of the linear models (dimensions, k).

        Nearly all rows go by the last, which takes a product with a vector and not a matrix.
        """
        coefficients = coefficients.astype(np.float32)
        last, scores = coefficients[:, -1].copy(), np.empty(len(self), dtype=np.float32)
        for start in range(0, len(self), _ROWS_A_BLOCK):
            block = slice(start, start + _ROWS_A_BLOCK)
            scores[block] = self._levels[block].astype(np.float32) @ last
        others = np.flatnonzero(columns != coefficients.shape[1] - 1)
        for start in range(0, len(others), _ROWS_A_BLOCK):
            rows = others[start : start + _ROWS_A_BLOCK]
            by_every_model = self._levels[rows].astype(np.float32) @ coefficients
            scores[rows] = by_every_model[np.arange(len(rows)), columns[rows]]
        return scores * self._steps


def map_photos(features: Rows, keys: Keys) -> Arrays:
    """Fit a basis to a sample of the rows, and place all of them in it."""
    reference = sample(np.ones(len(keys), dtype=bool), keys, REFERENCE_PHOTOS)
    basis, of_reference = _fit_basis(features[reference])
    levels = np.empty((len(keys), of_reference.shape[1]), dtype=np.int16)
    steps = np.empty(len(keys), dtype=np.float32)

    def keep(rows: Ints, coordinates: Floats) -> None:
        steps[rows] = np.abs(coordinates).max(axis=1).clip(min=1e-12) / _LARGEST_LEVEL
        levels[rows] = np.rint(coordinates / steps[rows, None])

    keep(reference, of_reference)
    others = np.setdiff1d(np.arange(len(keys)), reference)
    for start in range(0, len(others), REFERENCE_PHOTOS):
        rows = others[start : start + REFERENCE_PHOTOS]
        keep(rows, basis(features[rows]))
    return kernel_arrays("basis", basis.kernel) | {
        "centre": basis.centre,
        "axes": basis.axes,
        "reference": reference,
        "levels": levels,
        "steps": steps,
    }


def _fit_basis(features: Floats) -> tuple[Basis, Floats]:
    standardise = Standardiser.fit(features)
    standardised = standardise(features)
    landmarks = standardised[:LANDMARKS].copy()
    # Two photos drawn at random then have a kernel value of about 1 / e.
    gamma = 0.5 / max(float(standardised.var(axis=0).sum()), 1.0)
    kernel = rbf_kernel(standardised, landmarks, gamma)

    # Whitening the landmarks makes lengths those of the kernel; the jitter allows for duplicates.
    among = kernel[: len(landmarks)].astype(np.float64) + _JITTER * np.eye(len(landmarks))
    whitening = np.linalg.inv(np.linalg.cholesky(among)).T.astype(np.float32)
    centre = kernel.mean(axis=0, dtype=np.float64).astype(np.float32)
    whitened = (kernel - centre) @ whitening
    scatter, rotation = np.linalg.eigh(whitened.T @ whitened)
    rotation /= np.sqrt(max(scatter.sum() / len(features), _JITTER))
    basis = Basis(Kernel(standardise, landmarks, gamma), centre, whitening @ rotation)
    return basis, whitened @ rotation
