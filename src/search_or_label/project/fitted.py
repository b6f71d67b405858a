"""A concept's fitted model as a run stores it, with all that says what it was made from."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Keys
from search_or_label.errors import StudyError
from search_or_label.files import digest, read_json
from search_or_label.layout import Layout
from search_or_label.library.shards import is_fresh
from search_or_label.models.evidence import Scores
from search_or_label.models.learners import LEARNERS
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.results import RUN_FIRST, read_space_scores
from search_or_label.settings.concepts import Concept
from search_or_label.workflow.plan import space_names

Arrays = dict[str, NDArray[Any]]


def fit_concept(catalogue: Catalogue, concept: str) -> tuple[Scores, Arrays]:
    """Fuse what was trained in each space. Return the collection's scores, and the arrays to store.

    Besides those of `FittedModel` they are `pixels`, `untagged` and the `times` of clips' best
    keyframes, with a row for each scored photo, and as JSON the `feature_spaces` and the
    digests of the `sources`.
    """
    layout, keyframes = catalogue.layout, catalogue.keyframes
    evidence = catalogue.frame_evidence(concept)
    spaces = read_space_scores(layout, concept)
    learner = LEARNERS[read_json(layout.setting("learner"))]
    model = learner.fuse(spaces, evidence).on_one_scale(spaces, evidence)
    scores, arrays = model.score_collection(spaces, evidence), model.to_arrays()
    if model.lacks_evidence_of_new_photos(evidence):
        arrays["untagged"] = keyframes.highest(model.score_untagged(spaces, evidence))
    if keyframes.has_clips:
        best = scores.get("best", np.zeros(len(keyframes.owners)))
        arrays["times"] = keyframes.times[keyframes.best(best)]
    scores = {name: keyframes.highest(own) for name, own in scores.items()}
    described = [
        describe_space(layout, name, json.loads(trained["fingerprint"][0]))
        for name, trained in zip(space_names(layout), spaces, strict=True)
    ]
    texts = {"feature_spaces": described, "sources": _planned_sources(layout, concept)}
    hashes = [""] * len(catalogue) if catalogue.hashes is None else catalogue.hashes
    return scores, arrays | {"pixels": short_hashes(hashes)} | {
        name: np.array([json.dumps(content)], dtype=object) for name, content in texts.items()
    }


def read_fitted(layout: Layout, concept: Concept, *names: str) -> Arrays:
    """Return the arrays of `fit_concept`: those of `names` that there are, or all."""
    if not (path := layout.fitted(concept.key)).exists():
        return _fit_as_release_one_did(layout, concept)
    with hdf5.opened(path) as file:
        stored = [name for name in names if name in file]
    return hdf5.read_arrays(path, *stored)


def read_best_times(catalogue: Catalogue, concept: str) -> Floats:
    """The second of each clip's best keyframe, else of its middle one. NaN for a photo."""
    fitted, middle = catalogue.layout.fitted(concept), catalogue.keyframes.times[: len(catalogue)]
    if catalogue.keyframes.has_clips and is_fresh(fitted, catalogue.layout.catalogue):
        return hdf5.read_arrays(fitted, "times")["times"]
    return middle


def short_hashes(hashes: Iterable[str]) -> Keys:
    """Eight bytes tell pictures apart as well, and every concept stores them. 0 is unknown."""
    return np.array([int(pixels[:16] or "0", 16) for pixels in hashes], dtype=np.uint64)


def describe_space(layout: Layout, name: str, fingerprint: dict[str, Any]) -> dict[str, Any]:
    space = {"name": name, "decoder": read_json(layout.decoder)["version"], **fingerprint}
    if "model" in space:
        folder = Path(read_json(layout.weights(name))["folder"])
        # A cached model's folder is named after its revision, which the hub may move past.
        space["revision"] = None if space["files"] else folder.name
    return space


def _planned_sources(layout: Layout, concept: str) -> dict[str, str]:
    if layout.concept_sources(concept).exists():
        return read_json(layout.concept_sources(concept))
    labels = read_json(layout.concept_labels(concept))
    return {
        "labels": digest([labels, labels["complete"] and digest(read_json(layout.covered))]),
        "rough tags": digest(read_json(layout.concept_tags(concept))),
    }


def _fit_as_release_one_did(layout: Layout, concept: Concept) -> Arrays:
    """That release stored no fused model. It can be made again while the plan has not moved on."""
    key = concept.key
    needed = [layout.catalogue, layout.concept_facts(key)]
    if all(path.exists() for path in needed):
        catalogue, facts = Catalogue.read(layout), read_json(layout.concept_facts(key))["facts"]
        evidence = replace(catalogue.evidence(key), labels=catalogue.labels(key))
        counts = (evidence.labels != NOT_JUDGED, evidence.labels == PRESENT, evidence.tagged)
        trained_on = [facts[name] for name in ("photos", "judged", "positives", "tagged")]
        if trained_on == [len(catalogue), *map(np.count_nonzero, counts)]:
            return fit_concept(catalogue, key)[1]
    raise StudyError(f"'{concept.name}' has no scores yet. {RUN_FIRST}")
