"""The ground on which labelling policies are compared: two thirds to label, one to be scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys, States
from search_or_label.models import tuned
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.evidence import Evidence, Scores, SpaceView
from search_or_label.models.parts import NewPhotos
from search_or_label.models.tuned_fusion import fuse
from search_or_label.ranking import average_precision


def is_held_out(keys: Keys) -> Bools:
    """Mark a third of the photos. Duplicates share a key, so they never straddle the split."""
    return keys % 3 == 0


class Trial:
    """The tuned learner for some fully labelled concepts, to be trained on any part of the labels.

    Nothing is fitted to the held-out photos, not even a basis or a tag model: they are scored as
    photos from outside the collection are.

    Args:
        views: For each concept, the collection in each feature space.
        evidence: For each concept.
        rows: The photos that take part. Each must be judged for every concept.

    Attributes:
        pool, held_out: The rows of the collection on either side of the split.
        features: For each space, (pool, d).
        keys: (pool,)
        truth: (pool, concepts)
        tagged: For each concept, (pool,).
        free_scores: For each concept, the pool's scores with no labels.
    """

    def __init__(
        self, views: Sequence[Sequence[SpaceView]], evidence: Sequence[Evidence], rows: Ints
    ) -> None:
        held_out = is_held_out(evidence[0].keys[rows])
        self.pool, self.held_out = rows[~held_out], rows[held_out]
        self.keys = evidence[0].keys[self.pool]
        self.features = [view.photos[self.pool] for view in views[0]]
        self.truth: Bools = np.column_stack(
            [known.labels[self.pool] == PRESENT for known in evidence]
        )
        self.tagged = [known.tagged[self.pool] for known in evidence]
        self._evidence = evidence
        self._spaces = [MappedPhotos(features, self.keys) for features in self.features]

        unlabelled = [replace(Evidence.blank(self.keys), tagged=tagged) for tagged in self.tagged]
        self._free = [
            [tuned.train_free(*pair, known) for pair in zip(self._spaces, its_views, strict=True)]
            for its_views, known in zip(views, unlabelled, strict=True)
        ]
        pairs = zip(self._free, unlabelled, strict=True)
        self.free_scores = [fuse(*pair).score_collection(*pair) for pair in pairs]
        self._unseen = NewPhotos([view.photos[self.held_out] for view in views[0]])

    def scores(self, asked: Bools, said: Bools | None = None) -> Floats:
        """Return `best` for (held-out photos, concepts), given the labels of (pool, concepts).

        They are the true ones, unless an annotator who errs has `said` otherwise.
        """
        labels = np.where(asked, self.truth if said is None else said, NOT_JUDGED).astype(np.int8)
        return np.column_stack([self._best(*pair) for pair in enumerate(labels.T)])

    def average_precisions(self, scores: Floats) -> Floats:
        """Return each concept's AP on the held-out photos, or NaN if none of them shows it."""
        return np.array(
            [
                average_precision(known.labels[self.held_out] == PRESENT, column)
                for known, column in zip(self._evidence, scores.T, strict=True)
            ]
        )

    def _best(self, concept: int, labels: States) -> Floats:
        evidence = Evidence(self.keys, labels, self.tagged[concept])
        trained: list[Scores] = [
            free | tuned.train_informed(space, evidence, free)
            for free, space in zip(self._free[concept], self._spaces, strict=True)
        ]
        model, tagged = fuse(trained, evidence), self._evidence[concept].tagged[self.held_out]
        return model.score_new(self._unseen, tagged) if model.shares else tagged.astype(np.float32)
