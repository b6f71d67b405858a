"""What the curve from score to chance is taken to be, before its concept's answers bend it.

It is a guess from the shape of the scores. A model that finds something lifts a few photos far
above the crowd, and the cut lies in the gap. One that finds little gives a bell curve, in whose
top few photos are right. The name and the examples then move the whole curve up or down.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from search_or_label.arrays import Floats
from search_or_label.models.expectation import Expectation
from search_or_label.ranking import normalisation

_LOW, _HIGH = 0.05, 0.995
"""The quantiles that measure the crowd, which is nearly free of positives, and the top."""
_FEWEST_AT_THE_TOP = 40
"""In a large collection a rare concept lies wholly above `_HIGH`, so these are measured too."""
_KNOTS = np.array([-np.inf, 0.0, 1.0, 1.5, np.inf])
USUAL_CUT = 1.5
"""Both in `Scale.prominence`. The curve is straight between knots."""

# The log-odds at the usual cut; the slope of each piece; a slope that all pieces share, and one on
# the score itself; and what it adds that a photo which now scores low was once picked.
_IF_BELL_CURVE = np.array([-2.3, 0.4, 0.7, 1.2, 1.2, 0.0, 0.0, 0.5])
_IF_LONG_TAIL = np.array([-0.6, 2.0, 2.6, 4.6, 5.0, 0.0, 0.0, 0.5])
_SPREADS = np.array([1.1, 1.0, 0.8, 1.2, 2.5, 0.5, 0.7, 0.05])
_BINS = 2000
_ANSWERS_WORTH_A_GUESS = 2
"""After so many answers against it, half of how common or rare a concept seemed is left."""


@dataclass(frozen=True)
class Scale:
    """Where a concept's scores lie, so that curves of all concepts and models can be compared."""

    median: float
    spread: float
    """The standard deviation of the crowd."""
    tail: float
    """How many times further out the top lies than that of a bell curve."""
    factor: float
    """One over the standard deviation of all the scores."""
    rarity: float = 0.0
    """The log-odds by which the concept seems rarer than one that reaches down to `_HIGH`."""

    @classmethod
    def of(cls, scores: Floats) -> Self:
        tops = [_HIGH, max(_HIGH, 1 - _FEWEST_AT_THE_TOP / len(scores))]
        low, median, *highs = np.quantile(scores, [_LOW, 0.5, *tops]).tolist()
        if not (factor := normalisation(scores)[1]):
            return cls(median, 1.0, 1.0, 0.0)
        # Scores with few distinct values, such as a machine's yes and no, have no crowd.
        spread = max((low - median) / ndtri(_LOW), 0.05 / factor)
        usual, highest = ((np.array(highs) - median) / spread / ndtri(tops)).clip(min=1).tolist()
        # Where only the very top stands apart, the same few positives are lost in a larger crowd.
        dilution = np.log((1 - tops[0]) / (1 - tops[1]))
        rarity = dilution * _strength(max(highest / usual, 1)) ** 2
        return cls(median, spread, max(usual, highest), factor, float(rarity))

    @property
    def strength(self) -> float:
        """From 0 for a bell curve to 1 for a model that sets some photos far apart."""
        return _strength(self.tail)

    def prominence(self, scores: Floats) -> Floats:
        """How far each photo stands out: 0 for the middle one, and about 1.5 at the best cut."""
        return np.arcsinh((scores - self.median) / (self.spread * self.tail**0.5))

    def columns(self, scores: Floats) -> Floats:
        """Return (photos, coefficients)."""
        starts, ends = _KNOTS[:-1], _KNOTS[1:]
        prominence = self.prominence(scores)
        pieces = prominence[:, None].clip(starts, ends) - np.clip(USUAL_CUT, starts, ends)
        standard = (scores - self.median) * self.factor
        return np.column_stack([np.ones(len(scores)), pieces, prominence - 0.5, standard])

    def log_odds(self, scores: Floats, coefficients: Floats) -> Floats:
        """The product of the `columns` with these, without making them."""
        at_the_cut, *slopes, shared, on_the_score = coefficients.tolist()
        prominence = self.prominence(scores).astype(np.float64)
        log_odds = at_the_cut + shared * (prominence - 0.5)
        log_odds += on_the_score * self.factor * (scores - self.median)
        for slope, start, end in zip(slopes, _KNOTS[:-1], _KNOTS[1:], strict=True):
            log_odds += slope * (prominence.clip(start, end) - min(max(USUAL_CUT, start), end))
        return log_odds


class Prior(NamedTuple):
    """A normal distribution for each of a curve's coefficients."""

    means: Floats
    spreads: Floats

    @classmethod
    def of(
        cls, scale: Scale, scores: Floats, expected: Expectation, finds: int = 0, denials: int = 0
    ) -> Self:
        means = (1 - scale.strength) * _IF_BELL_CURVE + scale.strength * _IF_LONG_TAIL
        means[0] -= scale.rarity
        shift = expected.lead - expected.absence * _kept_after(finds)
        # The crowd of a common concept is full of positives, so it tells less than it seems to.
        slopes, sway = _IF_BELL_CURVE, min(1, 2 * (expected.frequency or 0))
        if expected.steepness is not None:
            # A straight line in the score itself.
            slopes, sway = np.array([0, 0, 0, 0, 0, 0, expected.steepness, 0.5]), 1
        means[1:] += sway * _kept_after(denials) * (slopes[1:] - means[1:])
        if expected.frequency is not None:
            step = _shift_to(expected.frequency, scale.log_odds(scores, means[:-1]))
            shift += step * _kept_after(denials if step > 0 else finds)
        elif expected.most < 1:
            to_most = _shift_to(expected.most, scale.log_odds(scores, means[:-1]))
            shift += min(to_most - max(expected.lead, 0), 0)
        means[0] += shift
        # The further a guess has been moved, the more readily answers should move it back.
        return cls(means, np.append(np.hypot(_SPREADS[0], shift / 2), _SPREADS[1:]))


def _kept_after(answers_against: int) -> float:
    return _ANSWERS_WORTH_A_GUESS / (_ANSWERS_WORTH_A_GUESS + answers_against)


def _shift_to(share: float, log_odds: Floats) -> float:
    """What must be added to the log-odds for that share of the photos to show the concept."""
    counts, edges = np.histogram(log_odds, _BINS)
    middles, shares = (edges[1:] + edges[:-1]) / 2, counts / len(log_odds)
    return float(brentq(lambda step: shares @ expit(middles + step) - share, -60, 60, xtol=1e-3))


def _strength(tail: float) -> float:
    return float(np.tanh(np.log(tail) / 0.7))
