"""What a judgement is worth: the average precision that it is expected to add.

A model's log-odds are uncertain, and the uncertainty costs AP where it can reorder likely photos.
A judgement narrows it for every photo that resembles the one judged, by the Laplace approximation
of a Gaussian process. Photos are chosen greedily by that saving over the seconds that they take,
so a page holds doubtful photos that are typical of many others and unlike each other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings
from search_or_label.models.linear import sigmoid
from search_or_label.quality.annotators import Rates

_CANDIDATES = 500
_WITNESSES = 500
"""The sample of photos on which the saving is measured."""
_MOST_REMEMBERED = 800
"""The most informative of the photos asked about. The others are taken to have taught nothing."""


@dataclass(frozen=True)
class Shortlist:
    """Photos in the order in which to ask about them. Each attribute has one entry a photo."""

    photos: Ints
    gains: Floats
    """The AP that each is expected to add, after those before it."""
    seconds: Floats

    def __getitem__(self, part: Bools | slice) -> "Shortlist":
        return Shortlist(self.photos[part], self.gains[part], self.seconds[part])

    @property
    def gain_per_hour(self) -> float:
        if not len(self.photos):
            return 0.0
        return float(self.gains.sum() / self.seconds.sum() * SECONDS_PER_HOUR)


def sensitivities(log_odds: Floats) -> Floats:
    """The AP that is lost for each unit of variance in a photo's log-odds.

    A positive at rank r that slips one place loses precision(r) / r of one positive's share. An
    error moves a photo past as many others as have similar log-odds, and the loss is of second
    order: half the variance, times the slope of the photo's chance, times that rate of loss.
    """
    ascending = np.sort(log_odds)
    rising = sigmoid(ascending.astype(np.float64))
    below = np.searchsorted(ascending, log_odds)
    ranks = len(log_odds) - below
    precisions = np.cumsum(rising[::-1])[ranks - 1] / ranks
    near = np.searchsorted(ascending, log_odds + 0.5) - np.searchsorted(ascending, log_odds - 0.5)
    chances = rising[below]
    return 0.5 * chances * (1 - chances) * np.minimum(near / ranks, 2) * precisions / rising.sum()


def seconds_to_answer(chances: Floats, rates: Rates, timings: Timings) -> Floats:
    return timings.t_n + rates.marks(chances) * (timings.t_p - timings.t_n)


def wrong_tags_avoided(chances: Floats, rates: Rates) -> Floats:
    """How much less often a photo's own tag would be wrong after one more answer."""
    wrong_answer = chances * rates.miss + (1 - chances) * rates.false
    return np.maximum(np.minimum(chances, 1 - chances) - wrong_answer, 0)


def shortlist(
    log_odds: Floats,
    coordinates: Callable[[Ints], Floats],
    asked: Bools,
    rates: Rates,
    keys: Keys,
    timings: Timings,
    size: int,
) -> Shortlist:
    """Choose up to `size` of the photos not yet `asked` about.

    Args:
        log_odds: (photos,) The current model.
        coordinates: Maps rows to points whose inner products say how alike they are, about 1 for
            a photo with itself.
        asked: (photos,) Answered or being answered.
        rates: How often answers are wrong. The oftener, the less each one tells.
        keys: (photos,) The source of randomness.
        timings: A hit takes longer than a miss, so unlikely photos are better value.
        size: The length of the list.
    """
    chances = sigmoid(log_odds.astype(np.float64)).clip(1e-6, 1 - 1e-6)
    marked, seconds = rates.marks(chances), seconds_to_answer(chances, rates, timings)
    told = chances * (1 - chances) * (1 - rates.miss - rates.false)
    information = np.square(told) / (marked * (1 - marked))
    luck = (keys.astype(np.float64) + 1) / 2.0**64
    candidates = _largest((information / seconds) ** 4 / luck, ~asked, max(_CANDIDATES, size))
    remembered = _largest(information, asked, _MOST_REMEMBERED)
    # Multiplying by an odd number scrambles a key, so that the two samples are independent.
    other_luck = ((keys * np.uint64(0x9E3779B97F4A7C15)).astype(np.float64) + 1) / 2.0**64
    witnesses, stakes = _priority_sample(sensitivities(log_odds), other_luck, _WITNESSES)

    # Features that have spread the log-odds widely can also be wide of the mark.
    scale = np.float32(np.sqrt(max(float(log_odds.var()), 1.0)))
    points = scale * coordinates(np.concatenate([candidates, witnesses]))
    known = scale * coordinates(remembered)
    noise = np.diag(1 / information[remembered]).astype(np.float32)
    overlap = known @ points.T
    covariance = points[: len(candidates)] @ points.T
    covariance -= (
        np.linalg.solve(known @ known.T + noise, overlap[:, : len(candidates)]).T @ overlap
    )
    # What a judgement says about the photo itself does not make the model any better.
    stakes = (stakes * (candidates[:, None] != witnesses)).astype(np.float32)
    order, gains = _choose_greedily(
        covariance, stakes, 1 / information[candidates], seconds[candidates], size
    )
    return Shortlist(candidates[order], gains, seconds[candidates[order]])


def _choose_greedily(
    covariance: Floats, stakes: Floats, noise: Floats, seconds: Floats, size: int
) -> tuple[Ints, Floats]:
    """`covariance` is (candidates, candidates + witnesses), `stakes` (candidates, witnesses)."""
    count = len(noise)
    order, gains = np.zeros(min(size, count), dtype=np.int64), np.zeros(min(size, count))
    for place in range(len(order)):
        with_witnesses = covariance[:, count:]
        saved = np.einsum("ij,ij,ij->i", with_witnesses, with_witnesses, stakes)
        surprise = noise + covariance.diagonal()
        rates = saved / surprise / seconds
        rates[order[:place]] = -1
        order[place] = best = rates.argmax()
        gains[place] = rates[best] * seconds[best]
        covariance -= np.outer(covariance[:, best] / np.float32(surprise[best]), covariance[best])
    return order, gains


def _largest(values: Floats, eligible: Bools, size: int) -> Ints:
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(-values[rows], kind="stable")[:size]]


def _priority_sample(weights: Floats, luck: Floats, size: int) -> tuple[Ints, Floats]:
    """Draw rows in proportion to `weights`, with new weights that keep every sum unbiased."""
    priorities = weights / luck
    ranked = np.argsort(-priorities, kind="stable")
    threshold = priorities[ranked[size]] if len(ranked) > size else 0.0
    return ranked[:size], np.maximum(weights[ranked[:size]], threshold)
