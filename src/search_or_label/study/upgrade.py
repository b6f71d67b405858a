"""One-time steps for a study that release 07118bf or an earlier one has stored."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.cache import digest
from search_or_label.labels.placing import ListedLabels, Placer
from search_or_label.labels.records import AuditRecord
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.promises import Subjects
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from search_or_label.study.outline import Outline


def name_released_audit(
    layout: Layout, audit: AuditRecord, answers: pd.DataFrame
) -> AuditRecord | None:
    """Name the tags and the sample of an audit in a label store of format 3, or return None.

    Such an audit numbers them as a run's results did, and held only while those had its
    `fingerprint`. Where the scores have been deleted since, its own answers show whether the
    numbering still holds: each must then be about one of its tags.
    """
    concepts, (tags, _) = Outline.read(layout).concepts, FrozenTags.from_bytes(audit.tags)
    library = Library.from_catalogue(hdf5.read_arrays(layout.catalogue))
    if tags.photos.max() >= len(library) or tags.concepts.max() >= len(concepts):
        return None
    placed = Placer(library.finder, concepts, Relations(), ListedLabels.none()).place(answers)
    frozen = pd.DataFrame({"concept": tags.concepts, "photo": tags.photos, "tag": range(len(tags))})
    sample = placed.merge(frozen)
    files = [layout.scores(concept.key) for concept in concepts]
    if all(file.exists() for file in files) and not layout.overview.exists():
        holds = _released_fingerprint(library, concepts, files) == audit.fingerprint
    else:
        given, matched = ((rows["answer"] > audit.after_answer).sum() for rows in (placed, sample))
        holds = given == matched > 0
    if not holds:
        return None
    subjects = Subjects.of(tags, [concept.name for concept in concepts], library)
    return audit._replace(
        subjects=replace(subjects, allows_for_borderline=False).to_bytes(),
        questions=_deciding_answers(sample),
    )


def _deciding_answers(sample: pd.DataFrame) -> list[tuple[str, str, int]]:
    """That release asked again and went by the majority. Keep one answer a tag that says so."""
    votes = (sample["state"] == PRESENT).astype(int) - (sample["state"] == ABSENT)
    is_confirmed = votes.groupby(sample["tag"]).transform("sum") > 0
    deciding = sample[(sample["state"] == PRESENT) == is_confirmed]
    deciding = deciding.drop_duplicates("tag").drop_duplicates(["task", "image"])
    return list(zip(deciding["task"], deciding["image"], deciding["tag"].tolist(), strict=True))


def _released_fingerprint(library: Library, concepts: Sequence[Concept], files: list[Path]) -> str:
    scores = [pd.read_parquet(file, columns=["best"])["best"].to_numpy(float) for file in files]
    pixels = np.array([int(hashed[:16] or "0", 16) for hashed in library.hashes], dtype=np.uint64)
    keys, has_new_photos = [concept.key for concept in concepts], False
    return digest([library.images, keys, [pixels, *scores], has_new_photos])


def remove_released_models(layout: Layout) -> None:
    """Free the space of the files for each concept, whose place the cache has taken."""
    for name in ("models", "fitted", "facts", "bases"):
        shutil.rmtree(layout.results / name, ignore_errors=True)
