"""How good one concept's tags are, and how sure that is.

Each photo counts by its chance of presence. For the intervals, the curve behind those chances is
drawn many times, and from each draw a collection that could be the true one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints
from search_or_label.quality.calibration import is_checked
from search_or_label.quality.presence import Estimate, expected_precision
from search_or_label.quality.weighing import Belief

UNKNOWN = Estimate(np.nan, np.nan, np.nan)

_DRAWS = 400
_MISFIT = 0.33
"""No curve is quite the true one: on each side of the cut, it is off by about these log-odds."""
_BANDS = 100
"""Photos of nearly the same rank are drawn together, so the size of a collection costs nothing."""


class Quality(NamedTuple):
    precision: Estimate = UNKNOWN
    recall: Estimate = UNKNOWN
    missed: Estimate = UNKNOWN
    """How many photos show the concept and are not tagged."""
    average_precision: Estimate = UNKNOWN


@dataclass(frozen=True)
class Bands:
    """The photos in groups that are alike in score, in being tagged and in being answered.

    Attributes:
        sizes, chances, tagged, answered: (bands,) The best scores come first.
        columns: (bands, k) How the log-odds move with the curve's coefficients. The chance of an
            answered photo hardly depends on the curve.
        covariance: (k, k) Of those coefficients.
        units: (bands,) How many are right or wrong apart from each other. A stack is one.
        misfits: (bands,) By how much the log-odds may be off, beyond what the covariance says.
        sampled: How many answers stand behind the curve.
        is_checked: Whether those are enough for the figures to be shown.
    """

    sizes: Ints
    chances: Floats
    tagged: Bools
    answered: Bools
    columns: Floats
    covariance: Floats
    units: Ints
    misfits: Floats
    sampled: int
    is_checked: bool

    @classmethod
    def of(cls, scores: Floats, tagged: Bools, answered: Bools, belief: Belief) -> Self:
        """Where others have a score, a photo without one counts only if it is `answered`."""
        photos = np.flatnonzero(~np.isnan(scores) | answered | np.isnan(scores).all())
        known = np.nan_to_num(scores[photos], nan=belief.curve.scale.median)
        photos, known = photos[order := np.argsort(-known)], known[order]
        ranks = np.arange(len(photos))
        if belief.stack_sizes is not None:
            # Ranks go by stacks, or the narrow bands at the top would split them.
            shares = 1 / belief.stack_sizes[photos]
            ranks = (np.cumsum(shares) - shares / 2).astype(int)
        depth = (_BANDS * np.log1p(ranks / 30) / np.log1p((ranks.max(initial=0) + 1) / 30)) // 1
        kinds = 4 * depth.astype(int) + 2 * tagged[photos] + answered[photos]
        sizes = np.bincount(kinds)
        used = np.flatnonzero(sizes)
        chances, middles = (
            np.bincount(kinds, values)[used] / sizes[used]
            for values in (belief.chance[photos], known)
        )
        stacked, spreads = (
            usual if values is None else np.bincount(kinds, values[photos])[used] / sizes[used]
            for values, usual in ((belief.stack_sizes, 1.0), (belief.spreads, 0.0))
        )
        units = np.round(sizes[used] / stacked).clip(min=1).astype(int)
        misfits = np.hypot(np.full(len(used), _MISFIT), spreads)
        is_tagged, is_answered = used & 2 > 0, used & 1 > 0
        columns = belief.curve.scale.columns(middles) * ~is_answered[:, None]
        chances, covariance = chances.clip(0, 1), belief.curve.covariance
        sampled = belief.sampled_for(tagged)
        behind = int(np.count_nonzero(sampled != NOT_JUDGED)), is_checked(sampled)
        return cls(
            sizes[used],
            chances,
            is_tagged,
            is_answered,
            columns,
            covariance,
            units,
            misfits,
            *behind,
        )

    @property
    def wrong_tags(self) -> float:
        """How many to expect among those that nobody has answered for."""
        return float((self.sizes * (1 - self.chances))[self.tagged & ~self.answered].sum())

    @cached_property
    def cost_of_the_cut(self) -> float:
        """The F1 that the best cut would add, as a mean over the plausible curves."""
        positives = self.sizes * self.drawn_chances
        kept, unasked = self.tagged & self.answered, ~self.answered
        sure = positives[:, kept].sum(axis=1, keepdims=True)
        total = positives.sum(axis=1, keepdims=True) + self.sizes[kept].sum() + 1e-9
        hits, passed = np.cumsum(positives * unasked, axis=1), np.cumsum(self.sizes * unasked)
        best = (2 * (sure + hits) / (total + passed)).max(axis=1)
        cut = self.tagged & unasked
        now = (
            2 * (sure[:, 0] + positives[:, cut].sum(axis=1)) / (total[:, 0] + self.sizes[cut].sum())
        )
        return float((best - now).clip(min=0).mean())

    @property
    def drawn_chances(self) -> Floats:
        """(draws, bands) They are the same every time."""
        sides = np.column_stack([self.tagged, ~self.tagged]) * ~self.answered[:, None]
        by_curve = self.columns @ np.linalg.cholesky(self.covariance)
        effects = np.hstack([by_curve, self.misfits[:, None] * sides])
        noise = np.random.default_rng(0).standard_normal((_DRAWS // 2, effects.shape[1]))
        return expit(logit(self.chances) + np.vstack([noise, -noise]) @ effects.T)


def estimate_quality(bands: Bands) -> Quality:
    if not len(bands.sizes):
        return Quality()
    tags, expected = bands.sizes[bands.tagged].sum(), bands.sizes * bands.chances
    drawn = np.random.default_rng(0).binomial(bands.units, bands.drawn_chances)
    positives = np.vstack([expected, drawn * (bands.sizes / bands.units)])
    hits, missed = (positives[:, side].sum(axis=1) for side in (bands.tagged, ~bands.tagged))
    return Quality(
        _summed_up(hits / tags) if tags else UNKNOWN,
        _summed_up((hits + 1e-9) / (hits + missed + 1e-9)) if expected.any() else UNKNOWN,
        _summed_up(missed),
        _summed_up(expected_precision((positives + 1e-9) / bands.sizes, bands.sizes * 1.0)),
    )


def _summed_up(values: Floats) -> Estimate:
    """From the expected value, followed by the draws."""
    low, high = np.quantile(values[1:], [0.1, 0.9]).tolist()
    return Estimate(value := float(values[0]), min(low, value), max(high, value))
