"""What each concept found, the photos around its cut, its likely misses, and its web images."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import NOT_JUDGED, PRESENT, Ints
from search_or_label.features.decoding import shrink, to_jpeg
from search_or_label.features.duplicates import kept_web_rows
from search_or_label.features.working_copies import read_pixels
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout, web_shard
from search_or_label.quality.drawing import uniform
from search_or_label.ranking import highest
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import data_uri
from search_or_label.report.shortlist import Shortlist
from search_or_label.study.snapshot import Snapshot

_SHOWN = 8
_THUMBNAIL_SIZE, _THUMBNAIL_QUALITY = 130, 65


@dataclass(frozen=True)
class Thumbnail:
    """A small picture, and its label if it has one."""

    image: str
    uri: str
    present: bool | None = None
    is_untagged: bool = False


def section(snapshot: Snapshot) -> Section | None:
    if snapshot.config.photos is None:
        return None
    quality, galleries = read_csv(snapshot.collection.layout.quality), {}
    listed = Shortlist.of(quality, MOST_CONCEPTS_DRAWN)
    drawn = listed.shown.index.tolist()
    snapshot.model.fit(drawn)
    for number in drawn:
        strips = _strips(snapshot, number)
        if strips := {title: strip for title, strip in strips.items() if strip}:
            galleries[snapshot.concepts[number].name] = strips
    if not galleries:
        return None
    thumbnails = [item for strips in galleries.values() for s in strips.values() for item in s]
    return render_section(
        "gallery",
        "What did it find?",
        quality=listed.shown.set_index("concept").to_dict("index"),
        galleries=galleries,
        any_judged=any(thumbnail.present is not None for thumbnail in thumbnails),
        left_out=len(listed.other_found),
    )


def _strips(snapshot: Snapshot, concept: int) -> dict[str, list[Thumbnail]]:
    tags, strip = snapshot.tags[concept], partial(_thumbnails, snapshot, concept)
    finds, ranked = tags.view("finds"), tags.view("all")
    undecided = ranked[tags.left_to_the_model[ranked]]
    above, below = undecided[tags.tagged[undecided]], undecided[~tags.tagged[undecided]]
    spread = np.unique(np.linspace(0, len(finds) - 1, min(_SHOWN, len(finds))).astype(int))
    # Drawn by their chances, so that they stand for all misses and not only for the nearest.
    further = below[_SHOWN // 2 :]
    luck = uniform(snapshot.library.keys[further]) / tags.belief.chance[further] ** 2
    misses = further[np.sort(np.argsort(luck)[:_SHOWN])]
    strips = {
        "Finds": strip(finds[spread]),
        "Around the cut": strip(above[-_SHOWN // 2 :])
        + strip(below[: _SHOWN // 2], are_untagged=True),
        "Likely misses": strip(misses, are_untagged=True),
    }
    if web_key := snapshot.collection.web_key(concept):
        strips["Web images"] = _web_strip(snapshot.collection.layout, web_key)
        if (by_search := snapshot.model[concept].scores.get("search")) is not None:
            strips["Top by those"] = strip(highest(by_search, _SHOWN))
    return strips


def _web_strip(layout: Layout, concept: str) -> list[Thumbnail]:
    images = hdf5.read_arrays(layout.screened(concept))["images"]
    shard = layout.working_copies(web_shard(concept))
    return [
        Thumbnail(images[row], _uri(shard, row)) for row in kept_web_rows(layout, concept)[:_SHOWN]
    ]


def _thumbnails(
    snapshot: Snapshot, concept: int, photos: Ints, *, are_untagged: bool = False
) -> list[Thumbnail]:
    library, labels = snapshot.library, snapshot.labels[concept].states
    frames = snapshot.model[concept].best_frames
    return [
        Thumbnail(
            library.images[photo],
            _uri(*snapshot.collection.working_copy(frames[photo])),
            None if labels[photo] == NOT_JUDGED else bool(labels[photo] == PRESENT),
            are_untagged,
        )
        for photo in photos[library.described[photos]]
    ]


def _uri(shard: Path, row: int) -> str:
    (pixels,) = read_pixels(shard, [row])
    return data_uri(to_jpeg(shrink(pixels, _THUMBNAIL_SIZE), _THUMBNAIL_QUALITY), "image/jpeg")
