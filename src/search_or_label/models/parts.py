"""The parts of a fitted model: one source's model in one space, kept as plain arrays.

A learner's result for a space has each part's scores under its name, and its parameters under
that name, a dot and a suffix. So both travel in one file, and neither needs a pickle.
"""

from collections.abc import Callable, Sequence

import numpy as np

from search_or_label.arrays import Floats
from search_or_label.features.regions import Regions
from search_or_label.models.evidence import MODELS, Scores, SpaceView
from search_or_label.models.from_names import LIKENESS, RIVALS, against_rivals, lost_to_lookalikes
from search_or_label.models.kernel import Kernel, KernelMachine, Standardiser
from search_or_label.models.names_in_regions import Pooling
from search_or_label.sampling import PAPER_FOLDS

INFORMED = "informed"
"""The part that learns from the labels with the free models' help. It only serves `best`."""

HANDPICKED = "handpicked"
"""The part that learns from the labels that are no sample. It too only serves `best`."""

REGIONAL = "regional"
"""The part that learns from the regions of the judged photos. It too only serves `best`."""

PARTS = (*MODELS, INFORMED, REGIONAL, HANDPICKED)

SHARED = "kernel"
"""Names the kernel of every part that has none of its own. All concepts have the same."""


class NewPhotos:
    """Photos from outside the collection, as features (m, d) and any regions in each space."""

    def __init__(self, spaces: Sequence[Floats], regions: Sequence[Regions | None] = ()) -> None:
        self.spaces, self._regions = spaces, regions
        self._shared: dict[tuple[int, object], tuple[Floats, Floats]] = {}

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
        if "zero_shot.direction" in parameters:
            scores["zero_shot"] = self._score_name(space, parameters)
        if f"{REGIONAL}.direction" in parameters:
            regions, direction = self._regions_in(space), parameters[f"{REGIONAL}.direction"]
            best = regions.highest(regions.products(direction[:, None]))[:, 0]
            scores[REGIONAL] = best + parameters[f"{REGIONAL}.bias"]
        return scores

    def _score_name(self, space: int, parameters: Scores) -> Floats:
        features, direction = self.spaces[space], parameters["zero_shot.direction"]
        lengths = np.linalg.norm(features, axis=1)
        matches = scores = features @ direction / lengths
        if (rivals := parameters.get(RIVALS)) is not None:
            of_rivals = self._once(rivals, lambda: features @ rivals.T / lengths[:, None], space)
            clearest = self._once(rivals, lambda: of_rivals.max(axis=1), (space, "clearest"))
            scores = against_rivals(matches, clearest, float(parameters["zero_shot.rival_from"]))
        if "zero_shot.regions" in parameters:
            pooling = Pooling(*parameters["zero_shot.regions"].tolist())
            scores = pooling(scores, self._name_in_regions(space, parameters))
        if rivals is not None and LIKENESS in parameters:
            winners = self._once(rivals, lambda: of_rivals.argmax(axis=1), (space, "winners"))
            scores = scores - lost_to_lookalikes(
                matches, clearest, parameters[LIKENESS][winners.astype(int)]
            )
        mean, factor = parameters["zero_shot.normalisation"].tolist()
        return (scores - mean) * factor

    def _name_in_regions(self, space: int, parameters: Scores) -> Floats:
        regions, rivals = self._regions_in(space), parameters[RIVALS]
        matches = regions.products(parameters["zero_shot.direction"][:, None])
        best = regions.best(matches)[:, 0]
        clearest = self._once(
            rivals, lambda: regions.products(rivals.T).max(axis=1), (space, "regions")
        )
        rival_from = float(parameters["zero_shot.rival_from"])
        return against_rivals(matches[best, 0], clearest[best], rival_from)

    def _regions_in(self, space: int) -> Regions:
        regions = self._regions[space]
        assert regions, "A model that was trained on regions needs those of the new photos."
        return regions

    def _score(self, space: int, parameters: Scores, name: str) -> Floats:
        weights, bias = parameters[f"{name}.weights"], float(parameters[f"{name}.bias"])
        if f"{name}.centres" in parameters:
            return KernelMachine(read_kernel(parameters, name), weights, bias).score(
                self.spaces[space]
            )
        kernel = self._once(
            parameters[f"{SHARED}.centres"],
            lambda: read_kernel(parameters, SHARED)(self.spaces[space]),
            space,
        )
        return kernel @ weights + bias

    def _once(self, shared: Floats, compute: Callable[[], Floats], where: object) -> Floats:
        """What concepts share is nearly all of the work, so the next one must find it ready."""
        if (key := (id(shared), where)) not in self._shared:
            # Holding on to the array keeps its id from being given to another.
            self._shared[key] = shared, compute()
        return self._shared[key][1]


def summary_of_pictures(view: SpaceView) -> Scores:
    """What a name can be held against: the mean direction of the examples, or of the web images."""
    if view.web is None:
        return {}
    pictures = view.web.features if view.examples is None else view.examples
    lengths = np.linalg.norm(pictures, axis=1, keepdims=True).clip(min=1e-12)
    summary = {"search_centre": (pictures / lengths).mean(axis=0)}
    return summary if view.examples is None else summary | {"search_examples": np.ones(1)}


def has_examples(spaces: Sequence[Scores]) -> bool:
    """Whether the user's own examples are among what the search model learnt from."""
    return any("search_examples" in space for space in spaces)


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
