"""One-time steps for a study that release 07118bf or an earlier one has stored."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.cache import digest
from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.promises import Subjects
from search_or_label.study.outline import Outline


def released_subjects(layout: Layout, fingerprint: str, tags: bytes) -> bytes | None:
    """Name the concepts and photos of an audit in a label store of format 3.

    Such an audit numbers them as a run's results did, and held only while those had its
    `fingerprint`. If they no longer have, it is void, and the result is None.
    """
    try:
        concepts = Outline.read(layout).concepts
        library = Library.from_catalogue(hdf5.read_arrays(layout.catalogue))
        scores = [
            pd.read_parquet(layout.scores(concept.key), columns=["best"])["best"].to_numpy(float)
            for concept in concepts
        ]
    except (StudyError, OSError):
        return None
    pixels = np.array([int(hashed[:16] or "0", 16) for hashed in library.hashes], dtype=np.uint64)
    keys, has_new_photos = [concept.key for concept in concepts], False
    if digest([library.images, keys, [pixels, *scores], has_new_photos]) != fingerprint:
        return None
    names = [concept.name for concept in concepts]
    subjects = Subjects.of(FrozenTags.from_bytes(tags)[0], names, library)
    return replace(subjects, allows_for_borderline=False).to_bytes()


def remove_released_models(layout: Layout) -> None:
    """Free the space of the files for each concept, whose place the cache has taken."""
    for name in ("models", "fitted", "facts", "bases"):
        shutil.rmtree(layout.results / name, ignore_errors=True)
