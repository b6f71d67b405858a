"""What a policy that completes the labels is given: everything but the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.effort.timing import Timings

MAX_DIMENSIONS = 512
_ROWS_FOR_AXES = 5000


@dataclass(frozen=True)
class PaperSettings:
    """The settings of Algorithm 1. The paper gives the first two."""

    batch_size: int = 50
    """S: the fewest candidates that are worth switching to browsing for."""
    rho: float = 1.0
    """The kernel is exp(-rho * squared distance)."""
    penalty: float = 1.0
    """Lambda: the weight of the squared norm in the risk."""
    negatives_per_positive: float = 0.5
    """How many tagged images that lack a keyword its model learns from, for each that has it."""
    min_examples: int = 3
    """The positives, and the negatives, that a keyword needs first; 0 is the literal start."""
    newton_steps: int = 30
    """The most steps that fitting one weight may take."""
    refit: bool = False
    """Whether all of a keyword's weights are fitted again each time that its examples double."""
    frequency_from: Literal["judged", "tagged"] = "judged"
    """The images that estimate m'/m. Browsing inflates it among all those that were judged."""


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
    """

    features: Floats
    concepts: int
    timings: Timings = field(default_factory=Timings)
    seed: int = 0
    page_size: int = 50
    paper: PaperSettings = field(default_factory=PaperSettings)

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
