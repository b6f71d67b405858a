"""What each concept found, the photos around its cut, its likely misses, and its web images."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from search_or_label import hdf5
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.features.decoding import shrink, to_jpeg
from search_or_label.features.working_copies import read_pixels
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout, web_shard
from search_or_label.papers.kennedy.agreement import top
from search_or_label.project.assessed import SHOWN, Assessed, Showcase
from search_or_label.project.catalogue import Catalogue, kept_web_rows
from search_or_label.project.fitted import read_best_times
from search_or_label.project.results import read_scores
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import data_uri
from search_or_label.workflow.plan import Summary

_THUMBNAIL_SIZE, _THUMBNAIL_QUALITY = 130, 65


@dataclass(frozen=True)
class Thumbnail:
    image: str
    uri: str
    present: bool | None = None
    is_untagged: bool = False


def section(layout: Layout, study: Summary) -> Section | None:
    if study.config.photos is None:
        return None
    catalogue = Catalogue.read(layout)
    assessed, quality = Assessed.read(layout), read_csv(layout.quality).set_index("concept")
    galleries = {}
    for concept in study.concepts[:MOST_CONCEPTS_DRAWN]:
        strips = _own_strips(catalogue, concept.key, assessed.concepts[concept.name].showcase)
        if study.config.web:
            strips["Web images"] = _web_strip(layout, concept.key)
            strips["Top by those"] = _search_strip(catalogue, concept.key)
        if strips := {title: strip for title, strip in strips.items() if strip}:
            galleries[concept.name] = strips
    if not galleries:
        return None
    thumbnails = [item for strips in galleries.values() for s in strips.values() for item in s]
    return render_section(
        "gallery",
        "What did it find?",
        quality=quality.to_dict("index"),
        galleries=galleries,
        any_judged=any(thumbnail.present is not None for thumbnail in thumbnails),
        left_out=len(study.concepts[MOST_CONCEPTS_DRAWN:]),
    )


def _web_strip(layout: Layout, concept: str) -> list[Thumbnail]:
    images = hdf5.read_arrays(layout.screened(concept))["images"]
    shard = web_shard(concept)
    return [
        Thumbnail(images[row], _uri(layout.working_copies(shard), row))
        for row in kept_web_rows(layout, concept)[:SHOWN]
    ]


def _own_strips(catalogue: Catalogue, concept: str, shown: Showcase) -> dict[str, list[Thumbnail]]:
    strip = partial(_thumbnails, catalogue, concept)
    return {
        "Finds": strip(shown.finds),
        "Around the cut": strip(shown.above_cut) + strip(shown.below_cut, are_untagged=True),
        "Likely misses": strip(shown.misses, are_untagged=True),
    }


def _search_strip(catalogue: Catalogue, concept: str) -> list[Thumbnail]:
    scores = read_scores(catalogue.layout, concept).get("search")
    return [] if scores is None else _thumbnails(catalogue, concept, top(scores, SHOWN).tolist())


def _thumbnails(
    catalogue: Catalogue, concept: str, photos: list[int], *, are_untagged: bool = False
) -> list[Thumbnail]:
    labels, times = catalogue.labels(concept), read_best_times(catalogue, concept)
    return [
        Thumbnail(
            catalogue.images[photo],
            _uri(*catalogue.working_copy(photo, times[photo])),
            None if labels[photo] == NOT_JUDGED else bool(labels[photo] == PRESENT),
            are_untagged,
        )
        for photo in photos
    ]


def _uri(shard: Path, row: int) -> str:
    (pixels,) = read_pixels(shard, [row])
    return data_uri(to_jpeg(shrink(pixels, _THUMBNAIL_SIZE), _THUMBNAIL_QUALITY), "image/jpeg")
