"""How many photos show something, with an interval that holds whenever the counting stops.

The photos are sampled in stages. Each freezes the model's chances anew, leaves out what is known by
then, and is as long as all the earlier ones together. `betting` carries the evidence through them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import pdtr, pdtrc

from search_or_label.arrays import PRESENT, Bools, Floats, Ints
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.quality.betting import Draws, Range, estimates, lower_bounds, upper_bounds
from search_or_label.quality.drawing import draw
from search_or_label.quality.samples import (
    CHANCES,
    KNOWN,
    NEW,
    Known,
    Sample,
    level_weights,
    levels_of,
)

SURPRISING = 0.1
"""A yes to a photo with less than this chance is asked for a second time."""

_RISK_OF_MORE, _RISK_OF_FEWER = 0.035, 0.015
"""They make 95%. It takes far more answers to rule out unseen photos than wrong tags."""
_NO_COINCIDENCE = 0.005
"""Deletions or moves that meet the sample in so unlikely a way are taken to have gone by it."""
_HARMLESS = 3
"""Or to delete one spoilt photo that came up on a page would cost the whole sample."""
_ROUNDING = 1e-6
_SHORTEST_RUN = 12
"""So many draws in a row have answers because they were asked, and not by chance."""

# These only steer the sample. A poor choice costs answers, and never spoils an interval.
_FIRST_STAGE, _LONGEST_STAGE = 48, 4800
_BLIND_SPOT = 0.12
"""The model is taken to miss about this share of a concept altogether."""
_FEWEST_EXPECTED = 5
_DOUBT_OF_THE_SURE = 0.6
"""The photos that it is sure of are few, so it is cheap to allow for its being wrong on these."""
_LONGEST_FORECAST = 20_000


class Count(NamedTuple):
    """With its 95% interval, and the number of sampled photos that it rests on."""

    value: int
    low: int
    high: int
    answers: int

    def is_within(self, share: float) -> bool:
        return self.high - self.low <= 2 * share * self.value


class Course(NamedTuple):
    """A `Count` for each draw."""

    value: Floats
    low: Floats
    high: Floats
    answers: Ints

    @classmethod
    def of(cls, samples: Sequence[Draws], *, whole: bool = True) -> Self:
        """A forecast's answers are no `whole` numbers, and so neither are its bounds."""
        if not (samples := [sample for sample in samples if len(sample.cells)]):
            return cls(*np.zeros((4, 0), dtype=int))
        low, high = lower_bounds(samples, _RISK_OF_FEWER), upper_bounds(samples, _RISK_OF_MORE)
        if whole:
            low, high = np.ceil(low - _ROUNDING), np.floor(high + _ROUNDING)
        is_answered = ~np.isnan(np.concatenate([sample.outcomes for sample in samples]))
        return cls(estimates(samples).clip(low, high), low, high, is_answered.cumsum())

    def is_refuted(self, sure: Range) -> Bools:
        """One interval in twenty misses, and further answers can show that it has."""
        return np.maximum(self.low, sure.low) > np.minimum(self.high, sure.high)

    def end(self, sure: Range) -> Count:
        """The last count, within what is known for sure."""
        if not len(self.answers):
            return Count(round(sure.value), int(sure.low), int(sure.high), 0)
        low, high = np.clip([self.low[-1], self.high[-1]], sure.low, sure.high)
        if self.is_refuted(sure)[-1]:
            low, high = sure.low, sure.high
        value = np.clip(self.value[-1], low, high)
        return Count(round(value), int(low), int(high), int(self.answers[-1]))


class Narrowing(NamedTuple):
    """A forecast: after each further photo, the time spent and the interval's half, as a share."""

    seconds: Floats
    within: Floats

    def needed(self, share: float) -> tuple[int, float] | None:
        """The photos and the seconds to that width, unless they are past the forecast's end."""
        is_enough = self.within <= share
        place = int(is_enough.argmax()) if is_enough.any() else None
        return None if place is None else (place + 1, float(self.seconds[place]))


@dataclass(frozen=True)
class Tally:
    """All that a count of one query goes by.

    Attributes:
        truth: (2 ** concepts, photos) Whether the query selects a photo, for each combination of
            its concepts. The first concept is the lowest bit.
        known, chances: For each concept, what people have said and what the model says now.
        can_be_shown: (photos,)
        stages: Those for exactly these concepts, oldest first.
    """

    truth: Bools
    known: Sequence[Known]
    chances: Sequence[Floats]
    can_be_shown: Bools
    stages: Sequence[Sample] = ()

    @cached_property
    def course(self) -> Course:
        """How the count of all photos has gone, draw by draw."""
        return Course.of(self._samples(self._everything))

    @cached_property
    def total(self) -> Count:
        return self.course.end(self.sure_range(self._everything))

    def unrefuted(self) -> Self:
        """Without the stages up to one that is refuted, as bounds only ever tighten."""
        if not (is_refuted := self.course.is_refuted(self.sure_range(self._everything))).any():
            return self
        ends = np.cumsum([len(draws.cells) for draws in self._samples(self._everything)])
        last = np.searchsorted(ends, is_refuted.argmax(), side="right")
        return replace(self, stages=self._usable[last + 1 :]).unrefuted()

    def count(self, photos: Ints) -> Count:
        return Course.of(self._samples(photos)).end(self.sure_range(photos))

    @property
    def is_certain(self) -> bool:
        """Whether the answers leave no photo open."""
        return not np.isnan(self.outcomes).any()

    @cached_property
    def newer(self) -> Ints:
        """The photos that even the fullest stage lacks: they came later, have lost their answers,
        or lie outside the query that it was drawn for."""
        return min(map(self._uncovered, reversed(self.stages)), key=len, default=np.zeros(0, int))

    def to_ask(self) -> dict[int, float]:
        """The photos that are next, each with its chance of being drawn. Else a stage must begin.

        A few newer photos are all asked about, as a stage with them would void the earlier ones.
        """
        if self._must_begin_anew:
            return {}
        turns = dict.fromkeys(self.newer.tolist(), 1.0)
        for sample in self._usable:
            turns |= zip(sample.photos.tolist(), sample.chances.tolist(), strict=True)
        return {photo: chance for photo, chance in turns.items() if self.is_open[photo]}

    def to_ask_again(self, concept: int, answered_once: Bools) -> Ints:
        """The sample's yeses that the model thinks unlikely, for the concept at that place.

        Each stands for many photos, and a slip of the hand is likeliest to be among them.
        """
        is_surprising = np.zeros(len(answered_once), dtype=bool)
        for sample in self._usable:
            levels = sample.levels[concept, sample.photos]
            is_surprising[sample.photos] |= levels < np.searchsorted(CHANCES, SURPRISING)
        is_yes = self.known[concept].states == PRESENT
        return np.flatnonzero(is_surprising & is_yes & answered_once & self.can_be_shown)

    def next_stage(self, rng: np.random.Generator, size: int | None = None) -> Sample | None:
        """None if nobody is left to be asked about."""
        if not self.is_open.any():
            return None
        chances = np.array(self.chances)
        is_known = np.array([known.is_asked for known in self.known]) | ~self.can_be_shown
        levels = np.where(is_known, KNOWN, levels_of(chances)).astype(np.uint8)
        levels[:, ~self.can_be_shown & np.isnan(self.outcomes)] = NEW
        levels[:, ~self.depends] = NEW
        expected = max((chances @ self.depends).min(), _FEWEST_EXPECTED) / self.depends.sum()
        variances = CHANCES * (1 - (1 - _DOUBT_OF_THE_SURE) * CHANCES)
        weights = level_weights(variances, _BLIND_SPOT * expected)
        size = size or min(max(self._drawn, _FIRST_STAGE), _LONGEST_STAGE)
        drawn = draw(weights[levels].max(axis=0), rng.random(len(self.is_open)), size)
        return Sample(levels, weights, np.zeros_like(drawn.items), *drawn)

    def narrowing(self, timings: Timings) -> Narrowing:
        """What further answers would do, if they came out as the model expects."""
        if (forecast := self._forecast) is None:
            return Narrowing(np.zeros(0), np.zeros(0))
        photos, within = forecast
        seconds = sum(browsing_seconds(1, own[photos], timings) for own in self.chances)
        return Narrowing(np.cumsum(seconds), within)

    @cached_property
    def _forecast(self) -> tuple[Ints, Floats] | None:
        ahead = self.next_stage(np.random.default_rng(0), _LONGEST_FORECAST)
        if ahead is None:
            return None
        so_far = [] if self._must_begin_anew else self._samples(self._everything)
        future = _Stage.of(ahead, self).among(self._everything, self)
        course = Course.of(
            [*so_far, replace(future, outcomes=self._likely[ahead.photos])], whole=False
        )
        halves = (course.high - course.low).clip(min=0)[-len(ahead.photos) :] / 2
        return ahead.photos, halves / max(self._likely.sum(), 1)

    def _samples(self, photos: Ints) -> list[Draws]:
        return [stage.among(photos, self) for stage in self._evidence]

    @property
    def _everything(self) -> Ints:
        return np.arange(len(self.can_be_shown))

    @cached_property
    def depends(self) -> Bools:
        """The query's fields alone decide for the others."""
        return np.asarray(self.truth.any(axis=0) & ~self.truth.all(axis=0))

    @cached_property
    def is_open(self) -> Bools:
        """The photos that somebody can yet be asked about."""
        is_asked = np.all([known.is_asked for known in self.known], axis=0)
        return self.can_be_shown & self.depends & ~is_asked

    @property
    def unsure(self) -> int:
        """How many photos of the sample were asked about, and left open."""
        is_asked = self._was_drawn & self.can_be_shown & ~self.is_open
        return int(np.sum(is_asked & np.isnan(self.outcomes)))

    @property
    def unread(self) -> int:
        """How many photos are left open, but cannot be shown."""
        return int(np.sum(~self.can_be_shown & np.isnan(self.outcomes)))

    @cached_property
    def outcomes(self) -> Floats:
        """(photos,) NaN where the answers leave it open."""
        chance = self.chance_of_query([known.or_else(0.5) for known in self.known])
        return np.where((chance == 0) | (chance == 1), chance, np.nan)

    @cached_property
    def _likely(self) -> Floats:
        return self.chance_of_query(list(map(Known.or_else, self.known, self.chances)))

    def chance_of_query(self, chances: Sequence[Floats]) -> Floats:
        """As if the concepts were independent."""
        folded: Floats = self.truth.astype(np.float32)
        for chance in chances:
            folded = folded[::2] + (folded[1::2] - folded[::2]) * chance.astype(np.float32)
        return folded[0].astype(float)

    def sure_range(self, photos: Ints) -> Range:
        """By what is known for sure, and by the model."""
        outcomes = self.outcomes[photos]
        return Range(self._likely[photos].sum(), np.sum(outcomes == 1), np.sum(outcomes != 0))

    def _uncovered(self, sample: Sample) -> Ints:
        """The photos that it could not draw, and that wait for an answer.

        One that another stage drew waits there, so to take its answer back voids no later stage.
        """
        photos = np.flatnonzero((sample.levels.min(axis=0) >= KNOWN) & ~self._was_drawn)
        is_waiting = self.is_open[photos] | ~self.can_be_shown[photos]
        return photos[is_waiting & np.isnan(self.outcomes[photos])]

    @cached_property
    def _was_drawn(self) -> Bools:
        was_drawn = np.zeros(len(self.can_be_shown), dtype=bool)
        for sample in self.stages:
            was_drawn[sample.photos] = True
        return was_drawn

    @cached_property
    def _usable(self) -> list[Sample]:
        """A stage that lacks photos which a later one has says nothing of the same total."""
        return [own for own in self.stages if np.isin(self._uncovered(own), self.newer).all()]

    @property
    def _must_begin_anew(self) -> bool:
        return bool(self.is_open[self.newer].sum() > self._drawn)

    @property
    def _drawn(self) -> int:
        return sum(len(sample.photos) for sample in self._usable)

    @cached_property
    def _evidence(self) -> list["_Stage"]:
        """The last stage counts as far as it has been asked, which a run of answers shows.

        What is known of later draws was not asked for at random. Before that, a photo that waits
        for an answer counts as an unsure one does.
        """
        stages = [_Stage.of(sample, self) for sample in self._usable]
        if stages:
            gaps = np.flatnonzero(np.append(self.is_open[self._usable[-1].photos], True))
            end = gaps[np.diff(gaps, prepend=-np.inf) > _SHORTEST_RUN][-1]
            stages[-1].turns[stages[-1].turns >= end] = -1
        return stages


def is_independent(stages: Sequence[Sample], is_chosen: Bools) -> bool:
    """Whether some photos, to delete or to move, were chosen with no heed of these stages.

    Whoever takes the tagged photos away takes every find of the sample, but not the misses that
    each stood for. Then far more of the chosen photos were drawn than their chances add up to. That
    is looked for below each level, as the surest photos go whether they were drawn or not.
    """
    drawn, expected = np.zeros((2, NEW + 1))
    for stage in stages:
        levels, turns = stage.heaviest_levels, np.full(len(is_chosen), len(stage.photos) - 1)
        turns[stage.photos] = np.arange(len(stage.photos))
        chances_so_far = np.cumsum(stage.chances / stage.weights[levels[stage.photos]])
        drawn += np.bincount(levels[stage.photos], is_chosen[stage.photos], NEW + 1)
        expected += stage.weights * np.bincount(levels, is_chosen * chances_so_far[turns], NEW + 1)
    drawn, expected = drawn.cumsum(), expected.cumsum()
    as_few, as_many = pdtr(drawn, expected), pdtrc(drawn - 1, expected)[drawn > _HARMLESS]
    return bool(np.append(as_few, as_many).min() > _NO_COINCIDENCE)


class _Stage(NamedTuple):
    """A sample as one query sees it.

    Attributes:
        cells: (photos,) Each one's, or -1 if it could not be drawn or needs no answer.
        turns: (photos,) Its place among the draws, or -1.
    """

    weights: Floats
    chances: Floats
    cells: Ints
    turns: Ints

    @classmethod
    def of(cls, sample: Sample, tally: Tally) -> "_Stage":
        frozen = np.append(CHANCES, [np.nan, np.nan])[sample.levels]
        chances = [
            np.where(np.isnan(chance), known.or_else(0.5), chance)
            for chance, known in zip(frozen, tally.known, strict=True)
        ]
        heaviest = sample.heaviest_levels
        codes = heaviest * len(CHANCES) + levels_of(tally.chance_of_query(chances))
        is_drawable = (heaviest < KNOWN) & tally.depends
        used = np.flatnonzero(np.bincount(codes[is_drawable]))
        turns = np.full(len(codes), -1)
        turns[sample.photos] = np.arange(len(sample.photos))
        return cls(
            sample.weights[used // len(CHANCES)],
            CHANCES[used % len(CHANCES)],
            np.where(is_drawable, np.searchsorted(used, codes), -1),
            np.where(is_drawable, turns, -1),
        )

    def among(self, photos: Ints, tally: Tally) -> Draws:
        cells, drawn = self.cells[photos], photos[self.turns[photos] >= 0]
        drawn = drawn[np.argsort(self.turns[drawn])]
        return Draws(
            self.weights,
            self.chances,
            np.ones(len(self.weights)),
            np.bincount(cells[cells >= 0], minlength=len(self.weights)),
            self.cells[drawn],
            tally.outcomes[drawn],
            outside=tally.sure_range(photos[cells < 0]),
        )
