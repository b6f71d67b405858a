"""A collection's kernel principal components, in which every tuned model is a linear one."""

from dataclasses import dataclass, replace

import numpy as np

from search_or_label.arrays import Floats, Ints, Keys, Rows
from search_or_label.models.kernel import KernelMachine, Standardiser, rbf_kernel, row_blocks
from search_or_label.models.sampling import sample

LANDMARKS = 1024
"""The photos that span the basis. Training costs this many operations an example and a step."""

REFERENCE_PHOTOS = 8192
"""The sample that stands for the whole collection."""

_LEAST_EIGENVALUE = 1e-3
"""Directions that the landmarks span more thinly than this are rounding error."""


@dataclass(frozen=True)
class Basis:
    """Nyström's approximation of an RBF kernel. It is made without any label.

    Over the collection, coordinates have mean 0, a mean squared length of 1, and are nearly
    uncorrelated. So one penalty suits every feature space, and fitting converges in few steps.
    """

    standardise: Standardiser
    landmarks: Floats
    gamma: float
    centre: Floats
    """(landmarks,) The mean kernel value."""
    axes: Floats
    """(landmarks, dimensions)"""

    def __call__(self, features: Floats) -> Floats:
        """Map features (n, d) to coordinates (n, dimensions)."""
        coordinates = np.empty((len(features), self.axes.shape[1]), dtype=np.float32)
        for block in row_blocks(len(features), len(self.landmarks)):
            kernel = rbf_kernel(self.standardise(features[block]), self.landmarks, self.gamma)
            coordinates[block] = (kernel - self.centre) @ self.axes
        return coordinates

    def composed(self, coefficients: Floats) -> "Basis":
        """Map features straight to the scores of linear models (dimensions, k)."""
        return replace(self, axes=self.axes @ coefficients)

    def machine(self, weights: Floats) -> KernelMachine:
        """A linear model (dimensions,) as a function of features."""
        on_kernels = self.axes @ weights
        bias = -float(self.centre @ on_kernels)
        return KernelMachine(self.standardise, self.landmarks, on_kernels, self.gamma, bias)


class MappedPhotos:
    """A collection in one feature space, as `Rows` of coordinates in its own basis.

    It depends on no concept, so one serves any number of them. The coordinates of up to `keep`
    photos stay in memory; the others are computed when needed.

    Attributes:
        reference: The rows that are kept, in the order of their keys.
        sample: (len(reference), dimensions) Their coordinates.
        variances: (dimensions,) The variance of each coordinate.
    """

    def __init__(
        self, photos: Rows, keys: Keys, landmarks: int = LANDMARKS, keep: int = REFERENCE_PHOTOS
    ) -> None:
        self.photos = photos
        self.reference = sample(np.ones(len(keys), dtype=bool), keys, max(keep, REFERENCE_PHOTOS))
        self.basis, fitted = _fit_basis(photos[self.reference[:REFERENCE_PHOTOS]], landmarks)
        self.variances: Floats = np.square(fitted).mean(axis=0)
        self.sample = np.empty((len(self.reference), fitted.shape[1]), dtype=np.float32)
        self.sample[: len(fitted)] = fitted
        self._places = np.full(len(keys), -1, dtype=np.int32)
        self._places[self.reference] = np.arange(len(self.reference))
        further = np.sort(self.reference[len(fitted) :])
        self._map_into(self.sample, self._places[further], further, self.basis)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, rows: Ints, /) -> Floats:
        places = self._places[rows]
        coordinates = self.sample[places]
        self._map_into(coordinates, np.flatnonzero(places < 0), rows[places < 0], self.basis)
        return coordinates

    def scores(self, coefficients: Floats) -> Floats:
        """Return (photos, k): every photo's score under the linear models (dimensions, k)."""
        scores = (self.sample @ coefficients)[self._places]
        others = np.flatnonzero(self._places < 0)
        self._map_into(scores, others, others, self.basis.composed(coefficients))
        return scores

    def _map_into(self, result: Floats, places: Ints, rows: Ints, basis: Basis) -> None:
        for start in range(0, len(rows), REFERENCE_PHOTOS):
            block = slice(start, start + REFERENCE_PHOTOS)
            result[places[block]] = basis(self.photos[rows[block]])


def _fit_basis(features: Floats, most_landmarks: int) -> tuple[Basis, Floats]:
    standardise = Standardiser.fit(features)
    standardised = standardise(features)
    landmarks = standardised[:most_landmarks].copy()
    # Two photos drawn at random then have a kernel value of about 1 / e.
    gamma = 0.5 / max(float(standardised.var(axis=0).sum()), 1.0)
    kernel = rbf_kernel(standardised, landmarks, gamma)

    among = kernel[: len(landmarks)].astype(np.float64)
    among = among - among.mean(axis=0) - among.mean(axis=1, keepdims=True) + among.mean()
    eigenvalues, eigenvectors = np.linalg.eigh(among)
    spanned = eigenvalues > _LEAST_EIGENVALUE
    axes = (eigenvectors[:, spanned] / np.sqrt(eigenvalues[spanned])).astype(np.float32)

    centre = kernel.mean(axis=0, dtype=np.float64).astype(np.float32)
    coordinates = (kernel - centre) @ axes
    length = np.float32(np.sqrt(np.square(coordinates).sum(axis=1).mean()) or 1)
    return Basis(standardise, landmarks, gamma, centre, axes / length), coordinates / length
