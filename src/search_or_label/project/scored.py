"""A study's photos, scores and answers as arrays: as a run left them, or as they are today."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats, Ints, Keys, array_digest
from search_or_label.errors import StudyError
from search_or_label.files import digest
from search_or_label.labels.records import AuditRecord, Votes
from search_or_label.labels.settling import Settled
from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.layout import Layout
from search_or_label.library.finder import PhotoFinder
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.currency import outdated_notices
from search_or_label.project.fitted import Arrays, read_fitted, short_hashes
from search_or_label.project.results import read_best, read_scores
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from search_or_label.study.inputs import Inputs
from search_or_label.workflow.plan import Summary, budget_hours_left, read_audits, seconds_left


@dataclass(frozen=True)
class Scored:
    """Each sequence but `audits` has an item a concept.

    Attributes:
        config: With the timings that were measured.
        scores: `best`, and NaN for a photo that has none.
        seconds_left: Of `budget_hours`.
        has_new_photos: Whether any have been added since the scores were made.
    """

    config: StudyConfig
    concepts: Sequence[Concept]
    relations: Relations
    finder: PhotoFinder
    pixels: Keys
    scores: Sequence[Floats]
    settled: Sequence[Settled]
    votes: Sequence[Votes]
    audits: Sequence[AuditRecord]
    seconds_left: float
    has_new_photos: bool = False

    @classmethod
    def by_last_run(cls, catalogue: Catalogue) -> Self:
        layout = catalogue.layout
        study = Summary.read(layout)
        keys, blank = study.concept_keys, [""] * len(catalogue)
        no_model = np.full(len(catalogue), np.nan)
        return cls(
            study.config,
            study.concepts,
            study.relations,
            catalogue.finder,
            short_hashes(blank if catalogue.hashes is None else catalogue.hashes),
            [read_scores(layout, key).get("best", no_model).astype(float) for key in keys],
            catalogue.settle_together(keys, study.relations)[0],
            [catalogue.planned_labels(key).votes for key in keys],
            read_audits(layout),
            budget_hours_left(layout) * SECONDS_PER_HOUR,
        )

    @cached_property
    def images(self) -> "pd.Index[str]":
        return pd.Index(list(self.finder.places))

    @cached_property
    def seen(self) -> Ints:
        """The photos that the models have scored. An audit numbers them by their places here."""
        return np.flatnonzero(np.logical_or.reduce([~np.isnan(best) for best in self.scores]))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any photo, concept or score."""
        arrays = [array_digest(own[self.seen]) for own in (self.pixels, *self.scores)]
        keys = [concept.key for concept in self.concepts]
        return digest([self.images[self.seen].tolist(), keys, arrays, self.has_new_photos])


class Today:
    """Reads today's photos and labels, and gives each photo the scores that its pixels got.

    Attributes:
        fitted: For each concept, `best` and some of the fitted model's arrays.
        notices: Of labels that contradict each other.
    """

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, concepts, hashes = inputs, inputs.concepts, current_hashes(inputs)
        finder, pixels = PhotoFinder(hashes, hashes.values()), short_hashes(hashes.values())
        images = pd.Index(list(hashes))
        self.fitted = [_scores_now(inputs.layout, concept, images, pixels) for concept in concepts]
        settled, self.notices = inputs.settle(finder)
        scores = [own["best"] for own in self.fitted]
        # A file that the last run could not read has no score either, but is no news.
        unscored = images[np.flatnonzero(np.isnan(scores).all(axis=0))]
        self.scored = Scored(
            inputs.timed_config,
            concepts,
            inputs.relations,
            finder,
            pixels,
            scores,
            settled,
            [inputs.human_labels(concept.key).votes for concept in concepts],
            inputs.audits,
            seconds_left(inputs.config.budget_hours, inputs.timed["tasks"].values()),
            len(unscored) < len(images)
            and any(image not in inputs.library.files_before for image in unscored),
        )

    def outdated(self) -> list[str]:
        """Say which models are behind their inputs."""
        keys = (concept.key for concept in self._inputs.concepts)
        sources = (json.loads(own["sources"][0]) for own in self.fitted)
        return outdated_notices(self._inputs, dict(zip(keys, sources, strict=True)))


def judged_photos(inputs: Inputs) -> Iterator[tuple[str, str]]:
    for votes in inputs.votes.values():
        yield from zip(votes.images, votes.pixels, strict=True)


def current_hashes(inputs: Inputs) -> dict[str, str]:
    if inputs.misnamed:
        raise StudyError(inputs.explain_misnamed())
    return inputs.hashes.of_all(judged_photos(inputs))


def _scores_now(layout: Layout, concept: Concept, images: "pd.Index[str]", pixels: Keys) -> Arrays:
    """Return `best` and some of the fitted model's arrays, with rows for today's photos."""
    best = read_best(layout, concept)
    fitted = read_fitted(
        layout, concept, "pixels", "untagged", "untagged_scale", "times", "sources"
    )
    rows = best.index.get_indexer(images)
    moved = np.flatnonzero((rows < 0) | (fitted["pixels"][rows] != pixels))
    pictures, first = np.unique(fitted["pixels"], return_index=True)
    found = pd.Index(pictures).get_indexer(pd.Index(pixels[moved]))
    rows[moved] = np.where((found >= 0) & (pixels[moved] > 0), first[found], -1)
    for name in fitted.keys() & {"untagged", "times"}:
        fitted[name] = np.append(fitted[name], np.nan)[rows]
    return {**fitted, "best": np.append(best, np.nan)[rows], "pixels": pixels}
