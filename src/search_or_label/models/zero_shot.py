"""Scoring photos by nothing but the concept's name."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats, Rows
from search_or_label.models.evidence import Scores
from search_or_label.models.kernel import score_rows
from search_or_label.models.ranking import normalisation, normalise


@dataclass(frozen=True)
class _Cosine:
    direction: Floats

    def score(self, features: Floats) -> Floats:
        return features @ self.direction / np.linalg.norm(features, axis=1)


def train_zero_shot(photos: Rows, name_vector: Floats) -> Scores:
    """The normalised cosine between each photo (n, d) and the embedded name (d,), and its model."""
    cosines = score_rows(_Cosine(name_vector), photos, np.arange(len(photos)))
    return {
        "zero_shot": normalise(cosines),
        "zero_shot.direction": name_vector,
        "zero_shot.normalisation": np.array(normalisation(cosines)),
    }


def apply_zero_shot(arrays: Scores, features: Floats) -> Scores:
    """Score new photos, if `arrays` has what `train_zero_shot` returns."""
    if "zero_shot" not in arrays:
        return {}
    mean, factor = arrays["zero_shot.normalisation"].tolist()
    return {"zero_shot": (_Cosine(arrays["zero_shot.direction"]).score(features) - mean) * factor}
