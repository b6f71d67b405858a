"""The model file: every concept's model and threshold, with no photo and no pickle.

It is a ZIP archive, whose checksums show any damage. `model.json` names the concepts and the
feature spaces, and points to NumPy arrays beside it. An array that concepts share is stored once.
"""

import io
import json
import zlib
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from search_or_label.arrays import Floats, array_digest
from search_or_label.errors import StudyError
from search_or_label.files import written_whole
from search_or_label.models.fitted import FittedModel
from search_or_label.settings.relations import Relations

FORMAT_VERSION = 1

_FORMAT = "search-or-label model"
_CONTENTS = "model.json"


@dataclass(frozen=True)
class Models:
    spaces: list[dict[str, Any]]
    """As `Describer` takes them."""
    by_concept: dict[str, FittedModel]
    thresholds: dict[str, float] = field(default_factory=dict)
    """A concept that has none is never tagged."""
    relations: Relations = field(default_factory=Relations)


def write_models(path: Path, models: Models) -> None:
    arrays, concepts = {}, []
    for concept, model in models.by_concept.items():
        members = {}
        for name, values in model.to_arrays().items():
            members[name] = f"arrays/{array_digest(values)}.npy"
            arrays[members[name]] = values
        threshold = models.thresholds.get(concept, np.nan)
        stated = threshold if np.isfinite(threshold) else None
        concepts.append({"name": concept, "threshold": stated, "arrays": members})
    contents = {"format": _FORMAT, "format_version": FORMAT_VERSION, "spaces": models.spaces}
    contents["relations"] = asdict(models.relations)
    with written_whole(path) as partial, ZipFile(partial, "w") as archive:
        archive.writestr(
            ZipInfo(_CONTENTS), json.dumps(contents | {"concepts": concepts}, indent=1)
        )
        for member, values in arrays.items():
            with archive.open(member, "w") as file:
                np.save(file, values, allow_pickle=False)


def read_models(path: Path) -> Models:
    if not path.is_file():
        raise StudyError(f"{path}: there is no such file. `export --format model` writes one.")
    try:
        with ZipFile(path) as archive:
            return _read_archive(archive, path)
    except (
        BadZipFile,
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
    ) as error:
        # Which of these a damaged archive raises depends on the byte that was hit.
        raise StudyError(
            f"{path}: is damaged, or is no model file ({error}). Export or copy it again."
        ) from error


def _read_archive(archive: ZipFile, path: Path) -> Models:
    contents = json.loads(archive.read(_CONTENTS))
    if contents["format"] != _FORMAT:
        raise ValueError("it is of another program")
    if contents["format_version"] > FORMAT_VERSION:
        raise StudyError(f"{path} was written by a newer search-or-label. Upgrade to read it.")

    @cache
    def array(member: str) -> Floats:
        return np.load(io.BytesIO(archive.read(member)), allow_pickle=False)

    models, thresholds = {}, {}
    for concept in contents["concepts"]:
        arrays = {name: array(member) for name, member in concept["arrays"].items()}
        models[concept["name"]] = FittedModel.from_arrays(arrays)
        if concept["threshold"] is not None:
            thresholds[concept["name"]] = float(concept["threshold"])
    return Models(
        contents["spaces"], models, thresholds, Relations(**contents.get("relations", {}))
    )
