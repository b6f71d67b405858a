"""Which photos to ask about: those that add the most to one concept's tags for their time.

An answer puts its own photo's tag right. It also narrows the curve from score to chance, on which
the cut and the stated figures rest. And it improves the ranking: a model's log-odds are uncertain,
which costs where it can reorder likely photos, and an answer narrows that for every photo which
resembles the one judged, by the Laplace approximation of a Gaussian process. Photos are chosen
greedily by the sum, so a page holds doubtful photos that are typical of many and unlike each other.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.labels.annotators import Rates
from search_or_label.labels.timing import Timings
from search_or_label.models.linear import sigmoid
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.drawing import uniform
from search_or_label.quality.outlook import F1Terms, seconds_to_answer
from search_or_label.quality.tags import Tags
from search_or_label.ranking import highest
from search_or_label.sampling import sample

_CANDIDATES = 200
"""Of each kind: those that promise most for the ranking, for their own tags, and for the curve."""
_RANKING_WEIGHT = 4.0
"""A better ranking also makes every later page cheaper, so it counts for more than its AP."""
_ESTIMATE_WEIGHT = 1.0
"""The F1 that a unit of variance in the stated precision or recall is worth: an error of 0.1 in
either counts as much as 0.01 of F1."""
_WITNESSES = 500
"""The sample of photos on which the saving is measured."""
_MOST_REMEMBERED = 800
"""The most informative of the photos asked about. The others are taken to have taught nothing."""

_TELLING = 10.0
"""The information of an answer that leaves next to no doubt about the photos just like it."""

_WIDTH_OF_THE_CUT = 0.5
"""In log-odds: how near to the cut a photo is for its tag to depend on the cut's exact place."""
_MOST_PHOTOS = 100_000
"""Of a larger collection, questions come from a random sample of this size. All are scored."""


@dataclass(frozen=True)
class Pool:
    """The photos that may be asked about one concept, and what its model makes of them.

    Attributes:
        photos: Their places in the library.
        log_odds, chances: By the score alone, before and after calibration.
        coordinates: Places some of them in the model's basis.
    """

    tags: ConceptTags
    photos: Ints
    keys: Keys
    log_odds: Floats
    chances: Floats
    coordinates: Callable[[Ints], Floats]

    @classmethod
    def of(cls, tags: Tags, concept: int, candidates: Bools) -> Self:
        photos = np.flatnonzero(candidates)
        if len(photos) > _MOST_PHOTOS:
            photos = np.sort(
                photos[np.argpartition(tags.keys[photos], _MOST_PHOTOS)[:_MOST_PHOTOS]]
            )
        decided = tags.without_promise(concept)
        chances, log_odds = decided.belief.prior[photos], decided.scores[photos]
        if not tags.model.learner.gives_log_odds or np.isnan(log_odds).any():
            log_odds = logit(chances.clip(1e-9, 1 - 1e-9))

        def coordinates(places: Ints) -> Floats:
            return tags.model.coordinates(concept, photos[places])

        return cls(decided, photos, tags.keys[photos], log_odds, chances, coordinates)


def sensitivities(log_odds: Floats) -> Floats:
    """The AP that is lost for each unit of variance in a photo's log-odds.

    A positive at rank r that slips one place loses precision(r) / r of one positive's share. An
    error moves a photo past as many others as have similar log-odds, and the loss is of second
    order: half the variance, times the slope of the photo's chance, times that rate of loss.
    """
    # Searching for the values in their order is several times as fast.
    order = np.argsort(log_odds)
    ascending = log_odds[order]
    chances = sigmoid(ascending.astype(np.float64))
    ranks = len(ascending) - np.searchsorted(ascending, ascending)
    precisions = np.cumsum(chances[::-1])[ranks - 1] / ranks
    near = np.searchsorted(ascending, ascending + 0.5) - np.searchsorted(ascending, ascending - 0.5)
    losses = np.empty(len(order))
    losses[order] = 0.5 * chances * (1 - chances) * np.minimum(near / ranks, 2) * precisions
    return losses / chances.sum()


def shortlist(pool: Pool, asked: Bools, rates: Rates, timings: Timings, size: int) -> Ints:
    """Return up to `size` of the photos not yet `asked` about, in the order in which to ask.

    Args:
        pool: The photos to choose from. Arrays and the result go by their places there.
        asked: (photos,) Answered or being answered.
        rates: How often answers are wrong. The oftener, the less each one tells.
        timings: A hit takes longer than a miss, so unlikely photos are better value.
        size: The length of the list.
    """
    log_odds, chances, keys = pool.log_odds, pool.chances, pool.keys
    seconds = seconds_to_answer(chances, rates, timings)
    direct = F1Terms.of(pool.tags.bands).gain_of_answers(chances, rates)
    if (sizes := pool.tags.labels.stack_sizes) is not None:
        direct *= sizes[pool.photos]
    for_ranking = _information(sigmoid(log_odds.astype(np.float64)), rates)
    luck = (keys.astype(np.float64) + 1) / 2.0**64
    promises = (for_ranking / seconds) ** 4 / luck, direct / seconds, chances**0.25 / luck
    candidates = np.unique([_largest(p, ~asked, max(_CANDIDATES, size)) for p in promises])
    uncertainties = [
        _of_ranking(pool, candidates, _largest(for_ranking, asked, _MOST_REMEMBERED), for_ranking),
        _of_curve(pool, candidates, _information(chances[candidates], rates)),
    ]
    return candidates[_greedily(uncertainties, size, direct[candidates], seconds[candidates])]


def varied(pool: Pool, asked: Bools, size: int) -> Ints:
    """As `shortlist`, with no regard to the scores: photos of all the kinds not yet asked about."""
    candidates = sample(~asked, pool.keys, max(_CANDIDATES, size))
    alike = replace(pool, log_odds=np.zeros(len(asked)))
    remembered = sample(asked, pool.keys, _MOST_REMEMBERED)
    uncertainty = _of_ranking(alike, candidates, remembered, np.full(len(asked), _TELLING))
    return candidates[_greedily([uncertainty], size)]


@dataclass
class _Uncertainty:
    """A Gaussian belief about the candidates' log-odds, and about witnesses whose errors cost.

    Attributes:
        covariance: (candidates, candidates + witnesses)
        costs: (candidates, witnesses) The F1 that a unit of a witness's variance costs.
        noise: (candidates,) The variance of an answer, taken as a measurement of the log-odds.
    """

    covariance: Floats
    costs: Floats
    noise: Floats

    def savings(self) -> Floats:
        shared = self.covariance[:, len(self.noise) :]
        saved = np.einsum("ij,ij,ij->i", shared, shared, self.costs)
        return saved / (self.noise + self.covariance.diagonal())

    def observe(self, candidate: int) -> None:
        row = self.covariance[candidate]
        surprise = np.float32(self.noise[candidate] + row[candidate])
        self.covariance -= np.outer(self.covariance[:, candidate] / surprise, row)


def _greedily(
    uncertainties: list[_Uncertainty],
    size: int,
    direct: Floats | float = 0.0,
    seconds: Floats | float = 1.0,
) -> Ints:
    """Take up to `size` candidates, each the best for its time once those before it are known."""
    order: list[int] = []
    for _ in range(min(size, len(uncertainties[0].noise))):
        gains = direct + np.sum([uncertainty.savings() for uncertainty in uncertainties], axis=0)
        gains[order] = -1
        order.append(int(np.argmax(gains / seconds)))
        for uncertainty in uncertainties:
            uncertainty.observe(order[-1])
    return np.array(order, dtype=int)


def _information(chances: Floats, rates: Rates) -> Floats:
    """Fisher's, of one answer about a photo's log-odds."""
    chances = chances.clip(1e-6, 1 - 1e-6)
    marked, told = rates.marks(chances), chances * (1 - chances) * (1 - rates.miss - rates.false)
    return np.square(told) / (marked * (1 - marked))


def _of_ranking(
    pool: Pool, candidates: Ints, remembered: Ints, information: Floats
) -> _Uncertainty:
    witnesses, importance = _priority_sample(
        sensitivities(pool.log_odds), uniform(pool.keys), _WITNESSES
    )
    # Features that have spread the log-odds widely can also be wide of the mark.
    scale, count = np.float32(np.sqrt(max(float(pool.log_odds.var()), 1.0))), len(candidates)
    points = scale * pool.coordinates(np.concatenate([candidates, witnesses]))
    known = scale * pool.coordinates(remembered)
    noise, overlap = np.diag(1 / information[remembered]).astype(np.float32), known @ points.T
    covariance = points[:count] @ points.T
    covariance -= np.linalg.solve(known @ known.T + noise, overlap[:, :count]).T @ overlap
    # What a judgement says about the photo itself does not make the model any better.
    costs = _RANKING_WEIGHT * importance * (candidates[:, None] != witnesses)
    return _Uncertainty(covariance, costs.astype(np.float32), 1 / information[candidates])


def _of_curve(pool: Pool, candidates: Ints, information: Floats) -> _Uncertainty:
    """The witnesses are the log-odds at the cut, the precision and the recall."""
    bands, terms = pool.tags.bands, F1Terms.of(pool.tags.bands)
    positives = bands.sizes * bands.chances
    slopes = (positives * (1 - bands.chances))[:, None] * bands.columns
    hits, total = slopes[bands.tagged].sum(axis=0), slopes.sum(axis=0)
    found, everything = positives[bands.tagged].sum(), max(positives.sum(), 1)
    precision = hits / max(bands.sizes[bands.tagged].sum(), 1)
    recall = (hits - found / everything * total) / everything
    # The best cut is where the chance is half the F1. Missing it costs by the photos around it.
    cut = np.clip(terms.f1 / 2, 0.01, 0.5)
    distances = logit(bands.chances.clip(1e-9, 1 - 1e-9)) - logit(cut)
    near = bands.sizes * ~bands.answered * _bell(distances / _WIDTH_OF_THE_CUT) / _WIDTH_OF_THE_CUT
    at_cut = near @ bands.columns / max(near.sum(), 1e-9)
    costs = [near.sum() * cut * (1 - cut) / terms.size, _ESTIMATE_WEIGHT, _ESTIMATE_WEIGHT]
    points = pool.tags.belief.curve.scale.columns(
        np.nan_to_num(pool.tags.scores[pool.photos[candidates]])
    )
    covariance = points @ bands.covariance @ np.vstack([points, at_cut, precision, recall]).T
    return _Uncertainty(
        covariance.astype(np.float32), np.tile(costs, (len(candidates), 1)), 1 / information
    )


def _largest(values: Floats, eligible: Bools, size: int) -> Ints:
    rows = np.flatnonzero(eligible)
    return rows[highest(values[rows], size)]


def _priority_sample(weights: Floats, luck: Floats, size: int) -> tuple[Ints, Floats]:
    """Draw rows in proportion to `weights`, with new weights that keep every sum unbiased."""
    priorities = weights / luck
    ranked = highest(priorities, size + 1)
    threshold = priorities[ranked[size]] if len(ranked) > size else 0.0
    return ranked[:size], np.maximum(weights[ranked[:size]], threshold)


def _bell(deviations: Floats) -> Floats:
    """The normal density. SciPy's would add half a second of imports to the server's start."""
    return np.exp(-np.square(deviations) / 2) / math.sqrt(2 * math.pi)
