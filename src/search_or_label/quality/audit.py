"""Proving a promise of precision from a random sample, for as many tags as can be.

The frozen tags are ranked, and some starts of that list are *candidates* for delivery. Each has a
sequential test and a share of the risk, both fixed before the first answer. So all the tests hold
at once, whichever candidate is sampled or delivered, and whenever the audit stops.

Each tag is asked about once. The model chooses which candidate to sample, and has no say in what
an answer means. `docs/methods/audit.md` explains the method.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.quality.bounds import BORDERLINE, SequentialTest
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.study import Promise

Outcome = Literal["open", "proved", "out_of_reach"]

# These fix the candidates and their risks. To change one is to change every stored audit.
_SIZE_FACTORS = 1.15 ** np.arange(-24, 7)
"""The candidates' sizes, from a thirtieth of the usual tags to more than twice as many."""
_SMALLEST_CANDIDATE = 20
_FIRST_AUDIT_SHARE = 0.8
"""Of a study's risk. Most studies have one audit, so later ones get little."""
_AIM_SHARE = 0.75
"""Of an audit's risk, for the candidate that it aims at."""
_SHARE_DECAY = 6
"""How fast the others' shares fall with their distance from the aim, where audits seldom end."""

# These only steer the sample. A poor choice costs answers or tags, and never breaks a promise.
_WORTHWHILE_GAIN, _PATIENCE = 1.25, 15
"""So many times more tags are worth `_PATIENCE / (1 - precision)` answers, about one audit."""
_MOST_PATIENCES = 6
"""An audit gives up on a candidate that would take so many times those answers."""
_FEWEST_BEFORE_GIVING_UP = 20
"""Answers. The model's word alone is no reason to give up."""
_OPTIMISM = 1.3
"""Standard errors by which the tags may be better than forecast, before the audit gives up."""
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
_ANSWERS_PER_NAT = 4
"""Times 1 / (1 - precision): what a unit of log evidence takes at a typical error rate."""
_ROUNDING = 1e-9


def risk_of_attempt(promise: Promise, attempt: int) -> float:
    """The risk that one audit may take. Those of a study add up to 1 - confidence."""
    risk = 1 - promise.confidence
    if attempt == 1:
        return risk * _FIRST_AUDIT_SHARE
    return risk * (1 - _FIRST_AUDIT_SHARE) / (attempt * (attempt - 1))


def usual_answers(promise: Promise) -> float:
    """About how many answers one proof takes, if the tags are as good as the model says."""
    evidence = -np.log(risk_of_attempt(promise, 1) * _AIM_SHARE)
    return float(round(evidence * _ANSWERS_PER_NAT / (1 - promise.precision), -1))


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
    """

    tags: FrozenTags
    verdicts: States
    removed: Bools
    allowed: float
    risk: float
    aim: int
    smallest_error: float

    @cached_property
    def candidates(self) -> list[Candidate]:
        """From the smallest to the largest."""
        sizes = (max(self.tags.usual.sum(), 1) * _SIZE_FACTORS).round()
        ends = np.unique(sizes.clip(min=_SMALLEST_CANDIDATE).clip(max=len(self.tags))).astype(int)
        # A removed tag leaves the sample as well as the set, so the rest is still a random sample
        # of the rest. A denial stays, or one could pass by removing what the auditors found.
        counts = ~self.removed | (self.verdicts == ABSENT)
        random_order = np.argsort(self.tags.draws)
        random_order = random_order[counts[random_order]]
        candidates = []
        for end, share in zip(ends.tolist(), _shares_of_risk(ends, self.aim), strict=True):
            order = random_order[random_order < end]
            if len(order):
                risk = self.risk * share
                test = SequentialTest(len(order), self.allowed, risk, self.smallest_error)
                candidates.append(Candidate(end, test, order, self.verdicts[order]))
        return candidates

    @cached_property
    def target(self) -> Candidate | None:
        """The candidate that offers most tags for the answers that it should still take."""
        answered = np.count_nonzero(self.verdicts != NOT_JUDGED)
        sizes = np.array([candidate.test.size for candidate in self.candidates])
        for optimism in (0.0, _OPTIMISM):
            chances = self._error_chances(optimism)
            left = np.array([candidate.answers_left(chances) for candidate in self.candidates])
            left[(left > 0) & (answered + left > _MOST_PATIENCES * self._patience)] = np.inf
            if np.isfinite(left).any():
                worth = np.log(sizes) / np.log(_WORTHWHILE_GAIN) - left / self._patience
                return self.candidates[worth.argmax()]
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

    def vouch(self, precision: float) -> Bools | None:
        """Mark the most tags that have this precision, or return None if no candidate has."""
        allowed = 1 - precision
        deliveries = [
            self._delivery(candidate, allowed)
            for candidate in self.candidates
            if candidate.proves(allowed)
        ]
        return max(deliveries, key=np.count_nonzero, default=None)

    def _delivery(self, candidate: Candidate, allowed: float) -> Bools:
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
        errors = candidate.most_errors(allowed) + np.cumsum(largest_errors)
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

    def _error_chances(self, optimism: float) -> Floats:
        """Each tag's chance to be denied: the model's, as the verdicts so far correct it."""
        log_odds = logit(self.tags.chances.clip(*_CREDIBLE_CHANCES))
        columns = np.column_stack([np.ones(len(log_odds)), log_odds - _TYPICAL_LOG_ODDS])
        asked = self.verdicts != NOT_JUDGED
        confirmed = (self.verdicts[asked] == PRESENT).astype(float)
        fitted, covariance = fit_logistic(columns[asked], confirmed, _CALIBRATION_PRIORS)
        return expit(-columns @ fitted - optimism * np.sqrt(covariance[0, 0]))


def _shares_of_risk(ends: Ints, aim: int) -> Floats:
    """Each candidate's share. While the aim is being chosen, each has what it would get as aim."""
    shares = np.full(len(ends), _AIM_SHARE)
    if aim:
        others = ends != aim
        nearness = 1 / (1 + _SHARE_DECAY * np.abs(np.log(ends[others] / aim)))
        shares[others] = (1 - _AIM_SHARE) * nearness / nearness.sum()
    return shares


@dataclass(frozen=True)
class Audit:
    """A promise, the frozen tags that it is about, and what the auditors have said of them.

    Attributes:
        promise: What it sets out to prove.
        attempt: Which of the study's audits it is, from 1.
        tags: The frozen tags.
        aims: For each of `parts`, the `aim` of its proof.
        verdicts: (tags,) `PRESENT` if the first answer confirmed the tag, `ABSENT` if it denied
            it or was unsure, and `NOT_JUDGED` if it has not been asked about.
        removed: (tags,) Whether people have denied the tag outside the audit, or its photo or
            concept is gone. Such a tag is neither asked about nor delivered.
        allows_for_borderline: If not, every answer is taken as certain, and the promise is only
            about what these auditors would have said. Earlier releases ended audits that way.
    """

    promise: Promise
    attempt: int
    tags: FrozenTags
    aims: Ints
    verdicts: States
    removed: Bools
    allows_for_borderline: bool = True

    @classmethod
    def begin(
        cls, promise: Promise, attempt: int, tags: FrozenTags, *, allows_for_borderline: bool = True
    ) -> Self:
        """An audit with no answers, which aims at what the model's chances make best."""
        aimless = cls(
            promise,
            attempt,
            tags,
            aims=np.zeros(len(_parts(tags, promise)), dtype=int),
            verdicts=np.full(len(tags), NOT_JUDGED, dtype=np.int8),
            removed=np.zeros(len(tags), dtype=bool),
            allows_for_borderline=allows_for_borderline,
        )
        aims = [(proof.target or proof.candidates[-1]).end for proof in aimless.proofs]
        return replace(aimless, aims=np.array(aims, dtype=int))

    def with_answers(self, rows: ArrayLike, states: ArrayLike) -> Self:
        """The audit after these answers, oldest first. Only a tag's first answer counts.

        Args:
            rows: (answers,) Rows of `tags`.
            states: (answers,) `PRESENT`, `ABSENT`, or `NOT_JUDGED` for unsure, which is a denial.
        """
        answered, first = np.unique(np.asarray(rows, dtype=int), return_index=True)
        said = np.where(np.asarray(states)[first] == PRESENT, PRESENT, ABSENT)
        is_new = self.verdicts[answered] == NOT_JUDGED
        verdicts = self.verdicts.copy()
        verdicts[answered[is_new]] = said[is_new]
        return replace(self, verdicts=verdicts)

    @cached_property
    def parts(self) -> list[Ints]:
        """The groups of rows that each make a promise: one of all tags, or one a concept."""
        return _parts(self.tags, self.promise)

    @cached_property
    def proofs(self) -> list[Proof]:
        """One for each of `parts`."""
        return self._proofs(self.promise)

    @property
    def outcome(self) -> Outcome:
        """Open while any part is. Then proved if any part is, and the others fall out."""
        outcomes = {proof.outcome for proof in self.proofs}
        if "open" in outcomes:
            return "open"
        return "proved" if "proved" in outcomes else "out_of_reach"

    @property
    def answers_left(self) -> float:
        """A forecast, which is 0 once the audit has ended."""
        return float(sum(proof.answers_left for proof in self.proofs))

    def next_round(self, fewest: int) -> Ints:
        """The rows to ask about next, about `fewest` or more for each part that is open."""
        is_asked = np.zeros(len(self.tags), dtype=bool)
        for rows, proof in zip(self.parts, self.proofs, strict=True):
            is_asked[rows[proof.next_round(fewest)]] = True
        asked = np.flatnonzero(is_asked)
        return asked[np.argsort(self.tags.draws[asked])]

    def vouch(self, promise: Promise) -> Bools | None:
        """Mark the most tags for which a promise holds, or return None if it is not proved.

        The promise need not be the audit's. A concept that is out of reach delivers no tags, not
        even confirmed ones, as those may be borderline.
        """
        if promise.each_concept and not self.promise.each_concept:
            return None
        proofs = self.proofs if promise == self.promise else self._proofs(promise)
        vouched = np.zeros(len(self.tags), dtype=bool)
        for rows, proof in zip(self.parts, proofs, strict=True):
            delivered = proof.vouch(promise.precision)
            if delivered is not None:
                vouched[rows] = delivered
            elif proof.outcome != "out_of_reach":
                return None
        return vouched if vouched.any() else None

    def _proofs(self, promise: Promise) -> list[Proof]:
        """The proofs at the confidence of this promise, whose risk the parts share equally."""
        return [
            Proof(
                self.tags.rows(rows),
                self.verdicts[rows],
                self.removed[rows],
                allowed=1 - self.promise.precision,
                risk=risk_of_attempt(promise, self.attempt) / len(self.parts),
                aim=int(aim),
                smallest_error=BORDERLINE if self.allows_for_borderline else 1,
            )
            for rows, aim in zip(self.parts, self.aims, strict=True)
        ]


def _parts(tags: FrozenTags, promise: Promise) -> list[Ints]:
    if promise.each_concept:
        return [np.flatnonzero(tags.concepts == concept) for concept in np.unique(tags.concepts)]
    return [np.arange(len(tags))] if len(tags) else []
