"""One-time steps for a study that release 07118bf or an earlier one has stored."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.cache import digest
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.promises import Subjects
from search_or_label.settings.concepts import Concept
from search_or_label.study.outline import Outline


def released_subjects(
    layout: Layout, fingerprint: str, content: bytes, sample: pd.DataFrame
) -> bytes | None:
    """Name the concepts and photos of an audit in a label store of format 3, or return None.

    Such an audit numbers them as a run's results did, and held only while those had its
    `fingerprint`. Where the scores have been deleted since, its `sample` shows whether the
    numbering still holds: every answer must then be about one of its tags.
    """
    concepts, (tags, _) = Outline.read(layout).concepts, FrozenTags.from_bytes(content)
    library = Library.from_catalogue(hdf5.read_arrays(layout.catalogue))
    files = [layout.scores(concept.key) for concept in concepts]
    if all(file.exists() for file in files) and not layout.overview.exists():
        holds = _released_fingerprint(library, concepts, files) == fingerprint
    else:
        holds = _is_sample_of(sample, tags, library, concepts)
    if not holds:
        return None
    subjects = Subjects.of(tags, [concept.name for concept in concepts], library)
    return replace(subjects, allows_for_borderline=False).to_bytes()


def _released_fingerprint(library: Library, concepts: Sequence[Concept], files: list[Path]) -> str:
    scores = [pd.read_parquet(file, columns=["best"])["best"].to_numpy(float) for file in files]
    pixels = np.array([int(hashed[:16] or "0", 16) for hashed in library.hashes], dtype=np.uint64)
    keys, has_new_photos = [concept.key for concept in concepts], False
    return digest([library.images, keys, [pixels, *scores], has_new_photos])


def _is_sample_of(
    sample: pd.DataFrame, tags: FrozenTags, library: Library, concepts: Sequence[Concept]
) -> bool:
    if sample.empty or tags.photos.max() >= len(library) or tags.concepts.max() >= len(concepts):
        return False
    pairs = zip(tags.concepts, tags.photos, strict=True)
    frozen = {(concepts[concept].name, *library.photo(photo)) for concept, photo in pairs}
    return frozen.issuperset(sample[["name", "image", "pixels"]].itertuples(index=False, name=None))


def remove_released_models(layout: Layout) -> None:
    """Free the space of the files for each concept, whose place the cache has taken."""
    for name in ("models", "fitted", "facts", "bases"):
        shutil.rmtree(layout.results / name, ignore_errors=True)
