"""A pretrained model's files and arithmetic, settled without the cost of importing PyTorch."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from search_or_label.errors import StudyError
from search_or_label.features import hardware
from search_or_label.files import read_json
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2, Device, Space

# Half the work of its usual 224. SigLIP was trained at one size only, and is left at that.
_REDUCED_SIZES = {DEFAULT_MODELS["dinov2"]: 168}

_MEASURED_IN_INT8 = {*DEFAULT_MODELS.values(), SIGLIP_2}

EMBEDDING_VERSION = 2
"""Raise it when `embedding` gives other vectors, so that studies embed their photos again."""

_INDEX = "model.safetensors.index.json"
_FURTHER_FILES = (
    *("preprocessor_config.json", "tokenizer.json", "tokenizer_config.json", "added_tokens.json"),
    *("special_tokens_map.json", "spiece.model", "tokenizer.model", "vocab.json", "vocab.txt"),
    *("merges.txt", "model.safetensors", _INDEX),
)


def precision_and_size(space: Space, device: Device = "auto") -> tuple[str, int | None]:
    """Settle what a space leaves open. A size of None is the model's own.

    Where `auto` finds no faster arithmetic, it takes a smaller picture. A named precision never
    does, so a study that names one gets the same vectors whichever machine starts it.
    """
    if space.precision != "auto":
        return space.precision, space.size
    if space.model in _MEASURED_IN_INT8 and hardware.gains_by_int8(device):
        return "int8", space.size
    precision = hardware.float_precision(device)
    is_slow = precision == "float32" and hardware.device(device) == "cpu"
    return precision, space.size or (_REDUCED_SIZES.get(str(space.model)) if is_slow else None)


def reading_of(folder: Path) -> dict[str, int]:
    """What is unusual in how a model is read. Features that were made without it are stale."""
    config = read_json(folder / "config.json")
    preprocessing = read_json(folder / "preprocessor_config.json")
    is_uncropped = "crop_size" in preprocessing and not preprocessing.get("do_center_crop", True)
    unusual = {
        "side": is_uncropped and picture_side(folder),
        "registers": config.get("num_register_tokens"),
    }
    return {name: value for name, value in unusual.items() if value}


def gives_tokens(folder: Path) -> bool:
    """A model of pictures alone does. One that has a second tower pools them in its own way."""
    return "vision_config" not in read_json(folder / "config.json")


def model_source(fingerprint: Mapping[str, Any], root: Path) -> str:
    """A hub's name as it is, and a local model's folder in full."""
    model = fingerprint["model"]
    return str((root / model).absolute()) if fingerprint.get("files") else model


def model_folder(model: str, *, needs_text: bool = False, revision: str | None = None) -> Path:
    """Return the folder of a local or hub model, which is downloaded if it is not in the cache."""
    folder = Path(model) if Path(model).is_dir() else _download(model, revision)
    for needed in ("config.json", "preprocessor_config.json", "*.safetensors"):
        if not any(folder.glob(needed)):
            raise StudyError(f"The model '{model}' has no {needed}, so it cannot embed photos.")
    if needs_text and "text_config" not in read_json(folder / "config.json"):
        raise StudyError(f"The model '{model}' cannot embed text, so it cannot replace SigLIP.")
    picture_side(folder)
    return folder.resolve()


def model_files(folder: Path) -> dict[str, list[int]]:
    """The size and the time of each file of a local model. One from the hub has none."""
    files = sorted(path for path in folder.glob("*") if path.is_file())
    return {path.name: [path.stat().st_size, path.stat().st_mtime_ns] for path in files}


def is_cached(model: str) -> bool:
    with suppress(ImportError):
        from huggingface_hub import try_to_load_from_cache

        return isinstance(try_to_load_from_cache(model, "model.safetensors"), str)
    return False


def picture_side(folder: Path) -> int:
    """The side of the square that a model was trained on."""
    preprocessing = read_json(folder / "preprocessor_config.json")
    crop_size = preprocessing.get("do_center_crop", True) and preprocessing.get("crop_size")
    match crop_size or preprocessing.get("size"):
        case int(side) | [int(side), _] | {"height": int(side)} | {"shortest_edge": int(side)}:
            return side
    is_flexible = "max_num_patches" in preprocessing
    cause = "takes each photo in its own shape" if is_flexible else "names no size"
    raise StudyError(
        f"The model in {folder} {cause}, by its preprocessor_config.json. Choose one with a fixed "
        "size, or bring its vectors as a `file`."
    )


def _download(model: str, revision: str | None) -> Path:
    """Return the folder of a model from the hub, fetching what the cache lacks.

    A model that the cache has whole needs no hub, which a proxy may refuse in any way.
    """
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    def cached(name: str) -> Any:
        return try_to_load_from_cache(model, name, revision=revision)

    folder = None
    try:
        config = cached("config.json")
        folder = Path(config).parent if isinstance(config, str) else None
        # The cache also notes which files a model lacks.
        if folder and _has_weights(folder) and None not in map(cached, _FURTHER_FILES):
            return folder
        # Files are asked for by name, as transformers does: a mirror of the hub may not list them.
        fetched = Path(hf_hub_download(model, "config.json", revision=revision)).parent
        for name in _FURTHER_FILES:
            with suppress(errors.EntryNotFoundError):
                hf_hub_download(model, name, revision=revision)
        for name in _weight_files(fetched) - set(_FURTHER_FILES):
            hf_hub_download(model, name, revision=revision)
        return fetched
    except Exception as error:  # The hub's client passes on those of its HTTP library as they are.
        if folder and _has_weights(folder):
            return folder
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise StudyError(
            f"The model '{model}' is not a folder, and could not be fetched from huggingface.co "
            f"({cause}). Check its name and the network."
        ) from error


def _weight_files(folder: Path) -> set[str]:
    index = folder / _INDEX
    return set(read_json(index)["weight_map"].values()) if index.exists() else {"model.safetensors"}


def _has_weights(folder: Path) -> bool:
    return all((folder / name).exists() for name in _weight_files(folder))
