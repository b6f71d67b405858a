"""Scoring photos from outside the collection with a finished run's models."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats
from search_or_label.errors import StudyError
from search_or_label.features.decoding import UnreadablePhotoError, decode, from_jpeg, to_jpeg
from search_or_label.features.spaces import describe_copies
from search_or_label.files import read_json
from search_or_label.models.evidence import Scores
from search_or_label.models.learners import LEARNERS
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.planning.spaces import fingerprint
from search_or_label.steps.score_files import read_space_scores
from search_or_label.steps.tagging import trained_on
from search_or_label.study import layout
from search_or_label.study.concepts import Concept
from search_or_label.study.config.inputs import Space


def describe(paths: Sequence[Path], spaces: Sequence[Space]) -> list[Floats]:
    """Return the photos' features (m, d) in each space, as a run would compute them."""
    if from_file := [space.name for space in spaces if space.file]:
        raise StudyError(f"The space '{from_file[0]}' is a file, which has no new photos in it.")
    copies = [_working_copy(path) for path in paths]
    return [_features(space, copies) for space in spaces]


def score(concept: Concept, catalogue: Catalogue, learner: str, features: list[Floats]) -> Floats:
    """Return `best` for each photo, or NaN if the concept has no model."""
    evidence = catalogue.evidence(concept.key)
    planned = {
        "photos": len(catalogue),
        "judged": (evidence.labels != NOT_JUDGED).sum(),
        "positives": (evidence.labels == PRESENT).sum(),
        "tagged": evidence.tagged.sum(),
    }
    if planned != trained_on(concept):
        raise StudyError("The last run did not finish. Do `search-or-label run` first.")
    scores = LEARNERS[learner].score_new(read_space_scores(concept.key), evidence, features)
    return scores.get("best", np.full(len(features[0]), np.nan))


def require_current_models(concepts: Sequence[Concept], spaces: Sequence[Space]) -> None:
    """Refuse models whose features were made otherwise than `describe` would make them now."""
    for concept in concepts:
        for space, arrays in zip(spaces, read_space_scores(concept.key), strict=True):
            if not _is_current(space, arrays):
                raise StudyError(
                    f"The space '{space.name}' has changed since its models were trained, by a "
                    "setting or an upgrade. Do `search-or-label run` first."
                )


def _is_current(space: Space, arrays: Scores) -> bool:
    if "fingerprint" not in arrays:
        return False
    in_use = read_json((layout.weights if space.model else layout.space_plan)(space.name))
    in_use["version"] = fingerprint(space).get("version")
    trained = json.loads(arrays["fingerprint"][0])
    return all(in_use.get(name) == value for name, value in trained.items())


def _working_copy(path: Path) -> bytes:
    try:
        return to_jpeg(decode(path))
    except UnreadablePhotoError as error:
        raise StudyError(f"{path}: {error}.") from error


def _features(space: Space, copies: Sequence[bytes]) -> Floats:
    if space.model:
        # PyTorch is an optional extra.
        from search_or_label.steps.embed_photos import load_embedder

        return load_embedder(space.name).embed_photos(map(from_jpeg, copies))
    return describe_copies(space.name, copies)
