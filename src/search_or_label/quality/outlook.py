"""What the next minutes of labelling would add to the F1 of one concept's tags.

An answer pays in three ways. It puts its own photo's tag right, it shows where the cut belongs,
and it teaches the model to rank the other photos better. This needs only scores and chances, so
the labelling page and quality.csv go by the same figure.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from search_or_label.arrays import Bools, Floats
from search_or_label.labels.annotators import Rates
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.models.fitted import FITTED
from search_or_label.quality.estimates import Bands

LEAST_GAIN = 0.01
LEAST_GAIN_PER_HOUR = 0.2
"""A step that adds less F1 than either of these is not worth taking."""
LONGEST_STEP_SECONDS = 600.0

_SHORTEST_STEP_SECONDS = 30.0
_FIRST_PAGE = 24
_FIRST_LOOK = 16
"""So many answers show most of what is wrong with a guess."""
_UNCHECKED_F1, _FOUND_BY_LUCK = 0.5, 0.05
"""The most that such a guess is credited with, and the share of finds on any first page."""
_SOUGHT_IN_VAIN = 100
"""After so many answers, only what the model expects counts."""
_WORTH_OF_CHECKING, _IF_NOT_FOUND = 100.0, 0.5
"""In F1 an hour. It is enough for every concept to get a page before any gets many."""
_HALF_OF_THE_CUT = 6
"""So many finds halve what an uncertain cut costs."""


class Outlook(NamedTuple):
    """One step of work."""

    gain: float = 0.0
    seconds: float = 0.0
    first_rate: float = 0.0
    """What an hour is worth at its start, in F1."""
    checks: bool = False
    """Whether it is about tags that nothing has checked, which is worth a page in any case."""

    @property
    def pays(self) -> bool:
        least = max(LEAST_GAIN, LEAST_GAIN_PER_HOUR * self.seconds / SECONDS_PER_HOUR)
        return self.checks or self.gain >= least


class Step(NamedTuple):
    """What to do next about a concept."""

    kind: Literal["done", "label", "review", "audit"] = "done"
    outlook: Outlook = Outlook()


@dataclass(frozen=True)
class F1Terms:
    """What one more right or wrong tag does to a concept's F1."""

    f1: float
    size: float
    """The tags plus the positives, which is the denominator of F1."""

    @classmethod
    def of(cls, bands: Bands) -> Self:
        positives = bands.sizes * bands.chances
        size = max(float(bands.sizes[bands.tagged].sum() + positives.sum()), 1.0)
        return cls(2 * float(positives[bands.tagged].sum()) / size, size)

    def gain_of_answers(self, chances: Floats, rates: Rates, tagged: Bools | None = None) -> Floats:
        """The F1 that an answer about photos with these chances adds through their own tags.

        Unless `tagged` says otherwise, each now has the tag that its chance makes best.
        """
        if_missed, if_false = chances * (2 - self.f1), (1 - chances) * self.f1
        now = np.where(if_false < if_missed if tagged is None else tagged, if_false, if_missed)
        afterwards = if_missed * rates.miss + if_false * rates.false
        return np.maximum(now - afterwards, 0) / self.size


def seconds_to_answer(chances: Floats, rates: Rates, timings: Timings) -> Floats:
    return timings.t_n + rates.marks(chances) * (timings.t_p - timings.t_n)


@dataclass(frozen=True)
class Course:
    """Going through a concept's unanswered photos, the most doubtful first. Arrays add up from 0.

    Attributes:
        direct: The F1 that the answers add through their own photos' tags.
    """

    bands: Bands
    photos: Floats
    seconds: Floats
    direct: Floats
    finds: Floats

    @classmethod
    def of(cls, bands: Bands, rates: Rates, timings: Timings) -> Self:
        unasked = np.flatnonzero(~bands.answered)
        each = F1Terms.of(bands).gain_of_answers(bands.chances, rates)
        pace = seconds_to_answer(bands.chances, rates, timings)
        order = unasked[np.argsort(-(each / pace)[unasked], kind="stable")]
        finds = bands.chances * (1 - rates.miss - rates.false) ** 2
        sums = (np.append(0, np.cumsum((bands.sizes * v)[order])) for v in (1, pace, each, finds))
        return cls(bands, *sums)

    def gains(self, lengths: Floats) -> Floats:
        """The F1 that so many seconds of it should add."""
        bands, fitted = self.bands, FITTED.learning
        photos, direct, finds = (
            np.interp(lengths, self.seconds, sums)
            for sums in (self.photos, self.direct, self.finds)
        )
        # A guess that nothing has checked may be wrong, both in its F1 and in finding nothing.
        f1 = F1Terms.of(bands).f1
        f1 = min(f1, f1 + _share_unchecked(bands) * (_UNCHECKED_F1 - f1))
        hope = max(1 - bands.sampled / _SOUGHT_IN_VAIN, 0)
        finds = np.maximum(finds, hope * _FOUND_BY_LUCK * photos.clip(max=_FIRST_PAGE))
        gains = fitted.put_right * direct
        gains += bands.cost_of_the_cut * finds / (finds + _HALF_OF_THE_CUT)
        learnt = photos / (photos + bands.sampled + fitted.half_learnt)
        learnt *= fitted.learnable * finds / (finds + fitted.half_found)
        return gains + learnt * (1 - f1 - gains).clip(min=0)


def labelling_outlook(
    bands: Bands, rates: Rates, timings: Timings, most_seconds: float = LONGEST_STEP_SECONDS
) -> Outlook:
    """Follow the `Course` for half of what pays."""
    if bands.answered.all() or most_seconds <= 0:
        return Outlook()
    course = Course.of(bands, rates, timings)
    first = min(np.interp(_FIRST_PAGE, course.photos, course.seconds), most_seconds)
    lengths = np.geomspace(first, max(first, min(course.seconds[-1], most_seconds)), 30)
    gains, hours = course.gains(lengths), lengths / SECONDS_PER_HOUR
    worthwhile = gains[np.argmax(gains - LEAST_GAIN_PER_HOUR * hours)]
    # The first half of the gain takes a fraction of the time, and the rest can be judged afresh.
    end = np.argmax(gains >= max(worthwhile / 2, min(worthwhile, LEAST_GAIN)))
    has_tags = bool((bands.tagged & ~bands.answered).any())
    for_checking = _WORTH_OF_CHECKING * _share_unchecked(bands) * (1 if has_tags else _IF_NOT_FOUND)
    rate = float(gains[0] / hours[0] + for_checking)
    return Outlook(float(gains[end]), float(lengths[end]), rate, has_tags and not bands.is_checked)


def _share_unchecked(bands: Bands) -> float:
    return float(np.exp(-bands.sampled / _FIRST_LOOK))


def within_budget(
    bands: Mapping[int, Bands],
    unlimited: Sequence[Outlook],
    rates: Rates,
    timings: Timings,
    seconds_left: float,
) -> list[Step]:
    """Fit each concept's `labelling_outlook` into the time: steps get shorter, then fewer."""
    outlooks = list(unlimited)
    paying = [number for number, outlook in enumerate(outlooks) if outlook.pays]
    share = seconds_left / max(sum(outlooks[number].seconds for number in paying), 1e-9)
    steps = [Step()] * len(outlooks)
    for number in sorted(paying, key=lambda number: -outlooks[number].first_rate):
        if share < 1:
            most = min(max(share * outlooks[number].seconds, _SHORTEST_STEP_SECONDS), seconds_left)
            outlooks[number] = labelling_outlook(bands[number], rates, timings, most)
        if outlooks[number].pays:
            steps[number] = Step("label", outlooks[number])
            seconds_left -= outlooks[number].seconds
    return steps


def review_outlook(bands: Bands, wrong: Floats, present: Bools, timings: Timings) -> Outlook:
    """For each photo that was asked about: whether it is tagged, and the chance that this errs."""
    terms = F1Terms.of(bands)
    gains = wrong * np.where(present, terms.f1, 2 - terms.f1) / terms.size
    # Going over a label takes as long as marking a photo, whichever way it ends.
    gains = np.sort(gains[gains >= LEAST_GAIN_PER_HOUR * timings.t_p / SECONDS_PER_HOUR])[::-1]
    if not len(gains := gains[: int(LONGEST_STEP_SECONDS / timings.t_p)]):
        return Outlook()
    rate = gains[:_FIRST_PAGE].mean() / timings.t_p * SECONDS_PER_HOUR
    return Outlook(float(gains.sum()), len(gains) * timings.t_p, float(rate))
