"""The parts of a fitted model: one source's model in one space, kept as plain arrays.

A learner's result for a space has each part's scores under its name, and its parameters under
that name, a dot and a suffix. So both travel in one file, and neither needs a pickle.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats, Rows
from search_or_label.models.evidence import MODELS, Scores
from search_or_label.models.kernel import Kernel, KernelMachine, Standardiser
from search_or_label.ranking import normalisation
from search_or_label.sampling import PAPER_FOLDS

INFORMED = "informed"
"""The part that learns from the labels with the free models' help. It only serves `best`."""

PARTS = (*MODELS, INFORMED)

SHARED = "kernel"
"""Names the kernel of every part that has none of its own. All concepts have the same."""

_ROWS_A_PRODUCT = 8192


@dataclass(frozen=True)
class NameMatch:
    """The cosine between a photo's embedding and that of a name, less `mean`, times `factor`."""

    direction: Floats
    mean: float = 0.0
    factor: float = 1.0

    def score(self, features: Floats) -> Floats:
        cosines = features @ self.direction / np.linalg.norm(features, axis=1)
        return (cosines - self.mean) * self.factor


class NewPhotos:
    """Photos from outside the collection, as features (m, d) in each space."""

    def __init__(self, spaces: Sequence[Floats]) -> None:
        self.spaces = spaces
        self._shared: dict[int, tuple[Floats, Floats]] = {}

    def score_parts(self, space: int, parameters: Scores) -> Scores:
        """Score them with each part. One that was fitted fold by fold gives the mean of all."""
        scores = {
            part: np.mean([self._score(space, parameters, name) for name in names], axis=0)
            for part in PARTS
            if (
                names := [
                    name
                    for name in (part, *(f"{part}{fold}" for fold in range(PAPER_FOLDS)))
                    if f"{name}.weights" in parameters
                ]
            )
        }
        if (direction := parameters.get("zero_shot.direction")) is not None:
            match = NameMatch(direction, *parameters["zero_shot.normalisation"].tolist())
            scores["zero_shot"] = match.score(self.spaces[space])
        return scores

    def _score(self, space: int, parameters: Scores, name: str) -> Floats:
        weights, bias = parameters[f"{name}.weights"], float(parameters[f"{name}.bias"])
        if f"{name}.centres" in parameters:
            return KernelMachine(read_kernel(parameters, name), weights, bias).score(
                self.spaces[space]
            )
        # The kernel is nearly all of the work, so the next concept must find its values ready.
        centres = parameters[f"{SHARED}.centres"]
        if space not in self._shared or self._shared[space][0] is not centres:
            self._shared[space] = centres, read_kernel(parameters, SHARED)(self.spaces[space])
        return self._shared[space][1] @ weights + bias


def train_zero_shot(photos: Rows, name_vectors: Floats) -> list[Scores]:
    """Score photos (n, d) by nothing but each of the embedded names (names, d), in one product."""
    cosines = np.empty((len(name_vectors), len(photos)), dtype=np.float32)
    for start in range(0, len(photos), _ROWS_A_PRODUCT):
        block = slice(start, start + _ROWS_A_PRODUCT)
        # In single precision, a name's scores would depend on which others are in the product.
        features = photos[np.arange(len(photos))[block]].astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", features, features))
        cosines[:, block] = name_vectors @ features.T / lengths
    parts = []
    for vector, scores in zip(name_vectors, cosines, strict=True):
        mean, factor = normalisation(scores)
        scores -= mean
        scores *= factor
        parts.append(
            {
                "zero_shot": scores,
                "zero_shot.direction": vector,
                "zero_shot.normalisation": np.array([mean, factor]),
            }
        )
    return parts


def needs_shared_kernel(parameters: Scores) -> bool:
    parts = (name.removesuffix(".weights") for name in parameters if name.endswith(".weights"))
    return any(f"{part}.centres" not in parameters for part in parts)


def kernel_arrays(name: str, kernel: Kernel) -> Scores:
    return {
        f"{name}.mean": kernel.standardise.mean,
        f"{name}.spread": kernel.standardise.spread,
        f"{name}.centres": kernel.centres,
        f"{name}.gamma": np.array(kernel.gamma),
    }


def weight_arrays(name: str, machine: KernelMachine) -> Scores:
    return {f"{name}.weights": machine.weights, f"{name}.bias": np.array(machine.bias, np.float32)}


def parameters_in(trained: Scores) -> Scores:
    """Leave out all that is about the collection's own photos."""
    return {name: values for name, values in trained.items() if "." in name}


def read_kernel(parameters: Scores, name: str) -> Kernel:
    standardise = Standardiser(parameters[f"{name}.mean"], parameters[f"{name}.spread"])
    return Kernel(standardise, parameters[f"{name}.centres"], float(parameters[f"{name}.gamma"]))
