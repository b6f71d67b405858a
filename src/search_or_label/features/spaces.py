"""The feature spaces that are computed from pixels with no trained model."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

import numpy as np

from search_or_label.arrays import Floats, Pixels
from search_or_label.features.decoding import from_jpeg

CLASSIC_SPACES = ("color", "texture", "edge", "edge_position", "histogram")
"""Each is a module of this package. It is imported on use, so a job pays for its own alone."""


class ClassicSpace(Protocol):
    VERSION: int
    """Raised when the vectors change, so that studies extract them again."""
    DIMENSIONS: int
    GREY: bool
    """Whether `extract` needs no colour, and takes a (height, width) picture too."""

    def extract(self, pixels: Pixels) -> Floats: ...


def classic_space(name: str) -> ClassicSpace:
    return cast(ClassicSpace, import_module(f"{__package__}.{name}"))


def describe_copies(name: str, jpegs: Iterable[bytes]) -> Floats:
    """Return (photos, dimensions) for these working copies."""
    space = classic_space(name)
    vectors = [space.extract(from_jpeg(jpeg, grey=space.GREY)) for jpeg in jpegs]
    return np.array(vectors, dtype=np.float32).reshape(-1, space.DIMENSIONS)
