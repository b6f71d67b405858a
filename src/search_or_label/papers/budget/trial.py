"""The ground on which labelling policies are compared: two thirds to label, one to be scored on."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys, States
from search_or_label.cache import Cache
from search_or_label.labels.annotators import Rates
from search_or_label.labels.labels import Labels
from search_or_label.labels.timing import Timings
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import Frames
from search_or_label.models.evidence import Evidence
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.parts import NewPhotos
from search_or_label.models.spaces import FeatureSpace
from search_or_label.papers.yan.simulation import ActionLog
from search_or_label.quality.tags import Tags
from search_or_label.ranking import average_precision
from search_or_label.settings.concepts import Concept

SIMULATED = "simulated annotator"


def is_held_out(keys: Keys) -> Bools:
    """Mark a third of the photos. Duplicates share a key, so they never straddle the split."""
    return keys % 3 == 0


class Trial:
    """The product's own model and tags for some fully labelled concepts, on any part of the labels.

    Nothing is fitted to the held-out photos, not even a basis or a tag model: they are scored as
    photos from outside the collection are. It goes by whole photos, without their regions.

    Args:
        spaces: With a row for each photo of the collection.
        evidence: For each concept.
        rows: The photos that take part. Each must be judged for every concept.

    Attributes:
        pool, held_out: The rows of the collection on either side of the split.
        features: For each space, (pool, d).
        keys: (pool,)
        truth: (pool, concepts)
        free_scores: For each concept, the pool's scores with no labels.
    """

    def __init__(
        self, spaces: Sequence[FeatureSpace], evidence: Sequence[Evidence], rows: Ints
    ) -> None:
        held_out = is_held_out(evidence[0].keys[rows])
        self.pool, self.held_out = rows[~held_out], rows[held_out]
        self.keys, self._evidence = evidence[0].keys[self.pool], evidence
        self.features = [space.features[self.pool] for space in spaces]
        self.truth: Bools = np.column_stack(
            [known.labels[self.pool] == PRESENT for known in evidence]
        )
        self._cache = Cache()
        self._spaces = [
            FeatureSpace(
                space.name, features, self.keys, "pool", self._cache, space.names, space.pictures_of
            )
            for space, features in zip(spaces, self.features, strict=True)
        ]
        self._unseen = NewPhotos([space.features[self.held_out] for space in spaces])
        self._frames = Frames.of_whole_photos(self.keys)
        self._finder = PhotoFinder(map(str, self.pool))
        self._concepts = [Concept(name=f"concept {number}") for number in range(len(evidence))]
        unlabelled = np.full(self.truth.shape, NOT_JUDGED, dtype=np.int8)
        self.free_scores = [column.scores for column in self._model(unlabelled.T.__getitem__).fit()]

    def tags(
        self, log: ActionLog, timings: Timings, rates: Mapping[str, Rates] | None = None
    ) -> Tags:
        """The pool's tags after these answers. `rates` save fitting the annotator's again."""
        columns = {"concept": log.concept, "photo": log.image, "state": log.present.astype(np.int8)}
        table = pd.DataFrame(columns).assign(
            annotator=SIMULATED, purpose="model", probability=np.nan
        )
        labels = Labels(table, self._finder, len(self._concepts), cache=self._cache)
        model = self._model(lambda concept: labels[concept].states)
        return Tags(
            self._concepts,
            labels,
            model,
            self.keys,
            timings=timings,
            cache=self._cache,
            fixed_rates=rates,
        )

    def scores(self, asked: Bools, said: Bools | None = None) -> Floats:
        """Return `best` for (held-out photos, concepts), given the labels of (pool, concepts).

        They are the true ones, unless an annotator who errs has `said` otherwise.
        """
        labels = np.where(asked, self.truth if said is None else said, NOT_JUDGED).astype(np.int8)
        model, columns = self._model(labels.T.__getitem__), []
        for concept, known in enumerate(self._evidence):
            fitted, tagged = model.detached(concept), known.tagged[self.held_out]
            columns.append(fitted.score_new(self._unseen, tagged) if fitted.shares else tagged)
        return np.column_stack(columns).astype(np.float32)

    def average_precisions(self, scores: Floats) -> Floats:
        """Return each concept's AP on the held-out photos, or NaN if none of them shows it."""
        return np.array(
            [
                average_precision(known.labels[self.held_out] == PRESENT, column)
                for known, column in zip(self._evidence, scores.T, strict=True)
            ]
        )

    def _model(self, labels_of: Callable[[int], States]) -> Model:
        def evidence(concept: int) -> Evidence:
            tagged = self._evidence[concept].tagged[self.pool]
            return Evidence(self.keys, labels_of(concept), tagged)

        keys = [concept.key for concept in self._concepts]
        return Model(LEARNERS["tuned"], self._spaces, self._frames, keys, evidence, self._cache)
