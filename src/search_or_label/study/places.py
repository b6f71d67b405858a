"""Where in its photos a concept is: as somebody has pointed out, or else as its model sees it."""

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats, Ints
from search_or_label.library.boxes import WHOLE_PICTURE, Box
from search_or_label.models.pointing import crop_around
from search_or_label.study.snapshot import Snapshot

_MARGIN = 1.5
"""A person's box holds the whole thing, and so needs less around it than a region does."""


def places_of(snapshot: Snapshot, concept: int, photos: Ints) -> Floats:
    """(photos, 5) As `Box`, with NaN for no time. With nothing to go by, it is the whole photo."""
    column, places = snapshot.model[concept], np.empty((len(photos), len(Box._fields)))
    places[:, :4], places[:, 4] = WHOLE_PICTURE[:4], snapshot.best_times(concept)[photos]
    if column.pointer:
        described = snapshot.library.described[photos]
        places[described, :4] = column.pointer.boxes(column.best_frames[photos[described]])
    pointed = snapshot.labels[concept].boxes
    pointed = pointed.among(pointed.present)
    rows = pd.Index(pointed.rows).get_indexer(pd.Index(photos))
    places[rows >= 0] = pointed.boxes[rows[rows >= 0]]
    return places.round(4)


def crops_of(snapshot: Snapshot, concept: int, photos: Ints) -> dict[int, Box]:
    """What a grid should show of those photos in which the concept is too small for a thumbnail."""
    pointer = snapshot.model[concept].pointer
    if not (pointer and pointer.is_small):
        return {}
    pointed, crops = snapshot.labels[concept].boxes, {}
    for photo, place in zip(photos.tolist(), places_of(snapshot, concept, photos), strict=True):
        box = Box.of(place)
        is_pointed_out = photo in pointed.rows[pointed.present]
        crop = box.resized(_MARGIN * box.w, _MARGIN * box.h) if is_pointed_out else crop_around(box)
        if crop.is_small:
            crops[photo] = Box.of(np.array(crop, dtype=float))
    return crops


def tabulate_places(snapshot: Snapshot, concept: int, photos: Ints) -> pd.DataFrame:
    """`image, x, y, w, h`, and `time` if there are clips."""
    table = pd.DataFrame(places_of(snapshot, concept, photos), columns=list(Box._fields))
    table.insert(0, "image", pd.Series(snapshot.library.images[photos], dtype="str"))
    return table if snapshot.library.frames.has_clips else table.drop(columns="time")


def with_places(snapshot: Snapshot, tags: pd.DataFrame) -> pd.DataFrame:
    """Add `x, y, w, h` to a table of `image` and `concept`."""
    boxes, collection = np.empty((len(tags), 4)), snapshot.collection
    photos = tags["image"].map(snapshot.library.finder.places).to_numpy(int)
    for name, rows in tags.groupby("concept").indices.items():
        boxes[rows] = places_of(snapshot, collection.concept_named(str(name)), photos[rows])[:, :4]
    return tags.assign(**dict(zip("xywh", boxes.T, strict=True)))
