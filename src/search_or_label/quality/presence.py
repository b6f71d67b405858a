"""How likely each photo is to show a concept, and so each model's AP, from a few judgements.

Judged photos are seldom a random sample, so their AP is not the collection's. But they were chosen
by the models' rankings, and a regression of the answers on those same rankings is free of that
bias. It fills in the photos that nobody judged, and AP is then taken over the whole collection.

Unlike a threshold, a comparison of models must favour none of them. So this regresses on all the
rankings at once, where `calibration.calibrate` takes one score.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Ints, Keys
from search_or_label.labels.annotators import chance_given_answers
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.drawing import uniform
from search_or_label.quality.probe import FEWEST_JUDGEMENTS, places

FEWEST_POSITIVES = 3
"""With fewer positives than this, an estimate of AP would be the prior's and not the labels'."""

_DRAWS = 200
_EXACT_DEPTH = 5000
"""Below this place in every ranking, a thinning sample stands for the photos."""

# Priors on the log-odds of presence, as mean and standard deviation.
_MIDDLE_PHOTO = (-3.0, 2.0)
_SLOPE = (0.8, 0.7)
_OWN_TAG = (3.0, 1.5)
_BEND = (0.0, 1.0)
_BENDS_AT = (0.0, 2.0, 4.0)


@dataclass(frozen=True)
class Estimate:
    """A value and its 80% interval."""

    value: float
    low: float
    high: float


def estimate_precision(scores: Scores, evidence: Evidence) -> dict[str, Estimate]:
    """Estimate each model's AP on the whole collection. Too few labels give no estimates.

    No score may have seen its own photo's label.
    """
    judged, present = evidence.labels != NOT_JUDGED, evidence.labels == PRESENT
    if judged.sum() < FEWEST_JUDGEMENTS or present.sum() < FEWEST_POSITIVES:
        return {}
    model = PresenceModel(scores, evidence)
    rows, weights = model.thinned()
    rng = np.random.default_rng(0)
    coefficients = rng.multivariate_normal(model.coefficients, model.covariance, _DRAWS)
    chances = model.given_labels(expit(coefficients @ model.columns[rows].T), rows)
    drawn = (rng.random(chances.shape) < chances) * 1.0
    estimates = {}
    for name, heights in model.heights.items():
        order = np.argsort(-heights[rows])
        precisions = expected_precision(drawn[:, order], weights[order])
        estimates[name] = Estimate(*np.quantile(precisions, [0.5, 0.1, 0.9]).tolist())
    return estimates


class PresenceModel:
    """A Bayesian logistic regression of the labels on each photo's height in each ranking.

    Attributes:
        heights: Each model's `rank_heights`.
        columns: (n, k) What is regressed on: 1, the heights, their bends, and the photo's tag.
        coefficients: (k,) The posterior's mode.
        covariance: (k, k) Its Laplace approximation.
    """

    def __init__(self, scores: Scores, evidence: Evidence) -> None:
        self._evidence = evidence
        self._judged = evidence.labels != NOT_JUDGED
        self.heights = {name: rank_heights(s, evidence.keys) for name, s in scores.items()}
        columns, priors = _linear_terms(self.heights, len(evidence.keys))
        present = evidence.labels[self._judged] == PRESENT
        weights = None if evidence.weights is None else evidence.weights[self._judged]
        # Strong models find the plain instances first and then hardly any, so the slope may change.
        blend = columns @ fit_logistic(columns[self._judged], present, priors, weights=weights)[0]
        height = rank_heights(blend, evidence.keys)
        further = [(np.minimum(height - knot, 0), _BEND) for knot in _BENDS_AT if scores]
        if evidence.tagged.any():
            further.append((evidence.tagged.astype(np.float32), _OWN_TAG))
        self.columns = np.column_stack([columns, *(column for column, _ in further)])
        priors += [prior for _, prior in further]
        self.coefficients, self.covariance = fit_logistic(
            self.columns[self._judged], present, priors, weights=weights
        )

    def probabilities(self) -> Floats:
        """Each photo's probability of showing the concept."""
        return self.given_labels(expit(self.columns @ self.coefficients), slice(None))

    def given_labels(self, predicted: Floats, rows: Ints | slice) -> Floats:
        """Let the labels of these photos overrule, or move, their chances (..., rows)."""
        known, weights = self._evidence.labels[rows] * 1.0, self._evidence.weights
        if weights is not None:
            known = chance_given_answers(predicted, weights[rows])
        return np.where(self._judged[rows], known, predicted)

    def slope(self, model: str) -> float:
        """How much a model's ranking tells that the others do not."""
        return float(self.coefficients[1 + list(self.heights).index(model)])

    def blend(self) -> Floats:
        """The best weighted sum of the rankings. It leaves out the tags, which no model sees."""
        linear = slice(len(self.heights) + 1)
        return self.columns[:, linear] @ self.coefficients[linear]

    def thinned(self) -> tuple[Ints, Floats]:
        """Rows that stand for a collection of any size, and how many photos each stands for."""
        keys = self._evidence.keys
        highest = np.max([*self.heights.values(), np.full(len(keys), -np.inf)], axis=0)
        kept = np.where(self._judged, 1, np.minimum(1, _EXACT_DEPTH / (places(highest, keys) + 1)))
        rows = np.flatnonzero(uniform(keys) <= kept)
        return rows, 1 / kept[rows]


def rank_heights(scores: Floats, keys: Keys) -> Floats:
    """The log of the photos ranked below each photo over those above it, whatever the scale."""
    above = places(scores, keys)
    return np.log((len(scores) - above + 4) / (above + 5))


def blend_heights(heights: Mapping[str, Floats], targets: Floats) -> Floats:
    """The weighted sum of `rank_heights` that best predicts a target known for every photo."""
    columns, priors = _linear_terms(heights, len(targets))
    return columns @ fit_logistic(columns, targets, priors)[0]


def expected_precision(presence: Floats, weights: Floats | float = 1.0) -> Floats:
    """The AP of rankings (..., n), best first, in which presence may be a probability."""
    weights = np.broadcast_to(weights, presence.shape[-1])
    positives = presence * weights
    precision = (np.cumsum(positives, axis=-1) - positives + 1) / (np.cumsum(weights) - weights + 1)
    return (positives * precision).sum(axis=-1) / positives.sum(axis=-1)


def _linear_terms(
    heights: Mapping[str, Floats], photos: int
) -> tuple[Floats, list[tuple[float, float]]]:
    """The free models share the prior's slope; one trained on the few labels has to earn its."""
    free = [name for name in heights if name in FREE_MODELS]
    slopes = [(_SLOPE[0] / len(free) if name in free else 0, _SLOPE[1]) for name in heights]
    return np.column_stack([np.ones(photos), *heights.values()]), [_MIDDLE_PHOTO, *slopes]
