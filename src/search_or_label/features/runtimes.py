"""Loading a pretrained model in the runtime of its precision, once for each process."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from search_or_label.features.embedder import Embedder
from search_or_label.features.int8 import Int8Embedder, convert_once
from search_or_label.features.weights import model_folder, model_source, precision_and_size
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2, Space


def open_embedder(folder: Path, precision: str, size: int | None) -> Embedder:
    if precision == "int8":
        return Int8Embedder(folder, size)
    from search_or_label.features.embedding import FloatEmbedder

    return FloatEmbedder(folder, precision, size)


def load_embedder(weights: Mapping[str, Any], root: Path) -> Embedder:
    """The model that the rule `fetch_weights` has settled on, for the study in `root`."""
    if not (folder := root / weights["folder"]).is_dir():
        # The cache was cleared. Running the rule again would make hours of embeddings stale.
        # A cached model's folder is named after its revision, which the hub may have moved past.
        folder = model_folder(model_source(weights, root), revision=folder.name)
    return _last_embedder(
        folder, weights["precision"], weights.get("size"), str(weights.get("files"))
    )


def make_ready(folder: Path, precision: str, size: int | None) -> None:
    """Do the work that is needed once on a machine."""
    if precision == "int8":
        convert_once(folder, size)


def prepare_for_text() -> None:
    """Import what reading a text needs, which takes longer than loading the model."""
    with suppress(ImportError):
        import_module("search_or_label.features.embedding")
        import_module("transformers.models.siglip.modeling_siglip")


@lru_cache(maxsize=1)
def _last_embedder(folder: Path, precision: str, size: int | None, _files: str) -> Embedder:
    return open_embedder(folder, precision, size)


if __name__ == "__main__":
    for name, model in [*DEFAULT_MODELS.items(), ("siglip", SIGLIP_2)]:
        found = model_folder(model)
        make_ready(found, *precision_and_size(Space(name=name, model=model)))
        print(found)
