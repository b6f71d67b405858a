"""Proving a promise of precision from a random sample, for as many tags as can be.

The frozen tags are ranked, and some starts of that list are *candidates* for delivery. Each has a
sequential test and a share of the risk, both fixed before the first answer. So all the tests hold
at once, whichever candidate is sampled or delivered, and whenever the audit stops.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.quality.bounds import SequentialTest
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.study import Promise

Outcome = Literal["open", "proved", "out_of_reach"]

_STEP, _STEPS_DOWN, _STEPS_UP = 1.15, 24, 6
"""Candidates differ by this factor in size, around the usual tags."""
_FEWEST_TAGS = 20
_FIRST_AUDITS_SHARE, _AIMS_SHARE = 0.8, 0.75
"""Of the risk: for a study's first audit, and within an audit for the candidate that it aims at."""
_PATIENCE = 15
"""In units of 1 / (1 - precision) answers, of which an audit takes about 12: what 1.25 times as
many tags are worth. An audit gives up where it would take six times as many."""
_SURE = (0.05, 0.995)
_MODELS_WORD = 100
"""In a forecast, the model's chances count as so many answers."""


def risk_of_attempt(promise: Promise, attempt: int) -> float:
    """The risks of all of a study's audits add up to that of one, so retrying gains nothing."""
    later = (1 - _FIRST_AUDITS_SHARE) / max(attempt * (attempt - 1), 1)
    return (1 - promise.confidence) * (_FIRST_AUDITS_SHARE if attempt == 1 else later)


def usual_answers(promise: Promise) -> float:
    """About how many answers one proof takes, if the tags are as good as the model says."""
    return round(
        -np.log(risk_of_attempt(promise, 1) * _AIMS_SHARE) * 4 / (1 - promise.precision), -1
    )


def verdict(answers: Sequence[int], chance: float) -> int:
    """What the auditors' answers about one tag come to, or `NOT_JUDGED` if it needs another.

    An answer against the model's odds is asked for again, and a third settles a disagreement.
    A tag that stays unsure counts as wrong.
    """
    sure = [answer for answer in answers if answer != NOT_JUDGED]
    if not sure:
        return ABSENT if len(answers) > 1 else NOT_JUDGED
    if len(answers) == 1:
        return sure[0] if (sure[0] == PRESENT) == (chance >= 0.5) else NOT_JUDGED
    if 2 * sum(sure) == len(sure):
        return ABSENT if len(answers) > 2 else NOT_JUDGED
    return PRESENT if 2 * sum(sure) > len(sure) else ABSENT


class Candidate(NamedTuple):
    """The first `test.size` tags."""

    test: SequentialTest
    order: Ints
    """All of them, in their random order."""
    sample: Bools
    """Whether each was wrong, as far as that order has verdicts without a gap."""


@dataclass(frozen=True)
class Proof:
    """The evidence for one promise: about the whole delivery, or about one concept's part of it.

    Attributes:
        verdicts: For each of `tags`.
        allowed: The share of wrong tags that the tests were tuned to.
        aim: The size of the candidate that has most of the `risk`, or 0 while there is none.
    """

    tags: FrozenTags
    verdicts: States
    allowed: float
    risk: float
    aim: int = 0

    @cached_property
    def candidates(self) -> list[Candidate]:
        sizes = max(self.tags.usual.sum(), 1) * _STEP ** np.arange(-_STEPS_DOWN, _STEPS_UP + 1)
        sizes = np.unique(sizes.round().clip(_FEWEST_TAGS).clip(max=len(self.tags))).astype(int)
        # The nearer to the aim, the likelier it is that the audit ends there.
        shares = (sizes != self.aim) / (1 + np.abs(np.log(sizes.clip(1) / max(self.aim, 1))) * 6)
        shares *= (1 - _AIMS_SHARE) / max(shares.sum(), 1e-9)
        shares[(sizes == self.aim) | (self.aim == 0)] = _AIMS_SHARE
        turns, candidates = np.argsort(self.tags.draws), []
        for size, share in zip(sizes[sizes > 0].tolist(), shares, strict=False):
            order = turns[turns < size]
            seen = np.append(self.verdicts[order], NOT_JUDGED).argmin()
            test = SequentialTest(size, self.allowed, self.risk * share)
            candidates.append(Candidate(test, order, self.verdicts[order[:seen]] == ABSENT))
        return candidates

    @cached_property
    def target(self) -> Candidate | None:
        """The candidate that offers most tags for the answers that it should still take."""
        patience = _PATIENCE / self.allowed
        spent = np.count_nonzero(self.verdicts != NOT_JUDGED)
        for hope in (0.0, 1.3):
            errors = self._expected_errors(hope)
            left = np.array([self._answers_left(own, errors) for own in self.candidates])
            left[(left > 0) & (spent + left > 6 * patience)] = np.inf
            if np.isfinite(left).any():
                sizes = np.array([own.test.size for own in self.candidates])
                return self.candidates[np.argmax(np.log(sizes) / np.log(1.25) - left / patience)]
        # The model's word alone is no reason to give up.
        is_untried = len(self.tags) and spent < min(_FEWEST_TAGS, len(self.tags))
        return self.candidates[0] if is_untried else None

    @property
    def outcome(self) -> Outcome:
        if self.target is None:
            return "out_of_reach"
        return "proved" if self._is_proved(self.target) else "open"

    def answers_left(self) -> float:
        """A forecast."""
        if self.target is None or self.outcome != "open":
            return 0.0
        left = self._answers_left(self.target, self._expected_errors(0.0))
        return (
            min(left, _PATIENCE / self.allowed, self.target.test.size) if left == np.inf else left
        )

    def next_round(self, fewest: int) -> Ints:
        """The tags to ask about: up to where the promise could be proved, or at least `fewest`."""
        if (target := self.target) is None or self.outcome != "open":
            return np.zeros(0, dtype=int)
        soonest = np.nan_to_num(self._sample_needed(target, 0.0), posinf=0)
        ahead = target.order[len(target.sample) :][: max(int(soonest), fewest)]
        return ahead[self.verdicts[ahead] == NOT_JUDGED]

    def vouch(self, precision: float, denied: Bools) -> Bools | None:
        """Mark the most tags that have this precision, or return None if no candidate has.

        Tags that were found wrong are left out, as are the `denied` ones, and all that were found
        right are in. Beyond a candidate, the others count as wrong.
        """
        right, unknown = ((self.verdicts == state) & ~denied for state in (PRESENT, NOT_JUDGED))
        unknowns = np.append(0, np.cumsum(unknown))
        wrong, is_proved = unknowns.copy(), False
        for test, _, sample in self.candidates:
            found = int((self.verdicts[: test.size] == ABSENT).sum())
            hidden = min(test.most_wrong(sample) - found, unknowns[test.size])
            wrong = np.minimum(wrong, hidden + (unknowns - unknowns[test.size]).clip(min=0))
            delivered = right[: test.size].sum() + unknowns[test.size]
            is_proved |= delivered > 0 and hidden <= (1 - precision) * delivered + 1e-9
        end = np.flatnonzero(wrong <= (1 - precision) * (right.sum() + unknowns) + 1e-9)[-1]
        return right | (unknown & (np.arange(len(unknown)) < end)) if is_proved else None

    def _too_many(self, size: int, wrong: Floats | int) -> Floats:
        """The fewest wrong tags that break the promise, as those that are found get removed."""
        return np.floor(self.allowed * size + (1 - self.allowed) * wrong + 1e-9) + 1

    def _is_proved(self, candidate: Candidate) -> bool:
        test, _, sample = candidate
        found = int((self.verdicts[: test.size] == ABSENT).sum())
        seen, wrong = np.arange(len(sample) + 1), np.append(0, np.cumsum(sample))
        too_many = self._too_many(test.size, found)
        return found < test.size and bool(test.rules_out(too_many, seen, wrong).any())

    def _expected_errors(self, hope: float) -> Floats:
        """Each tag's chance to be wrong, as the verdicts correct the model, less `hope` errors."""
        log_odds, judged = logit(self.tags.chances.clip(*_SURE)), self.verdicts != NOT_JUDGED
        columns = np.column_stack([np.ones(len(log_odds)), log_odds - 2])
        priors = [(2.0, 1.0), (1.0, 0.3)]
        fitted, covariance = fit_logistic(columns[judged], self.verdicts[judged], priors)
        return expit(-columns @ fitted - hope * covariance[0, 0] ** 0.5)

    def _answers_left(self, candidate: Candidate, errors: Floats) -> float:
        if self._is_proved(candidate):
            return 0.0
        test, order, sample = candidate
        rate = (sample.sum() + _MODELS_WORD * errors[: test.size].mean()) / (
            len(sample) + _MODELS_WORD
        )
        # Such tags could only be put right one by one, which is labelling and no audit.
        if rate >= self.allowed or (needed := self._sample_needed(candidate, rate)) == np.inf:
            return np.inf
        ahead = order[len(sample) :][: int(needed)]
        return float(np.count_nonzero(self.verdicts[ahead] == NOT_JUDGED))

    def _sample_needed(self, candidate: Candidate, rate: float) -> float:
        """How much longer the sample must get, if this share of its further tags is wrong."""
        test, _, sample = candidate
        left = max(test.size - len(sample), 1)
        further = np.unique(np.geomspace(1, left, 100).round())
        wrong = sample.sum() + rate * further
        enough = test.rules_out(self._too_many(test.size, wrong), len(sample) + further, wrong)
        return further[enough.argmax()] if enough.any() else np.inf


@dataclass(frozen=True)
class Audit:
    """A promise, the tags that it is about, and what the auditors have said of them.

    Attributes:
        attempt: Which of the study's audits it is, from 1.
        aims: For each of `parts`, the `aim` of its proof.
        answers: By concept and photo, oldest first.
    """

    promise: Promise
    attempt: int
    tags: FrozenTags
    aims: Ints
    answers: Mapping[tuple[int, int], Sequence[int]]

    @classmethod
    def begin(cls, promise: Promise, attempt: int, tags: FrozenTags) -> "Audit":
        """Choose what to aim at, by the model's chances alone."""
        proofs = cls(promise, attempt, tags, np.zeros(len(tags) + 1, int), {}).proofs
        aims = [proof.target.test.size if proof.target else 0 for proof in proofs]
        return cls(promise, attempt, tags, np.array(aims, dtype=int), {})

    @cached_property
    def verdicts(self) -> States:
        tags, verdicts = self.tags, np.full(len(self.tags), NOT_JUDGED, dtype=np.int8)
        for row in np.flatnonzero(np.isin(tags.photos, [photo for _, photo in self.answers])):
            said = self.answers.get((int(tags.concepts[row]), int(tags.photos[row])), ())
            verdicts[row] = verdict(said, tags.chances[row])
        return verdicts

    @cached_property
    def parts(self) -> list[Ints]:
        """The rows of `tags` that each make a promise of their own."""
        groups = self.tags.concepts * self.promise.each_concept
        return [np.flatnonzero(groups == group) for group in np.unique(groups)]

    @cached_property
    def proofs(self) -> list[Proof]:
        return self._proofs(self.promise)

    @property
    def outcome(self) -> Outcome:
        outcomes = {proof.outcome for proof in self.proofs}
        return (
            "open" if "open" in outcomes else "proved" if "proved" in outcomes else "out_of_reach"
        )

    def next_round(self, fewest: int) -> Ints:
        rounds = zip(self.parts, self.proofs, strict=True)
        return np.concatenate([rows[proof.next_round(fewest)] for rows, proof in rounds])

    def vouch(self, promise: Promise, denied: Bools) -> Bools | None:
        """Mark the most tags for which a promise holds, which need not be the audit's own.

        Of a concept that is out of reach, those are the tags that an auditor has confirmed.
        """
        if promise.each_concept and not self.promise.each_concept:
            return None
        vouched, any_proved = (self.verdicts == PRESENT) & ~denied, False
        for rows, proof in zip(self.parts, self._proofs(promise), strict=True):
            if (own := proof.vouch(promise.precision, denied[rows])) is not None:
                vouched[rows], any_proved = own, True
            elif proof.outcome != "out_of_reach":
                return None
        return vouched if any_proved else None

    def _proofs(self, promise: Promise) -> list[Proof]:
        risk = risk_of_attempt(promise, self.attempt) / max(len(self.parts), 1)
        allowed = 1 - self.promise.precision
        return [
            Proof(self.tags.rows(rows), self.verdicts[rows], allowed, risk, int(aim))
            for rows, aim in zip(self.parts, self.aims, strict=False)
        ]
