"""Loading a pretrained model in the runtime of its precision, once for each process."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from search_or_label.features import hardware
from search_or_label.features.embedder import Embedder
from search_or_label.features.int8 import Int8Embedder, convert_once
from search_or_label.features.weights import model_folder, model_source, precision_and_size
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2, Device, Space


def runnable(precision: str) -> str:
    """int8 only approximates float32, so that can stand in for it where there is no OpenVINO."""
    return "float32" if precision == "int8" and not hardware.has_openvino() else precision


def open_embedder(
    folder: Path, precision: str, size: int | None, device: Device = "auto"
) -> Embedder:
    if runnable(precision) == "int8":
        return Int8Embedder(folder, size, device)
    from search_or_label.features.embedding import FloatEmbedder

    return FloatEmbedder(folder, runnable(precision), size, device)


def load_embedder(weights: Mapping[str, Any], root: Path, device: Device = "auto") -> Embedder:
    """The model that the rule `fetch_weights` has settled on, for the study in `root`."""
    if not (folder := root / weights["folder"]).is_dir():
        # The cache was cleared. Running the rule again would make hours of embeddings stale.
        # A cached model's folder is named after its revision, which the hub may have moved past.
        folder = model_folder(model_source(weights, root), revision=folder.name)
    return _last_embedder(
        folder, weights["precision"], weights.get("size"), device, str(weights.get("files"))
    )


def make_ready(folder: Path, precision: str, size: int | None) -> None:
    """Do the work that is needed once on a machine."""
    if runnable(precision) == "int8":
        convert_once(folder, size)


def prepare_for_text() -> None:
    """Import what reading a text needs, which takes longer than loading the model."""
    with suppress(ImportError):
        import_module("search_or_label.features.embedding")
        import_module("transformers.models.siglip.modeling_siglip")


@lru_cache(maxsize=1)
def _last_embedder(
    folder: Path, precision: str, size: int | None, device: Device, _files: str
) -> Embedder:
    return open_embedder(folder, precision, size, device)


if __name__ == "__main__":
    for name, model in [*DEFAULT_MODELS.items(), ("siglip", SIGLIP_2)]:
        found = model_folder(model)
        make_ready(found, *precision_and_size(Space(name=name, model=model)))
        print(found)
