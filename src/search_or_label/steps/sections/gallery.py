"""Each concept's web images beside its top-ranked photos."""

from dataclasses import dataclass

from search_or_label import hdf5
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.features.decoding import shrink, to_jpeg
from search_or_label.features.working_copies import read_pixels
from search_or_label.gain.agreement import top
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import MODEL_NAMES, data_uri
from search_or_label.steps.inputs import Catalogue, kept_web_rows
from search_or_label.steps.score_files import read_scores
from search_or_label.study import layout
from search_or_label.study.plan import Summary

_PER_STRIP = 8
_THUMBNAIL_SIZE, _THUMBNAIL_QUALITY = 150, 70


@dataclass(frozen=True)
class Thumbnail:
    image: str
    uri: str
    present: bool | None = None


def section(study: Summary) -> Section | None:
    if study.config.photos is None:
        return None
    catalogue = Catalogue.read()
    galleries = {}
    for concept in study.concepts[:MOST_CONCEPTS_DRAWN]:
        strips = {"Web images": _web_strip(concept.key) if study.config.web else []}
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


def _web_strip(concept: str) -> list[Thumbnail]:
    images = hdf5.read_arrays(layout.screened(concept))["images"]
    shard = layout.web_shard(concept)
    return [Thumbnail(images[row], _uri(shard, row)) for row in kept_web_rows(concept)[:_PER_STRIP]]


def _ranked_strips(catalogue: Catalogue, concept: str) -> dict[str, list[Thumbnail]]:
    labels, scores = catalogue.labels(concept), read_scores(concept)
    # With one model, `best` is that model again.
    shown = [model for model in ("search", "best") if model in scores][: len(scores) - 1]
    return {
        f"Top by {MODEL_NAMES[model]}": [
            Thumbnail(
                catalogue.images[photo],
                _uri(catalogue.shard_names[catalogue.shards[photo]], catalogue.rows[photo]),
                None if labels[photo] == NOT_JUDGED else bool(labels[photo] == PRESENT),
            )
            for photo in top(scores[model], _PER_STRIP)
        ]
        for model in shown
    }


def _uri(shard: str, row: int) -> str:
    (pixels,) = read_pixels(layout.working_copies(shard), [row])
    return data_uri(to_jpeg(shrink(pixels, _THUMBNAIL_SIZE), _THUMBNAIL_QUALITY), "image/jpeg")
