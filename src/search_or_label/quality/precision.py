"""Proving a promise of precision from a random sample, for as many tags as can be.

The frozen tags are ranked, and some starts of that list are *candidates* for delivery. Each has a
sequential test and a share of the risk, both fixed before the first answer, and one that is proved
passes its risk on to the next. So all the tests hold at once, whichever candidate is sampled or
delivered, and whenever the audit stops.

Each tag is asked about once. The model chooses which candidate to sample, and has no say in what
an answer means. `docs/methods/audit.md` explains the method.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.quality.bounds import BORDERLINE, SequentialTest
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.drawing import chances_of_draws
from search_or_label.quality.frozen import FrozenTags

Outcome = Literal["open", "proved", "out_of_reach"]

# These fix the candidates and their risks. To change one is to change every stored audit.
_MOST_STEPS = 6
"""The largest candidate has a little over twice as many tags as the usual ones."""
_SPREAD = 0.3
"""Half of the risk falls off around the aim as a bell curve in the log of the candidates' sizes."""
_LIKELY_SIZES, _FLOOR = (0.3, 1.2), 0.1
"""As the model may be far off, the other half goes evenly to the candidates within these multiples
of the usual tags, and with so little weight to the rest."""
_RELEASED_AIM_SHARE, _RELEASED_DECAY = 0.75, 6
"""An audit without a `budget` gave the aim so much, and its neighbours the rest."""

# These only steer the sample. A poor choice costs answers or tags, and never breaks a promise.
_BUDGET, _PATIENCE = 40, 15
"""Times 1 / (1 - precision): the answers of an audit that aims at many tags, and of a quick one."""
_ROOM_TO_GO_ON = 1.5
"""An offer may take so many times the answers that it states."""
_TAGS_AN_ANSWER = 0.5
"""What a further answer must add, to be worth asking for."""
_LUCK = 0.5
"""A proof often comes after this share of the answers that are forecast."""
_TYPICAL_SHARE = 0.13
"""About what the aim gets of the risk."""
_MOST_PATIENCES = 6
"""An audit gives up on a candidate that would take so many times those answers."""
_FEWEST_BEFORE_GIVING_UP = 20
"""Answers. The model's word alone is no reason to give up."""
_OPTIMISM = 1.3
"""Standard errors by which the tags may be better than forecast, before the audit gives them up."""
_SPARE_ANSWERS = 4
"""A proof should hold with so many fewer confirmations, so that a few removals do not undo it."""
_MOST_FOR_A_MARGIN = 36
"""The answers after a proof that may go into that."""
_CREDIBLE_CHANCES = (0.05, 0.995)
"""No model is believed to be surer than this."""
_TYPICAL_LOG_ODDS = 2.0
_CALIBRATION_PRIORS = [(_TYPICAL_LOG_ODDS, 1.0), (1.0, 0.3)]
"""Mean and deviation of the level and slope that correct the model. The means leave it as it is."""
_FORECAST_WEIGHT = 100
"""In a candidate's expected error rate, the corrected model counts as so many answers."""
_FORECAST_POINTS = 100
"""The number of sample lengths that a forecast tries."""
_ROUNDING = 1e-9


def usual_answers(precision: float, *, each_concept: bool = False) -> float:
    """About how many answers one proof may take, before the audit settles for fewer tags."""
    return float(round((_PATIENCE if each_concept else _BUDGET) / (1 - precision), -1))


class Offer(NamedTuple):
    """What going on after a proof should take, and add."""

    answers: int
    tags: int


@dataclass(frozen=True)
class Candidate:
    """A start of the ranked list, which is delivered if its test proves the promise.

    Attributes:
        end: The row at which it ends.
        test: Its test, with its share of the risk.
        order: Its rows in their random order, less the removed ones that no auditor denied.
        verdicts: For each of `order`.
    """

    end: int
    test: SequentialTest
    order: Ints
    verdicts: States

    @cached_property
    def sample(self) -> Bools:
        """Whether each tag was denied, as far as `order` has verdicts without a gap."""
        first_gap = np.append(self.verdicts, NOT_JUDGED).argmin()
        return self.verdicts[:first_gap] == ABSENT

    @cached_property
    def denied(self) -> int:
        """How many of its tags auditors have denied. They are not delivered."""
        return int(np.count_nonzero(self.verdicts == ABSENT))

    @cached_property
    def is_proved(self) -> bool:
        """Whether it keeps the promise that the audit was begun for."""
        return self.proves(self.test.allowed)

    @cached_property
    def passes_on_its_risk(self) -> bool:
        """Whether it keeps that promise even with its denied tags, which no answer can change."""
        too_many = self.test.fewest_above(self.test.allowed * self.test.size)
        is_no_loss = self.test.allowed <= self.test.smallest_error
        return is_no_loss and self.test.ever_rules_out(float(too_many), self.sample)

    def with_further_risk(self, risk: float) -> Self:
        return replace(self, test=replace(self.test, risk=self.test.risk + risk)) if risk else self

    @property
    def wants_a_margin(self) -> bool:
        """Whether its proof is so narrow, and so recent, that a few more answers are worthwhile."""
        test, sample = self.test, self.sample
        too_many = float(test.fewest_above(self._error_limit(test.allowed, self.denied)))
        if len(sample) == test.size or test.ever_rules_out(too_many, sample[:-_MOST_FOR_A_MARGIN]):
            return False
        # Removals take answers out of the sample, and lower the errors that the rest may have.
        weakened = np.delete(sample, np.flatnonzero(~sample)[:_SPARE_ANSWERS])
        return not test.ever_rules_out(too_many - test.smallest_error, weakened)

    def proves(self, allowed: float) -> bool:
        """Whether the tags that were not denied have at most this error rate."""
        if self.denied == self.test.size:
            return False
        too_many = self.test.fewest_above(self._error_limit(allowed, self.denied))
        return self.test.ever_rules_out(float(too_many), self.sample)

    def most_errors(self, allowed: float) -> float:
        """A bound on the errors of the tags that were not denied, once it `proves(allowed)`."""
        limit = float(self._error_limit(allowed, self.denied))
        in_all = self.test.upper_bound(self.sample, limit)
        return max(in_all - self.test.smallest_error * self.denied, 0)

    @property
    def promised_errors(self) -> float:
        """The same by its own promise alone."""
        return self.test.allowed * (self.test.size - self.denied)

    def sample_needed(self, error_rate: float) -> float:
        """How much longer the sample must get at this rate of denials. Infinite if none does."""
        unsampled = self.test.size - len(self.sample)
        if unsampled == 0:
            return np.inf
        further = np.unique(np.geomspace(1, unsampled, _FORECAST_POINTS).round())
        denied = self.sample.sum() + error_rate * further
        too_many = self.test.fewest_above(self._error_limit(self.test.allowed, denied))
        is_enough = self.test.rules_out(too_many, len(self.sample) + further, denied)
        return further[is_enough.argmax()] if is_enough.any() else np.inf

    def unasked(self, further: int) -> Ints:
        """The rows that still need an answer, for the sample to get so much longer."""
        ahead = slice(len(self.sample), len(self.sample) + further)
        return self.order[ahead][self.verdicts[ahead] == NOT_JUDGED]

    def answers_left(self, error_chances: Floats) -> float:
        """A forecast from each frozen tag's chance to be denied. Infinite if it is hopeless."""
        if self.is_proved:
            return 0.0
        expected = _FORECAST_WEIGHT * error_chances[self.order].mean()
        error_rate = (self.sample.sum() + expected) / (len(self.sample) + _FORECAST_WEIGHT)
        if error_rate >= self.test.allowed:
            # Such tags could only be put right one by one, which is labelling and no audit.
            return np.inf
        needed = self.sample_needed(error_rate)
        return np.inf if needed == np.inf else float(len(self.unasked(int(needed))))

    def _error_limit(self, allowed: float, denied: ArrayLike) -> Floats:
        """The most errors with which it keeps a promise, once the denied tags are left out.

        A denied tag may be only borderline, so it takes just the smallest error with it.
        """
        delivered = np.subtract(self.test.size, denied)
        return allowed * delivered + np.multiply(self.test.smallest_error, denied)


@dataclass(frozen=True)
class Proof:
    """The evidence for one promise: about the whole delivery, or about one concept's part of it.

    Attributes:
        tags: The tags that the promise is about.
        verdicts: (tags,) As in `Audit`.
        removed: (tags,) As in `Audit`.
        allowed: The error rate that the audit was begun for.
        risk: What all candidates share.
        aim: The `end` of the candidate that has most of the risk, or 0 while it is being chosen.
        smallest_error: As in `SequentialTest`.
        budget: As in `Audit`.
        favours_the_aim: Whether the risk is shared as in an audit that had no `budget`.
    """

    tags: FrozenTags
    verdicts: States
    removed: Bools
    allowed: float
    risk: float
    aim: int
    smallest_error: float
    budget: float
    favours_the_aim: bool

    @cached_property
    def candidates(self) -> list[Candidate]:
        """From the smallest to the largest. One that is proved leaves its risk to the next."""
        candidates, unspent = [], 0.0
        for candidate in self._with_their_own_shares:
            candidates.append(heir := candidate.with_further_risk(unspent))
            unspent = heir.test.risk if not self.favours_the_aim and heir.passes_on_its_risk else 0
        return candidates

    @cached_property
    def _with_their_own_shares(self) -> list[Candidate]:
        ends = self.tags.candidate_ends(_MOST_STEPS)
        # A removed tag leaves the sample as well as the set, so the rest is still a random sample
        # of the rest. A denial stays, or one could pass by removing what the auditors found.
        counts = ~self.removed | (self.verdicts == ABSENT)
        random_order = np.argsort(self.tags.draws)
        random_order = random_order[counts[random_order]]
        candidates = []
        for end, share in zip(ends.tolist(), self._shares_of_risk(ends), strict=True):
            order = random_order[random_order < end]
            if len(order):
                risk = self.risk * share
                test = SequentialTest(len(order), self.allowed, risk, self.smallest_error)
                candidates.append(Candidate(end, test, order, self.verdicts[order]))
        return candidates

    @cached_property
    def target(self) -> Candidate | None:
        """The largest candidate that the budget should prove, or else the quickest."""
        answered = np.count_nonzero(self.verdicts != NOT_JUDGED)
        sizes = np.array([candidate.test.size for candidate in self.candidates])
        # Once there is a proof to fall back on, hoping for better tags only risks answers.
        is_safe = any(candidate.is_proved for candidate in self.candidates)
        left = _LUCK * self._answers_to_climb(_OPTIMISM) if is_safe else self._answers_to_prove(0)
        if (is_affordable := left <= max(self.budget - answered, 0)).any():
            worth = np.where(is_affordable, sizes - _TAGS_AN_ANSWER * left, -np.inf)
            return self.candidates[worth.argmax()]
        for optimism in (0.0, _OPTIMISM):
            left = self._answers_to_prove(optimism)
            if (answered + left <= _MOST_PATIENCES * self._patience).any():
                return self.candidates[left.argmin()]
        if answered < _FEWEST_BEFORE_GIVING_UP:
            for candidate in self.candidates:
                if candidate.sample_needed(error_rate=0) < np.inf:
                    return candidate
        return None

    @property
    def outcome(self) -> Outcome:
        """It is open for as long as more answers are worth asking for."""
        if self.target is None:
            return "out_of_reach"
        return "proved" if self.target.is_proved and not self._builds_a_margin else "open"

    @property
    def answers_left(self) -> float:
        """A forecast, which is 0 once the proof has ended."""
        if self.target is None:
            return 0.0
        if self._builds_a_margin:
            return _SPARE_ANSWERS
        left = self.target.answers_left(self._error_chances(optimism=0))
        if left == np.inf:
            return min(self._patience, len(self.target.unasked(self.target.test.size)))
        return left

    @property
    def offer(self) -> Offer:
        """The best of the larger candidates that as many answers again should prove."""
        if self.target is None or not self.target.is_proved:
            return Offer(0, 0)
        left = self._answers_to_climb(optimism=0)
        gains = np.array([own.test.size - self.target.test.size for own in self.candidates])
        is_worthwhile = (gains > _TAGS_AN_ANSWER * left) & (left <= 2 * _BUDGET / self.allowed)
        if not is_worthwhile.any():
            return Offer(0, 0)
        best = np.where(is_worthwhile, gains / left.clip(min=1), 0).argmax()
        return Offer(int(left[best]), int(gains[best]))

    @property
    def budget_to_go_on(self) -> float:
        return np.count_nonzero(self.verdicts != NOT_JUDGED) + _ROOM_TO_GO_ON * self.offer.answers

    def next_round(self, fewest: int) -> Ints:
        """The rows to ask about: just past the soonest possible proof, or about `fewest`."""
        if self.target is None or self.outcome != "open":
            return np.zeros(0, dtype=int)
        if self.target.is_proved:
            return self.target.unasked(max(fewest, _SPARE_ANSWERS))
        soonest = self.target.sample_needed(error_rate=0)
        if soonest == np.inf:
            return self.target.unasked(max(fewest, 1))
        return self.target.unasked(max(int(soonest) + _SPARE_ANSWERS, fewest))

    def chances_of(self, rows: Ints) -> Floats:
        """The chance that each of the `next_round` had of being drawn."""
        assert self.target
        chances = np.zeros(len(self.tags))
        chances[self.target.order] = 1
        chances[self.target.order] = chances_of_draws(chances, self.target.order)
        return chances[rows]

    def vouch(self, precision: float) -> Bools | None:
        """Mark the most tags that have this precision, or return None if no candidate has."""
        allowed = 1 - precision
        if self.favours_the_aim or allowed < self.allowed:
            proved = [own for own in self._with_their_own_shares if own.proves(allowed)]
            deliveries = [self._delivery(own, allowed, own.most_errors(allowed)) for own in proved]
        else:
            # A risk that was passed on backs the audit's own promise, and no bound beyond that.
            proved = [own for own in self.candidates if own.is_proved]
            deliveries = [self._delivery(own, allowed, own.promised_errors) for own in proved]
        return max(deliveries, key=np.count_nonzero, default=None)

    def reach(self, precision: float) -> int:
        """How many of the first tags it delivers, or until it can, should come to deliver."""
        if (delivered := self.vouch(precision)) is None:
            return self.target.end if self.target else 0
        is_left_out = ~(delivered | self.removed | (self.verdicts == ABSENT))
        return int(np.append(is_left_out, True).argmax())

    def _delivery(self, candidate: Candidate, allowed: float, most_errors: float) -> Bools:
        """Mark a proved candidate's tags, and as many further ones as its bound has room for.

        No sample speaks for those, so each counts with the largest error that it can have.
        """
        is_deliverable = ~self.removed & (self.verdicts != ABSENT)
        is_beyond = np.arange(len(self.tags)) >= candidate.end
        is_confirmed = self.verdicts == PRESENT
        delivered = is_deliverable & ~is_beyond
        # At its own promise there is next to no room, and each later removal would take it away.
        if allowed <= self.allowed and self.smallest_error == BORDERLINE:
            return delivered
        further = np.flatnonzero(is_deliverable & is_beyond)
        further = further[np.argsort(~is_confirmed[further], kind="stable")]
        largest_errors = np.where(is_confirmed[further], 1 - self.smallest_error, 1)
        errors = most_errors + np.cumsum(largest_errors)
        sizes = delivered.sum() + np.arange(1, len(further) + 1)
        delivered[further[errors <= allowed * sizes + _ROUNDING]] = True
        return delivered

    @cached_property
    def _builds_a_margin(self) -> bool:
        """Once tags have been removed, the margin is doing its job, and is not built up again."""
        if self.target is None or self.removed.any() or self.smallest_error != BORDERLINE:
            return False
        return self.target.is_proved and self.target.wants_a_margin

    @property
    def _patience(self) -> float:
        return _PATIENCE / self.allowed

    def _answers_to_prove(self, optimism: float) -> Floats:
        chances = self._error_chances(optimism)
        return np.array([candidate.answers_left(chances) for candidate in self.candidates])

    def _answers_to_climb(self, optimism: float) -> Floats:
        """The same, if those between it and the largest proved one will pass on their risks."""
        chances, left, unspent = self._error_chances(optimism), [], 0.0
        for candidate, own in zip(self.candidates, self._with_their_own_shares, strict=True):
            heir = (
                candidate if candidate.is_proved or not unspent else own.with_further_risk(unspent)
            )
            left.append(0 if candidate.is_proved else max(heir.answers_left(chances), 1))
            unspent = heir.test.risk if candidate.is_proved or unspent else 0
        return np.array(left)

    def _shares_of_risk(self, ends: Ints) -> Floats:
        """While the aim is being chosen, each candidate has about what it would get as the aim."""
        if not self.aim:
            return np.full(len(ends), _TYPICAL_SHARE)
        distances = np.abs(np.log(ends.clip(min=1) / self.aim))
        if not self.favours_the_aim:
            nearness = np.exp(-0.5 * (distances / _SPREAD) ** 2) + _ROUNDING
            least, most = np.multiply(_LIKELY_SIZES, self.tags.usual.sum())
            even = np.where((ends >= least) & (ends <= most), 1, _FLOOR)
            return (nearness / nearness.sum() + even / even.sum()) / 2
        nearness = (distances > 0) / (1 + _RELEASED_DECAY * distances)
        others = (1 - _RELEASED_AIM_SHARE) * nearness / max(nearness.sum(), _ROUNDING)
        return np.where(distances > 0, others, _RELEASED_AIM_SHARE)

    def _error_chances(self, optimism: float) -> Floats:
        """Each tag's chance to be denied: the model's, as the verdicts so far correct it."""
        log_odds = logit(self.tags.chances.clip(*_CREDIBLE_CHANCES))
        columns = np.column_stack([np.ones(len(log_odds)), log_odds - _TYPICAL_LOG_ODDS])
        asked = self.verdicts != NOT_JUDGED
        confirmed = (self.verdicts[asked] == PRESENT).astype(float)
        fitted, covariance = fit_logistic(columns[asked], confirmed, _CALIBRATION_PRIORS)
        return expit(-columns @ fitted - optimism * np.sqrt(covariance[0, 0]))
