"""Proving a promise of recall from a weighted sample of all pairs of a photo and a concept.

A delivery has the recall R if (1 - R) * found - R * missed is not below zero. That is a total over
the pairs, which `betting` bounds. The *candidates* are starts of the frozen tags. Whatever one of
them misses, every shorter one misses too. So they are tested from the longest down, until one
fails, and each can take the whole risk.

Where a concept is rare, the sample finds most of what the model missed. Those finds are delivered
too, so a second test is of the usual tags together with them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.quality.betting import Draws, Range, lower_bounds
from search_or_label.quality.drawing import draw
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.precision import Outcome
from search_or_label.quality.samples import (
    CHANCES,
    KNOWN,
    NEW,
    Levels,
    Sample,
    level_weights,
    levels_of,
)

MOST_PAIRS = 20_000_000

# These fix the candidates and their risks. To change one is to change every stored audit.
_MOST_STEPS, _PARTS_OF_A_STEP = 24, 4
_RISK_WITH_FINDS = 0.3
"""The second test's share of the risk."""
_ROUNDING = 1e-6

# These only steer the sample. A poor choice costs answers or tags, and never breaks a promise.
_MOST_DRAWS = 50_000
_LONGEST_LIST = 4
"""Times the photos that should show the concepts. Any further tags would nearly all be wrong."""
_ROOM = 0.5
"""The audit aims at tags that miss this share of what the promise allows. The rest is for proof."""
_SAFETY = 3
"""Up to so many times the chance at that edge, a tag may yet turn out to lie beyond it."""
_FEWEST_EXPECTED = 5
_FEWEST_BEFORE_GIVING_UP = 100
_MOST_GAPS = 50
"""Draws without an answer, which count against the promise, that the evidence reaches past."""


def least_chance_to_deliver(chances: Floats) -> float:
    """From (concepts, photos) to the chance from which on a tag is worth freezing."""
    longest = min(round(_LONGEST_LIST * max(chances.sum(), _FEWEST_EXPECTED)), chances.size)
    return float(max(np.partition(chances.ravel(), -longest)[-longest], CHANCES[1]))


def draw_pairs(
    chances: Floats, is_known: Bools, can_be_shown: Bools, recall: float, rng: np.random.Generator
) -> Sample:
    """The pairs just below the tags that should be delivered are drawn most readily."""
    levels = np.where(is_known, KNOWN, levels_of(chances)).astype(np.uint8)
    levels[:, ~can_be_shown] = NEW
    may_be_missed = _ROOM * (1 - recall) * max(chances.sum(), _FEWEST_EXPECTED)
    missed = np.cumsum(np.bincount(levels.ravel(), minlength=NEW + 1)[:KNOWN] * CHANCES)
    edge = CHANCES[min(np.searchsorted(missed, may_be_missed), KNOWN - 1)]
    variances = np.minimum(CHANCES, edge * np.minimum(_SAFETY * edge / CHANCES, 1) ** 2)
    weights = level_weights(variances, may_be_missed / levels.size)
    drawn = draw(weights.astype(np.float32)[levels.ravel()], rng.random(levels.size), _MOST_DRAWS)
    return Sample(levels, weights, *np.divmod(drawn.items, levels.shape[1]), drawn.chances)


@dataclass(frozen=True)
class Pairs:
    """A sample with all that people have said of its pairs.

    Attributes:
        sample: What is gone has the level `NEW`, and is not among the draws.
        states, is_asked: (concepts, photos) As in `Known`.
    """

    sample: Sample
    states: States
    is_asked: Bools

    @classmethod
    def unanswered(cls, sample: Sample) -> Self:
        shape = sample.levels.shape
        return cls(sample, np.full(shape, NOT_JUDGED, dtype=np.int8), np.zeros(shape, dtype=bool))


@dataclass(frozen=True)
class RecallProof:
    """The evidence for one promise: about all concepts together, or about one.

    Attributes:
        concepts: The rows of `pairs` that it is about.
        tags: Their frozen tags.
        can_be_delivered: (tags,)
        limit: With a promise of precision too, the number of the first tags that keep it. Nothing
            beyond those can then be delivered.
    """

    pairs: Pairs
    concepts: slice
    tags: FrozenTags
    can_be_delivered: Bools
    recall: float
    risk: float
    limit: int | None = None

    @cached_property
    def outcome(self) -> Outcome:
        if self.vouched_end is not None:
            return "proved"
        asked = np.count_nonzero(self._is_asked)
        has_tried = asked >= _FEWEST_BEFORE_GIVING_UP and self.answers_left == np.inf
        return "out_of_reach" if has_tried or asked == len(self._is_asked) else "open"

    @cached_property
    def vouched_end(self) -> int | None:
        """How many of the first tags to deliver. All pairs would keep any promise, so this is None
        until a set is proved that is worth having."""
        aim, shortest = self._aim, len(self._ends)
        if self._holds(aim) and (self.limit is None or self._ends[aim] <= self.limit):
            while shortest and self._holds(shortest - 1):
                shortest -= 1
        if self.limit is None and self._holds_with_finds:
            shortest = min(shortest, self._usual)
        elif shortest > aim:
            return None
        return int(self._ends[shortest])

    @cached_property
    def answers_left(self) -> float:
        """A forecast, which is infinite if the whole sample should not be enough."""
        outcomes = np.where(self._is_asked, self._outcomes, self._expected[self._drawn_levels])
        # Most audits end early in their sample, and the rest of it need not be worked through.
        for length in (len(outcomes) // 16, len(outcomes) // 4, len(outcomes)):
            if length and (is_enough := self._would_hold(outcomes[:length])).any():
                return max(float(np.sum(~self._is_asked[: is_enough.argmax() + 1])), 1)
        return np.inf

    def next_draws(self, fewest: int) -> Ints:
        """The places among the sample's draws to ask about: a part of the way, or `fewest`."""
        left = self.answers_left if self.answers_left < np.inf else _FEWEST_BEFORE_GIVING_UP
        return self._turns[~self._is_asked][: max(round(left / 4), fewest)]

    @property
    def size(self) -> int:
        """The number of its pairs that had no answer when it began."""
        return int(self._table[:, :KNOWN].sum())

    @cached_property
    def _ends(self) -> Ints:
        return np.union1d(self.tags.candidate_ends(_MOST_STEPS, _PARTS_OF_A_STEP), len(self.tags))

    @property
    def _usual(self) -> int:
        return int(np.searchsorted(self._ends[:-1], self.tags.usual.sum()))

    @cached_property
    def _aim(self) -> int:
        """The candidate whose proof ends the audit."""
        if self.limit is not None:
            return max(int(np.searchsorted(self._ends, self.limit, side="right")) - 1, 0)
        unknown, _, yes = np.moveaxis(self._table[:, :NEW], -1, 0)
        found = np.cumsum((yes + unknown * np.append(self._expected, 0)).sum(axis=1))
        wanted = (1 - _ROOM * (1 - self.recall)) * found[-1]
        return min(int(np.searchsorted(found, wanted)), len(self._ends) - 1)

    @property
    def _risk_in_turn(self) -> float:
        return self.risk * (1 - _RISK_WITH_FINDS if self.limit is None else 1)

    def _would_hold(self, outcomes: Floats) -> Bools:
        """After each of the first draws, if these were their answers."""
        slack = self._slack(self._aim, outcomes, self._risk_in_turn) - self._lost_at_the_aim
        if self.limit is None:
            is_further = ((self._drawn_bands > self._usual) & ~self._is_asked)[: len(outcomes)]
            with_finds = self._slack(self._usual, outcomes, _RISK_WITH_FINDS * self.risk)
            with_finds += self._finds_less_losses + np.cumsum(is_further * outcomes)
            slack = np.maximum(slack, with_finds)
        return slack >= -_ROUNDING

    def _holds(self, candidate: int) -> bool:
        return self._least_slack(candidate, self._risk_in_turn) >= self._lost_at_the_aim - _ROUNDING

    @cached_property
    def _holds_with_finds(self) -> bool:
        slack = self._least_slack(self._usual, _RISK_WITH_FINDS * self.risk)
        return slack + self._finds_less_losses >= -_ROUNDING

    @property
    def _finds_less_losses(self) -> int:
        """The confirmed pairs beyond the usual tags, less what is lost of those tags."""
        finds = self._table[self._usual + 1 :, :NEW, PRESENT + 1].sum()
        return int(finds) - self._lost(self._usual)

    @cached_property
    def _lost_at_the_aim(self) -> int:
        """No longer candidate is delivered, so none loses more."""
        return self._lost(self._aim)

    def _lost(self, candidate: int) -> int:
        """Its tags that are not delivered, although nobody has said no to that very photo.

        Each may be a miss in place of a find. The sample cannot speak for them, as an answer is
        what brings such a tag back.
        """
        rows = np.flatnonzero(~self.can_be_delivered[: self._ends[candidate]])
        places = self.tags.concepts[rows], self.tags.photos[rows]
        is_there = self.pairs.sample.levels[places] != NEW
        return int(np.sum(is_there & (self.pairs.states[places] != ABSENT)))

    def _least_slack(self, candidate: int, risk: float) -> float:
        """The bound on its (1 - R) * found - R * missed, by the answers so far."""
        sure, outcomes = self._sure_range(candidate, slice(NEW)).low, self._outcomes_so_far
        return max(sure, self._slack(candidate, outcomes, risk).max()) if len(outcomes) else sure

    def _slack(self, candidate: int, outcomes: Floats, risk: float) -> Floats:
        """The same after each draw, if these were the answers."""
        return lower_bounds([self._draws(candidate, outcomes)], risk)

    def _draws(self, candidate: int, outcomes: Floats) -> Draws:
        """The first draws. The cells are the levels within the candidate, and then those beyond."""
        cells = self._drawn_levels + KNOWN * (self._drawn_bands > candidate)
        sizes = self._within_and_beyond(candidate)[:, :KNOWN].sum(axis=-1)
        return Draws(
            np.tile(self.pairs.sample.weights[:KNOWN], 2),
            np.tile(CHANCES, 2),
            np.repeat([1 - self.recall, -self.recall], KNOWN),
            sizes.ravel(),
            cells[: len(outcomes)],
            outcomes,
            outside=self._sure_range(candidate, slice(KNOWN, NEW)),
        )

    def _sure_range(self, candidate: int, levels: slice) -> Range:
        within, beyond = self._within_and_beyond(candidate)[:, levels].sum(axis=1)
        sure = (1 - self.recall) * within[PRESENT + 1] - self.recall * beyond[PRESENT + 1]
        low = sure - self.recall * beyond[NOT_JUDGED + 1]
        return Range(sure, low, sure + (1 - self.recall) * within[NOT_JUDGED + 1])

    def _within_and_beyond(self, candidate: int) -> Ints:
        return np.add.reduceat(self._table, [0, candidate + 1])

    @cached_property
    def _expected(self) -> Floats:
        """Each level's chance of a yes, as the answers so far correct it."""
        return self._draws(len(self._ends) - 1, self._outcomes_so_far).corrected[-1, :KNOWN]

    @cached_property
    def _bands(self) -> Levels:
        """(concepts, photos) The shortest candidate that has each pair, or one past all.

        Nothing that people say moves a pair, or its bet would be chosen by its answer.
        """
        bands = np.full(self.pairs.states[self.concepts].shape, len(self._ends), dtype=np.uint8)
        places = self.tags.concepts - self.concepts.start, self.tags.photos
        bands[places] = np.searchsorted(self._ends, np.arange(len(self.tags)), side="right")
        return bands

    @cached_property
    def _table(self) -> Ints:
        """How many pairs there are of each band, level and state plus one."""
        shape = len(self._ends) + 1, NEW + 1, 3
        levels, states = self.pairs.sample.levels[self.concepts], self.pairs.states[self.concepts]
        codes = (self._bands.astype(np.int16) * shape[1] + levels) * 3 + states + 1
        return np.bincount(codes.ravel(), minlength=int(np.prod(shape))).reshape(shape)

    @cached_property
    def _turns(self) -> Ints:
        drawn = self.pairs.sample.concepts
        return np.flatnonzero((drawn >= self.concepts.start) & (drawn < self.concepts.stop))

    @cached_property
    def _drawn(self) -> tuple[Ints, Ints]:
        return self.pairs.sample.concepts[self._turns], self.pairs.sample.photos[self._turns]

    @cached_property
    def _drawn_levels(self) -> Ints:
        return self.pairs.sample.levels[self._drawn].astype(int)

    @cached_property
    def _drawn_bands(self) -> Levels:
        return self._bands[self._drawn[0] - self.concepts.start, self._drawn[1]]

    @cached_property
    def _is_asked(self) -> Bools:
        return self.pairs.is_asked[self._drawn]

    @cached_property
    def _outcomes(self) -> Floats:
        states = self.pairs.states[self._drawn]
        return np.where(states == NOT_JUDGED, np.nan, states)

    @cached_property
    def _outcomes_so_far(self) -> Floats:
        """Up to the audit's last answer. A draw far beyond that is only known by chance."""
        is_reached = self._is_asked & (np.cumsum(~self._is_asked) <= _MOST_GAPS)
        return self._outcomes[: np.flatnonzero(is_reached).max(initial=-1) + 1]
