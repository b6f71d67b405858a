"""The feature spaces that are computed from pixels with no trained model."""

from importlib import import_module
from typing import Protocol, cast

from search_or_label.arrays import Floats, Pixels

CLASSIC_SPACES = ("color", "texture", "edge", "edge_position", "histogram")
"""Each is a module of this package. It is imported on use, so a job pays for its own alone."""


class ClassicSpace(Protocol):
    VERSION: int
    """Raised when the vectors change, so that studies extract them again."""
    DIMENSIONS: int

    def extract(self, pixels: Pixels) -> Floats: ...


def classic_space(name: str) -> ClassicSpace:
    return cast(ClassicSpace, import_module(f"{__package__}.{name}"))
