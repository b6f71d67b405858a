"""The classic feature spaces, and what decides the vectors of any space."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, cast

import numpy as np

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features import regions
from search_or_label.features.decoding import from_jpeg
from search_or_label.features.weights import EMBEDDING_VERSION, model_files, precision_and_size
from search_or_label.settings.base import nearest
from search_or_label.settings.inputs import DEFAULT_MODELS, Device, Space

CLASSIC_SPACES = ("color", "texture", "edge", "edge_position", "histogram")
"""Each is a module of this package. It is imported on use, so a job pays for its own alone."""


class ClassicSpace(Protocol):
    """What the module of each classic space defines."""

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


def fingerprint(space: Space, root: Path, device: Device = "auto") -> dict[str, object]:
    """Return all that decides a space's vectors, besides the photos."""
    if space.file:
        return {"file": str(space.file)}
    if space.model:
        return _embedding_fingerprint(space, root / space.model, device)
    if space.name not in CLASSIC_SPACES:
        suggestion = nearest(space.name, [*CLASSIC_SPACES, *DEFAULT_MODELS])
        raise StudyError(f"`spaces`: unknown space '{space.name}'; did you mean '{suggestion}'?")
    return {"version": classic_space(space.name).VERSION}


def _embedding_fingerprint(space: Space, folder: Path, device: Device) -> dict[str, object]:
    require_deep_extra(space.name)
    precision, size = precision_and_size(space, device)
    return {
        "version": EMBEDDING_VERSION,
        "model": space.model,
        "files": model_files(folder),
        "precision": precision,
        "size": size,
        "embeds_text": space.embeds_text,
        **({} if space.regions is False else {"regions": regions.VERSION}),
    }


def has_deep_extra() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def require_deep_extra(space: str) -> None:
    if not has_deep_extra():
        raise StudyError(
            f"The space '{space}' needs the `deep` extra (PyTorch and transformers). "
            "In the project's folder, run `make deep`, or `pip install '.[deep]'`."
        )
