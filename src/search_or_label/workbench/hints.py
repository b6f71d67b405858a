"""What helps a person with a task: keywords to suggest, and examples of a concept."""

import base64
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np

from search_or_label.arrays import PRESENT, Floats
from search_or_label.errors import StudyError
from search_or_label.features.duplicates import kept_web_rows
from search_or_label.features.working_copies import read_jpegs
from search_or_label.layout import web_shard
from search_or_label.library.boxes import split_fragment
from search_or_label.ranking import normalise
from search_or_label.study.collection import Collection
from search_or_label.study.places import crops_of
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.pictures import PhotoReader

SUGGESTIONS, EXAMPLES = 6, 4
_LOG_ODDS_PER_DEVIATION = 1.5
"""Only the order of the suggestions matters, so a rough calibration will do."""


def suggestions(snapshot: Snapshot, photo: int) -> list[str]:
    """The likeliest concepts that are still open, by their frequencies and their scores."""
    collection, labels = snapshot.collection, list(snapshot.labels)
    # A tagged photo changes every concept's labels, and the next one cannot wait for their models.
    deviations = collection.cache.get(
        "suggestions", collection.digest, partial(_deviations, snapshot)
    )
    found, seen = np.transpose([(settled.found, settled.seen) for settled in labels])
    log_odds = np.log(found + 1) - np.log(seen - found + 10)
    order = np.argsort(-log_odds - _LOG_ODDS_PER_DEVIATION * deviations[:, photo], kind="stable")
    still_open = (concept for concept in order if not labels[concept].answered[photo])
    return [snapshot.concepts[concept].name for concept in islice(still_open, SUGGESTIONS)]


def examples(snapshot: Snapshot, concept: int, pictures: PhotoReader) -> list[dict[str, str]]:
    """A concept's own examples and its clearest labelled photos, filled up with web images."""
    present = np.flatnonzero(snapshot.labels[concept].states == PRESENT)
    clearest = present[np.argsort(-snapshot.model[concept].best[present])][:EXAMPLES]
    given = snapshot.collection.inputs.examples.get(snapshot.concepts[concept].key, ())
    images = dict.fromkeys(
        [*(split_fragment(name)[0] for name in given), *snapshot.library.images[clearest]]
    )
    photos = np.flatnonzero(snapshot.library.finder.mask(list(images)[: 2 * EXAMPLES]))
    crops = {
        snapshot.library.images[p]: box for p, box in crops_of(snapshot, concept, photos).items()
    }

    def picture(image: str) -> bytes | None:
        crop = crops.get(image)
        time = math.nan if crop is None or crop.time is None else crop.time
        return pictures.jpeg(image, time=time, crop=crop) or pictures.jpeg(image)

    found = chain(
        (("labelled", jpeg) for jpeg in map(picture, images) if jpeg),
        (("web", jpeg) for jpeg in _web_images(snapshot.collection, concept)),
    )
    return [
        {"source": source, "uri": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
        for source, jpeg in islice(found, EXAMPLES)
    ]


def _deviations(snapshot: Snapshot) -> Floats:
    """(concepts, photos) Standard scores, and 0 where there is none."""
    deviations = np.zeros((len(snapshot.concepts), len(snapshot.library)), dtype=np.float16)
    awake = snapshot.tags.awake
    for concept, column in zip(awake, snapshot.model.fit(awake), strict=True):
        scored = ~np.isnan(column.best)
        deviations[concept, scored] = normalise(column.best[scored])
    return deviations


def _web_images(collection: Collection, concept: int) -> Iterator[bytes]:
    layout, key = collection.layout, collection.web_key(concept)
    # A run may be replacing them.
    with suppress(StudyError):
        if key:
            yield from read_jpegs(layout.working_copies(web_shard(key)), kept_web_rows(layout, key))
