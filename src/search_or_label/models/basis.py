"""A collection's kernel principal components, in which every tuned model is a linear one."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from search_or_label.arrays import Floats, Ints, Keys, Rows
from search_or_label.models.evidence import Scores
from search_or_label.models.kernel import Kernel, KernelMachine, Standardiser, rbf_kernel
from search_or_label.models.parts import kernel_arrays, read_kernel
from search_or_label.sampling import sample

LANDMARKS = 1024
"""The photos that span the basis. Training costs this many operations an example and a step."""

REFERENCE_PHOTOS = 8192
"""The sample that stands for the whole collection."""

_JITTER = 1e-2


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

    def composed(self, coefficients: Floats) -> "Basis":
        """Map features straight to the scores of linear models (dimensions, k)."""
        return replace(self, axes=self.axes @ coefficients)

    def machine(self, weights: Floats) -> KernelMachine:
        """A linear model (dimensions,) as a function of features."""
        on_kernels = self.axes @ weights
        bias = -float(self.centre @ on_kernels)
        return KernelMachine(self.kernel, on_kernels, bias)


class MappedPhotos:
    """A collection in one feature space, as `Rows` of coordinates in its own basis.

    It depends on no concept, so one serves any number of them. The coordinates of up to `keep`
    photos stay in memory; the others are computed when needed.

    Attributes:
        reference: The rows to which the basis was fitted, in the order of their keys.
        sample: (len(reference), dimensions) Their coordinates.
        variances: (dimensions,) The variance of each coordinate.
    """

    def __init__(
        self,
        photos: Rows,
        keys: Keys,
        landmarks: int = LANDMARKS,
        keep: int = REFERENCE_PHOTOS,
        stored: Scores | None = None,
    ) -> None:
        """`stored` is what `to_arrays` gave for the same photos, and saves fitting the basis."""
        self.photos = photos
        kept = sample(np.ones(len(keys), dtype=bool), keys, max(keep, REFERENCE_PHOTOS))
        self.reference = kept[:REFERENCE_PHOTOS]
        if stored is None:
            self.basis, fitted = _fit_basis(photos[self.reference], landmarks)
        else:
            self.basis = Basis(read_kernel(stored, "basis"), stored["centre"], stored["axes"])
            fitted = stored["sample"]
        self.variances: Floats = np.square(fitted).mean(axis=0)
        self._coordinates = np.zeros((len(kept), fitted.shape[1]), dtype=np.float32)
        self._coordinates[: len(fitted)] = fitted
        self.sample = self._coordinates[: len(fitted)]
        self._places = np.full(len(keys), -1, dtype=np.int32)
        self._places[self.reference] = np.arange(len(fitted))
        self._to_keep, self._lock = np.sort(kept[len(fitted) :]), threading.Lock()

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, rows: Ints, /) -> Floats:
        places = self._places[rows]
        coordinates = self._coordinates[places]
        self._map_into(coordinates, np.flatnonzero(places < 0), rows[places < 0], self.basis)
        return coordinates

    def to_arrays(self) -> Scores:
        own = {"centre": self.basis.centre, "axes": self.basis.axes, "sample": self.sample}
        return own | kernel_arrays("basis", self.basis.kernel)

    def keep(self) -> None:
        """Compute the coordinates that stay in memory. Only scoring all photos needs them."""
        with self._lock:
            places = len(self.reference) + np.arange(len(self._to_keep))
            self._map_into(self._coordinates, places, self._to_keep, self.basis)
            self._places[self._to_keep], self._to_keep = places, self._to_keep[:0]

    def spreads(self, coefficients: Floats) -> Floats:
        """Return (k,): the standard deviation of the scores of linear models (dimensions, k)."""
        return np.sqrt(self.variances @ np.square(coefficients))

    def project(self, values: Floats) -> Floats:
        """Return (dimensions, k): how values (reference, k) covary with the coordinates."""
        return self.sample.T @ (values - values.mean(axis=0)) / len(values)

    def scores(self, coefficients: Floats) -> Floats:
        """Return (photos, k): every photo's score under the linear models (dimensions, k)."""
        self.keep()
        scores = (self._coordinates @ coefficients)[self._places]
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

    # Whitening the landmarks makes lengths those of the kernel; the jitter allows for duplicates.
    among = kernel[: len(landmarks)].astype(np.float64) + _JITTER * np.eye(len(landmarks))
    whitening = np.linalg.inv(np.linalg.cholesky(among)).T.astype(np.float32)
    centre = kernel.mean(axis=0, dtype=np.float64).astype(np.float32)
    whitened = (kernel - centre) @ whitening
    scatter, rotation = np.linalg.eigh(whitened.T @ whitened)
    rotation /= np.sqrt(max(scatter.sum() / len(features), _JITTER))
    basis = Basis(Kernel(standardise, landmarks, gamma), centre, whitening @ rotation)
    return basis, whitened @ rotation
