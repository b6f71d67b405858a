"""Bounds on a total over all photos, from a weighted sample that may stop at any moment.

Suppose that there were 200 deer, where the model expects 150. Each answer is then weighed as a bet
between the model's chances and the nearest ones that would give 200. If there are 200, wherever
they are and whatever the model thinks, no such bet wins on average. By Ville's inequality, the
winnings then ever reach 1 / risk with a chance of at most `risk`. So a total is ruled out once
they do. A poor model wins slowly, and that is all the harm it does.

`docs/methods/counts.md` has the formulas.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from search_or_label.arrays import Floats, Ints

# Any values are valid here, but to change one is to change the bounds of every stored sample.
_TILTS = np.array([0.05, 0.13, 0.28, 0.55, 1.0, 1.8, 4.0])
"""How far from the model's the rival chances lie. The longer the sample, the nearer is best."""
_STAKES = np.array([0.04, 0.16, 0.2, 0.27, 0.22, 0.08, 0.03])
"""The share of the capital that is bet on each."""
_MODEL_WORTH = 20
"""In the chance that is expected of a cell, the model's counts as so many answers."""
_NEIGHBOURS = 1.0
"""The distance in log-odds within which the answers of other cells count for it too."""
_FIRST_CORRECTION, _GROWTH = 12, 1.5
"""After so many answers the chances are corrected, and again each time those have so grown."""
_NEWTON_STEPS = 4


class Range(NamedTuple):
    """A value, and what it lies between."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Draws:
    """One sample, for the total of `value * outcome` over some items.

    Items with the same weight, chance and value form a *cell*.

    Attributes:
        weights, chances, values, sizes: (cells,) The weight that its items were drawn by, the
            model's chance of a yes, what a yes adds to the total, and how many there are.
        cells: (draws,) In the order of the draws.
        outcomes: (draws,) 1 or 0, and NaN while nobody can tell. A forecast gives chances.
        outside: What the items add that could not be drawn, as they were known before.
    """

    weights: Floats
    chances: Floats
    values: Floats
    sizes: Ints
    cells: Ints
    outcomes: Floats
    outside: Range

    def negated(self) -> Self:
        value, low, high = self.outside
        return replace(self, values=-self.values, outside=Range(-value, -high, -low))

    @cached_property
    def weight_left(self) -> Floats:
        """(draws,) That of all the items which each was drawn from."""
        return self.sizes @ self.weights - _before(self.weights[self.cells])

    @cached_property
    def rounds(self) -> Ints:
        """(draws,) Which of the `corrected` chances it is weighed by."""
        so_far = np.arange(len(self.cells)).clip(min=1) / _FIRST_CORRECTION
        return (np.floor(np.log(so_far) / np.log(_GROWTH)).astype(int) + 1).clip(min=0)

    @cached_property
    def corrected(self) -> Floats:
        """(rounds + 1, cells) The chances by the answers of all earlier rounds."""
        known, shape = ~np.isnan(self.outcomes), (self.rounds.max(initial=0) + 2, len(self.sizes))
        places = np.ravel_multi_index((self.rounds[known] + 1, self.cells[known]), shape)
        answers, yeses = (
            np.bincount(places, counts, shape[0] * shape[1]).reshape(shape).cumsum(axis=0)
            for counts in (None, self.outcomes[known])
        )
        log_odds = logit(self.chances)
        nearness = np.exp(-0.5 * ((log_odds - log_odds[:, None]) / _NEIGHBOURS) ** 2)
        # The model's odds move by how far the answers nearby have been from what it expected.
        expected, prior = (answers * self.chances) @ nearness, _MODEL_WORTH * self.chances
        yes = (yeses @ nearness + prior) / (expected + prior)
        no = ((answers - yeses) @ nearness + _MODEL_WORTH - prior) / (
            answers @ nearness - expected + _MODEL_WORTH - prior
        )
        return self.chances * yes / (self.chances * yes + (1 - self.chances) * no)

    def left_at_each_draw(self, amounts: Floats) -> Floats:
        """From (rounds + 1, cells, k) to (draws, k): the sum over the items not drawn before it."""
        drawn = np.zeros(amounts.shape[:2])
        np.add.at(drawn, (self.rounds, self.cells), 1)
        at_the_start = np.einsum("rc,rck->rk", self.sizes - _before(drawn), amounts)
        gone = _before(amounts[self.rounds, self.cells])
        return at_the_start[self.rounds] - gone + gone[np.searchsorted(self.rounds, self.rounds)]

    def winnings(self) -> tuple[Floats, Floats]:
        """(draws, tilts) Each bet against a total wins at least a + b * total, in logs."""
        values, left = self.values[self.cells], self.weight_left[:, None]
        outcomes = self._largest_outcomes[:, None]
        step, chances = np.outer(self.values / self.weights, _TILTS), self.corrected[..., None]
        if_no = (1 + step + np.sqrt((1 - step) ** 2 + 4 * step * chances)) / 2
        own = self.rounds, self.cells
        won = outcomes * np.log((if_no - step)[own]) + (1 - outcomes) * np.log(if_no[own])
        price = self.left_at_each_draw((if_no - 1) * self.weights[:, None])
        found = self.outside.high + _before(values[:, None] * outcomes)
        return won - (price + _TILTS * found) / left, _TILTS / left

    def most_possible(self) -> Floats:
        """(draws,) The largest total that the answers up to each leave possible at all."""
        gains, values = self.values.clip(min=0), self.values[self.cells]
        lost = gains[self.cells] - values * self._largest_outcomes
        return self.outside.high + self.sizes @ gains - np.cumsum(lost)

    @property
    def _largest_outcomes(self) -> Floats:
        """What nobody could tell is taken to be whatever makes the total largest."""
        return np.where(np.isnan(self.outcomes), self.values[self.cells] > 0, self.outcomes)

    def guesses(self) -> Floats:
        """(draws,) Each is an unbiased estimate of the total (Des Raj 1956)."""
        values, expected = self.values[self.cells], self.corrected[self.rounds, self.cells]
        outcomes = np.where(np.isnan(self.outcomes), expected, self.outcomes)
        undrawn = self.left_at_each_draw((self.corrected * self.values)[..., None])[:, 0]
        surprise = values * (outcomes - expected) * self.weight_left / self.weights[self.cells]
        return self.outside.value + _before(values * outcomes) + undrawn + surprise


def upper_bounds(samples: Sequence[Draws], risk: float) -> Floats:
    """The most that the total can be, after each draw of some samples that followed each other."""
    bets = [sample.winnings() for sample in samples]
    starts, slopes = (np.cumsum(np.vstack(part), axis=0) for part in zip(*bets, strict=True))
    starts += np.log(_STAKES * risk)
    # Each bet alone gives a bound. Their sum is convex, so every step from there is one too.
    bounds = (-starts / slopes).min(axis=1)
    for _ in range(_NEWTON_STEPS):
        shares = np.exp(starts + slopes * bounds[:, None])
        capital = shares.sum(axis=1)
        bounds -= np.log(capital) * capital / (shares * slopes).sum(axis=1)
    possible = np.concatenate([sample.most_possible() for sample in samples])
    return np.minimum.accumulate(np.minimum(bounds, possible))


def lower_bounds(samples: Sequence[Draws], risk: float) -> Floats:
    return -upper_bounds([sample.negated() for sample in samples], risk)


def estimates(samples: Sequence[Draws]) -> Floats:
    """The total, after each draw. The fewer items were left, the more a draw counts."""
    guesses = np.concatenate([sample.guesses() for sample in samples])
    weights = np.concatenate([1 / sample.weight_left for sample in samples])
    return np.cumsum(weights * guesses) / np.cumsum(weights)


def _before(amounts: Floats) -> Floats:
    """The sum of all the earlier rows."""
    return np.cumsum(amounts, axis=0) - amounts
