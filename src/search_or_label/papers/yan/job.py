"""What a policy that completes the labels is given: everything but the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.labels.timing import Timings
from search_or_label.settings.effort import AlgorithmSettings
from search_or_label.settings.relations import Relations

MAX_DIMENSIONS = 512
_ROWS_FOR_AXES = 5000


@dataclass
class Job:
    """A collection to be labelled.

    Attributes:
        features: (images, dimensions), as `join_features` returns them.
        concepts: How many concepts there are.
        timings: The annotator's speed. A running policy follows a new value put here.
        seed: Decides the order of the images and all else that is random.
        page_size: The most images in one browse task.
        paper: Read by Algorithm 1 only.
        relations: What follows from an answer is not asked.
    """

    features: Floats
    concepts: int
    timings: Timings = field(default_factory=Timings)
    seed: int = 0
    page_size: int = 50
    paper: AlgorithmSettings = field(default_factory=AlgorithmSettings)
    relations: Relations = field(default_factory=Relations)

    @property
    def images(self) -> int:
        """How many images there are."""
        return len(self.features)

    def order(self) -> Ints:
        """Return the images in the random order in which every policy takes them up."""
        return np.random.default_rng(self.seed).permutation(self.images)


def join_features(spaces: Sequence[Floats]) -> Floats:
    """Join (images, dimensions) matrices into one whose rows have a mean squared length of 1.

    Every column is standardised and every space gets the same weight. Past `MAX_DIMENSIONS`
    columns, the leading principal components stand in for them.
    """
    joined = np.hstack([_unit_length(_standardised(space)) for space in spaces])
    if joined.shape[1] > MAX_DIMENSIONS:
        rows = joined[:: 1 + len(joined) // _ROWS_FOR_AXES]
        _, axes = np.linalg.eigh(rows.T @ rows)
        joined = joined @ axes[:, -MAX_DIMENSIONS:]
    return _unit_length(joined)


def _standardised(space: Floats) -> Floats:
    # Subtracting a row first makes a constant column exactly zero, whatever the rounding.
    centred = (space - space[0]).astype(np.float32)
    centred -= centred.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)


def _unit_length(rows: Floats) -> Floats:
    return rows / (float(np.sqrt(np.square(rows).sum(axis=1).mean())) or 1.0)
