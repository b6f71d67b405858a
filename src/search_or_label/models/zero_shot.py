"""Scoring photos by nothing but the concept's name."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats, Rows
from search_or_label.models.fusion import normalise
from search_or_label.models.kernel import score_rows


@dataclass(frozen=True)
class _Cosine:
    direction: Floats

    def score(self, features: Floats) -> Floats:
        return features @ self.direction / np.linalg.norm(features, axis=1)


def zero_shot_scores(photos: Rows, name_vector: Floats) -> Floats:
    """The normalised cosine between each photo (n, d) and the embedded name (d,)."""
    return normalise(score_rows(_Cosine(name_vector), photos, np.arange(len(photos))))
