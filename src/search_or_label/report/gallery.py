"""Each concept's web images beside its top-ranked photos."""

from dataclasses import dataclass
from pathlib import Path

from search_or_label import hdf5
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.features.decoding import shrink, to_jpeg
from search_or_label.features.working_copies import read_pixels
from search_or_label.gain.agreement import top
from search_or_label.project.catalogue import Catalogue, kept_web_rows
from search_or_label.project.paths import Project, web_shard
from search_or_label.project.plan import Summary
from search_or_label.project.results import read_scores
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import MODEL_NAMES, data_uri

_PER_STRIP = 8
_THUMBNAIL_SIZE, _THUMBNAIL_QUALITY = 150, 70


@dataclass(frozen=True)
class Thumbnail:
    image: str
    uri: str
    present: bool | None = None


def section(project: Project, study: Summary) -> Section | None:
    if study.config.photos is None:
        return None
    catalogue = Catalogue.read(project)
    galleries = {}
    for concept in study.concepts[:MOST_CONCEPTS_DRAWN]:
        strips = {"Web images": _web_strip(project, concept.key) if study.config.web else []}
        strips |= _ranked_strips(catalogue, concept.key)
        if strips := {title: strip for title, strip in strips.items() if strip}:
            galleries[concept.name] = strips
    if not galleries:
        return None
    thumbnails = [item for strips in galleries.values() for s in strips.values() for item in s]
    return render_section(
        "gallery",
        "What the models find",
        galleries=galleries,
        any_judged=any(thumbnail.present is not None for thumbnail in thumbnails),
        left_out=len(study.concepts[MOST_CONCEPTS_DRAWN:]),
    )


def _web_strip(project: Project, concept: str) -> list[Thumbnail]:
    images = hdf5.read_arrays(project.screened(concept))["images"]
    shard = web_shard(concept)
    return [
        Thumbnail(images[row], _uri(project.working_copies(shard), row))
        for row in kept_web_rows(project, concept)[:_PER_STRIP]
    ]


def _ranked_strips(catalogue: Catalogue, concept: str) -> dict[str, list[Thumbnail]]:
    labels, scores = catalogue.labels(concept), read_scores(catalogue.project, concept)
    # With one model, `best` is that model again.
    shown = [model for model in ("search", "best") if model in scores][: len(scores) - 1]
    return {
        f"Top by {MODEL_NAMES[model]}": [
            Thumbnail(
                catalogue.images[photo],
                _uri(*catalogue.working_copy(photo)),
                None if labels[photo] == NOT_JUDGED else bool(labels[photo] == PRESENT),
            )
            for photo in top(scores[model], _PER_STRIP)
        ]
        for model in shown
    }


def _uri(shard: Path, row: int) -> str:
    (pixels,) = read_pixels(shard, [row])
    return data_uri(to_jpeg(shrink(pixels, _THUMBNAIL_SIZE), _THUMBNAIL_QUALITY), "image/jpeg")
