"""What the last run left. It is kept in memory, so the next run cannot disturb it, nor fail it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import Floats
from search_or_label.effort.budget.pool import Pool
from search_or_label.errors import ConflictError, StudyError
from search_or_label.features.search import Search
from search_or_label.files import read_json
from search_or_label.formats.tables import read_csv
from search_or_label.labels.annotators import Rates
from search_or_label.labels.records import Votes
from search_or_label.labels.settling import HumanLabels
from search_or_label.layout import Layout, web_shard
from search_or_label.library.shards import is_fresh
from search_or_label.models import tuned
from search_or_label.models.evidence import Evidence, Scores, SpaceView
from search_or_label.models.tuned_fusion import fuse
from search_or_label.project.assessed import Assessed
from search_or_label.project.catalogue import Catalogue, kept_web_rows
from search_or_label.project.fitted import read_best_times
from search_or_label.project.results import RUN_FIRST, read_best, read_scores
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.workbench.pictures import EXAMPLES, Pictures, Whereabouts
from search_or_label.workflow.plan import Summary, read_listings


@dataclass(frozen=True)
class Trained:
    """One concept's models and what they were given. A new concept has only scores, if any."""

    scores: Scores
    evidence: Evidence
    listed: HumanLabels = field(default_factory=HumanLabels)
    """The labels from the labels file."""
    votes: Votes = field(default_factory=Votes)
    quality: dict[str, Any] | None = None
    """Its row of quality.csv."""
    web: Sequence[Whereabouts] = ()
    times: Floats | None = None
    """If there are clips, the second of each one's best keyframe."""


class LastRun:
    """With `early_shards`, it has only those, of a first run that is still under way.

    `answered_since` collects the keys of the concepts that this server gets answers for.
    """

    def __init__(self, layout: Layout, early_shards: list[str] | None = None) -> None:
        if not layout.summary.exists() or not (early_shards or layout.catalogue.exists()):
            raise ConflictError(f"The photos have not been catalogued yet. {RUN_FIRST}")
        self.layout, self.study, self.early_shards = layout, Summary.read(layout), early_shards
        self.catalogue = catalogue = (
            Catalogue.of_shards(layout, early_shards, for_learning=True)
            if early_shards
            else Catalogue.read(layout, for_learning=True)
        )
        features = [catalogue.features(name) for name in self.study.space_names]
        if missing := [path for own in features for path in own.paths if not path.exists()]:
            raise ConflictError(f"{missing[0]} is missing. {RUN_FIRST}")
        self.pool, self.search = (
            Pool(features, catalogue.keys),
            Search(catalogue, self.study.space_names),
        )
        self.photos = [catalogue.photo(place) for place in range(len(catalogue))]
        weighed = read_json(layout.weighed) if layout.weighed.exists() else {}
        self.rates = {name: Rates(**own) for name, own in weighed.get("rates", {}).items()}
        is_assessed = is_fresh(layout.quality, layout.catalogue) and layout.assessed.exists()
        self.assessed = Assessed.read(layout) if is_assessed else None
        rows = read_csv(layout.quality).to_dict("records") if is_assessed else []
        quality = {name_key(row["concept"]): row for row in rows}
        self._trained = {
            concept.key: self._read(concept, quality.get(name_key(concept.name)))
            for concept in self.study.concepts
        }
        self._planned = {key: c for c in self.study.concepts for key in c.label_keys}
        self._taught: dict[tuple[str, tuple[str, ...]], Scores] = {}
        self.answered_since: set[str] = set()
        self._listings = read_listings(layout)

    def trained(self, concept: Concept) -> Trained:
        """By any name that the concept has had. One with no model gets what is quick to make."""
        planned = next(
            (self._planned[k] for k in sorted(concept.label_keys) if k in self._planned), None
        )
        found = (
            self._trained[planned.key]
            if planned
            else Trained({}, Evidence.blank(self.catalogue.keys))
        )
        if found.scores or (planned and found.quality and planned.examples == concept.examples):
            return found
        if (taught := (concept.name, concept.examples)) not in self._taught:
            self._taught[taught] = self._teach(concept)
        unlabelled = replace(found.evidence, labels=Evidence.blank(self.catalogue.keys).labels)
        return replace(found, scores=self._taught[taught], evidence=unlabelled, quality=None)

    def warm_up(self) -> None:
        """Do now what the first search and the first new concept would wait for."""
        with suppress(StudyError, OSError):
            self.search.warm_up()
            for space in self.pool.mapped():
                space.keep()

    def has_trained(self, concept: Concept) -> bool:
        return concept.key in self._trained and self._trained[concept.key].quality is not None

    @cached_property
    def pictures(self) -> Pictures:
        originals = {
            image: path
            for listing in self._listings.values()
            for image, path in zip(listing.images, listing.paths, strict=False)
        }
        return Pictures(self.catalogue, originals)

    def _read(self, concept: Concept, quality: Any) -> Trained:
        layout, catalogue, key = self.layout, self.catalogue, concept.key
        scores = read_scores(layout, key) if layout.scores(key).exists() else {}
        if scores and not is_fresh(layout.scores(key), layout.catalogue):
            scores = self._for_these_photos(concept, scores)
        labels = HumanLabels.from_json(read_json(layout.concept_labels(key)))
        if not is_fresh(layout.quality, layout.concept_labels(key)):
            quality = None
        if scores and not is_fresh(layout.scores(key), layout.concept_labels(key)):
            evidence = replace(
                catalogue.evidence(key), labels=Evidence.blank(catalogue.keys).labels
            )
        else:
            evidence = catalogue.evidence(key)
        web = self._web_examples(key) if self.study.config.web else []
        times = read_best_times(catalogue, key) if catalogue.keyframes.has_clips else None
        listed = replace(labels, votes=Votes())
        return Trained(scores, evidence, listed, labels.votes, quality, web, times)

    def _for_these_photos(self, concept: Concept, scores: Scores) -> Scores:
        """A run has stopped before the models. Its new photos count as ordinary ones."""
        rows = read_best(self.layout, concept).index.get_indexer(pd.Index(self.catalogue.images))
        return {name: np.append(own, np.median(own))[rows] for name, own in scores.items()}

    def _teach(self, concept: Concept) -> Scores:
        """The free models that need no download: from the name, and from the examples."""
        catalogue, text_space = self.catalogue, self.search.text_space
        examples = np.flatnonzero(catalogue.finder.mask(concept.examples))
        if not (len(examples) or text_space):
            return {}
        evidence, spaces = Evidence.blank(self.pool.keys), []
        for name, mapped in zip(self.study.space_names, self.pool.mapped(), strict=True):
            vector = self.search.name_vector(concept.spoken_name) if name == text_space else None
            view = SpaceView(mapped, name_vector=vector).with_examples(
                catalogue.features(name)[examples]
            )
            spaces.append(tuned.train_free(mapped, view, evidence))
        scores = fuse(spaces, evidence).score_collection(spaces, evidence)
        return {name: self.pool.spread(own) for name, own in scores.items()}

    def _web_examples(self, concept: str) -> list[Whereabouts]:
        layout = self.layout
        if not layout.screened(concept).exists():
            return []
        shard = layout.working_copies(web_shard(concept))
        hashes, rows = hdf5.read_arrays(shard, "hashes")["hashes"], kept_web_rows(layout, concept)
        return [Whereabouts(shard, row, hashes[row]) for row in rows[:EXAMPLES]]
