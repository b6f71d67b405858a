"""Planning the feature spaces. A space's plan file is the fingerprint of its shards."""

from importlib.util import find_spec
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.features.spaces import CLASSIC_SPACES, classic_space
from search_or_label.features.weights import EMBEDDING_VERSION, precision_and_size
from search_or_label.study.config.base import nearest
from search_or_label.study.config.inputs import DEFAULT_MODELS, Space


def fingerprint(space: Space) -> dict[str, object]:
    """Return all that decides a space's vectors, besides the photos."""
    if space.file:
        return {"file": str(space.file)}
    if space.model:
        return _embedding_fingerprint(space, space.model)
    if space.name not in CLASSIC_SPACES:
        suggestion = nearest(space.name, [*CLASSIC_SPACES, *DEFAULT_MODELS])
        raise StudyError(f"`spaces`: unknown space '{space.name}'; did you mean '{suggestion}'?")
    return {"version": classic_space(space.name).VERSION}


def _embedding_fingerprint(space: Space, model: str) -> dict[str, object]:
    if not (find_spec("torch") and find_spec("transformers")):
        raise StudyError(
            f"The space '{space.name}' needs the `deep` extra (PyTorch and transformers). "
            "In the project's folder, run `make deep`, or `pip install '.[deep]'`."
        )
    local_files = sorted(path for path in Path(model).glob("*") if path.is_file())
    precision, size = precision_and_size(space)
    return {
        "version": EMBEDDING_VERSION,
        "model": model,
        "files": {
            path.name: [path.stat().st_size, path.stat().st_mtime_ns] for path in local_files
        },
        "precision": precision,
        "size": size,
        "embeds_text": space.embeds_text,
    }
