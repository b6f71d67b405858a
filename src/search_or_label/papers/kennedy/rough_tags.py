"""What rough tags say about the true AP of a ranking.

AP against tags is too low by an unknown factor, since tags miss most positives and some are wrong.
But where a good ranking runs out of positives, the share of tagged photos drops, and the place of
that drop shows how many positives there are. This module weighs every plausible prevalence, tag
precision and model strength by how well it explains where the tagged photos lie in the ranking.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from search_or_label.arrays import Bools, Floats, Keys
from search_or_label.quality.probe import places

# The grid of explanations, each equally likely beforehand.
_TAG_PRECISIONS = np.array([0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98])[:, None]
_PREVALENCES = np.geomspace(0.002, 0.9, 36)
_SEPARATIONS = np.linspace(0, 3.2, 24) ** 1.75

_TAG_RECALLS = (0.04, 1.05)
_DEPTHS = np.append(0, np.geomspace(0.001, 1, 30))
"""The edges of the bands into which a ranking is cut, as shares of the collection."""

_MOST_TAGS_TRUSTED = 150
"""Real scores are only roughly normal, so more tags than this must not add certainty."""


@dataclass(frozen=True)
class TagReading:
    """What the places of the rough tags imply, as posterior means."""

    precision: dict[str, float]
    """Each ranking's AP against the unknown true labels."""
    prevalence: float
    tag_recall: float
    tag_precision: float


def read_tags(rankings: Mapping[str, Floats], best: str, tagged: Bools, keys: Keys) -> TagReading:
    """Explain the tags' places. The ranking named `best` alone says what the tags are worth."""
    log_band_shares, precisions = _explanations()
    trust = min(1, _MOST_TAGS_TRUSTED / tagged.sum())
    fits = {}
    for name, scores in rankings.items():
        counts, _ = np.histogram((places(scores, keys)[tagged] + 0.5) / len(keys), _DEPTHS)
        fits[name] = log_band_shares @ counts * trust

    recalls = _TAG_PRECISIONS * tagged.mean() / _PREVALENCES
    # Prevalences are spaced by ratios, so weighing each by its recall makes recall uniform.
    plausible = (recalls > _TAG_RECALLS[0]) & (recalls < _TAG_RECALLS[1])
    prior = np.where(plausible, recalls, 1e-12)
    posterior = prior * np.exp(fits[best] - fits[best].max()).sum(axis=-1)
    posterior /= posterior.sum()

    def precision(fit: Floats) -> float:
        strengths = np.exp(fit - fit.max(axis=-1, keepdims=True))
        return float(np.sum(posterior * (strengths * precisions).sum(-1) / strengths.sum(-1)))

    return TagReading(
        {name: precision(fit) for name, fit in fits.items()},
        *(float(np.sum(posterior * values)) for values in (_PREVALENCES, recalls, _TAG_PRECISIONS)),
    )


@cache
def _explanations() -> tuple[Floats, Floats]:
    """Return the log share of the tags in each band, and the true AP, under each explanation.

    Their shapes are (tag precision, prevalence, separation, band) and (prevalence, separation).
    Negatives score as a standard normal. Positives score higher by the separation, and vary more.
    """
    thresholds = np.linspace(12, -5, 200)
    recall = np.empty((len(_PREVALENCES), len(_SEPARATIONS), len(_DEPTHS)))
    for column, separation in enumerate(_SEPARATIONS):
        found = ndtr((separation - thresholds) / (1 + 0.2 * separation))
        for row, prevalence in enumerate(_PREVALENCES):
            depth = prevalence * found + (1 - prevalence) * ndtr(-thresholds)
            recall[row, column] = np.interp(_DEPTHS, depth, found)
    recall[..., 0], recall[..., -1] = 0, 1

    prevalences = _PREVALENCES[:, None, None]
    positives = np.diff(recall)
    negatives = np.maximum(np.diff(_DEPTHS) - prevalences * positives, 1e-9) / (1 - prevalences)
    right = _TAG_PRECISIONS[..., None, None]
    precision = prevalences * (recall[..., 1:] + recall[..., :-1]) / (_DEPTHS[1:] + _DEPTHS[:-1])
    return (
        np.log(right * positives + (1 - right) * negatives + 1e-9),
        (positives * np.minimum(precision, 1)).sum(axis=-1),
    )
