"""The model file: every concept's model and threshold, with no photo and no pickle.

It is a ZIP archive, whose checksums show any damage. `model.json` names the concepts and the
feature spaces, and points to NumPy arrays beside it. An array that concepts share is stored once.
"""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from search_or_label.arrays import Floats
from search_or_label.cache import array_digest
from search_or_label.errors import StudyError
from search_or_label.features.regions import Regions
from search_or_label.files import written_whole
from search_or_label.models.concept_model import ConceptModel
from search_or_label.models.parts import NewPhotos
from search_or_label.settings.relations import Relations

FORMAT_VERSION = 2
"""Format 2 adds regions, rivals and the handpicked part, which a reader of 1 would skip."""

MOST_BYTES = 4 * 10**9
MOST_BYTES_OF_CONTENTS = 30 * 10**6
MOST_COMPRESSION = 10
"""An export is not compressed at all, and its arrays would hardly shrink."""

_FORMAT = "search-or-label model"
_CONTENTS = "model.json"
_DAMAGE = (
    BadZipFile,
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
    MemoryError,
)
"""Which of these a damaged archive raises depends on the byte that was hit."""


@dataclass(frozen=True)
class SavedModel:
    """A `Model` apart from its collection: it scores new photos, and learns no more.

    Attributes:
        spaces: How to describe a photo, as `Describer` takes it.
        thresholds: A concept that has none is never tagged.
    """

    spaces: list[dict[str, Any]]
    by_concept: dict[str, ConceptModel]
    thresholds: dict[str, float] = field(default_factory=dict)
    relations: Relations = field(default_factory=Relations)

    def decision_function(
        self, features: Sequence[Floats], regions: Sequence[Regions | None] = ()
    ) -> Floats:
        """From features (m, d) and regions in each space to `best` (m, concepts), or NaN."""
        photos = NewPhotos(features, regions)
        return np.column_stack([model.score_new(photos) for model in self.by_concept.values()])

    def save(self, path: Path) -> None:
        arrays, concepts = {}, []
        # What all concepts share is large, and must not be hashed for each of them.
        by_concept = {concept: model.to_arrays() for concept, model in self.by_concept.items()}
        distinct = {id(values): values for own in by_concept.values() for values in own.values()}
        digests = {key: array_digest(values) for key, values in distinct.items()}
        for concept, own in by_concept.items():
            members = {}
            for name, values in own.items():
                members[name] = f"arrays/{digests[id(values)]}.npy"
                arrays[members[name]] = values
            threshold = self.thresholds.get(concept, np.nan)
            stated = threshold if np.isfinite(threshold) else None
            concepts.append({"name": concept, "threshold": stated, "arrays": members})
        contents = {
            "format": _FORMAT,
            "format_version": FORMAT_VERSION,
            "spaces": self.spaces,
            "relations": asdict(self.relations),
            "concepts": concepts,
        }
        with written_whole(path) as partial, ZipFile(partial, "w") as archive:
            archive.writestr(ZipInfo(_CONTENTS), json.dumps(contents, indent=1))
            for member, values in arrays.items():
                with archive.open(member, "w") as file:
                    np.save(file, values, allow_pickle=False)
            _refuse_excess(archive, path)

    @classmethod
    def load(cls, path: Path) -> "SavedModel":
        if not path.is_file():
            raise StudyError(f"{path}: there is no such file. `export --format model` writes one.")
        try:
            with ZipFile(path) as archive:
                return _read_archive(archive, path)
        except _DAMAGE as error:
            raise StudyError(
                f"{path}: is damaged, or is no model file ({error}). Export or copy it again."
            ) from error


def _refuse_excess(archive: ZipFile, path: Path, packed: int = MOST_BYTES) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    most = min(MOST_BYTES, MOST_COMPRESSION * packed + MOST_BYTES_OF_CONTENTS)
    if unpacked > most or archive.getinfo(_CONTENTS).file_size > MOST_BYTES_OF_CONTENTS:
        raise StudyError(
            f"{path}: is too large. A model file may unpack to {MOST_BYTES // 10**9} GB and "
            f"{MOST_COMPRESSION} times its size, with {MOST_BYTES_OF_CONTENTS // 10**6} MB in "
            f"{_CONTENTS}. Export fewer concepts at a time, and do not compress the file."
        )


def _read_member(archive: ZipFile, name: str) -> bytes:
    """Unpack no more than its stated size, which only these two methods can be held to."""
    member = archive.getinfo(name)
    if member.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        raise ValueError("it has been compressed by an unusual method")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _read_archive(archive: ZipFile, path: Path) -> SavedModel:
    _refuse_excess(archive, path, path.stat().st_size)
    contents = json.loads(_read_member(archive, _CONTENTS))
    if contents["format"] != _FORMAT:
        raise ValueError("it is of another program")
    if contents["format_version"] > FORMAT_VERSION:
        raise StudyError(f"{path} was written by a newer search-or-label. Upgrade to read it.")

    @cache
    def array(member: str) -> Floats:
        return np.load(io.BytesIO(_read_member(archive, member)), allow_pickle=False)

    models, thresholds = {}, {}
    for concept in contents["concepts"]:
        arrays = {name: array(member) for name, member in concept["arrays"].items()}
        models[concept["name"]] = ConceptModel.from_arrays(arrays)
        if concept["threshold"] is not None:
            thresholds[concept["name"]] = float(concept["threshold"])
    return SavedModel(
        contents["spaces"], models, thresholds, Relations(**contents.get("relations", {}))
    )
