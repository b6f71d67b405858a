"""An audit: a promise, the frozen tags that it is about, and what the auditors have said.

`precision` and `recall` prove the two halves of a promise. With both, the precision comes first,
as it decides which tags can be delivered, and they share the risk equally.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.quality.bounds import BORDERLINE
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.precision import Offer, Outcome, Proof, usual_answers
from search_or_label.quality.recall import Pairs, RecallProof
from search_or_label.settings.study import Promise

_FIRST_AUDIT_SHARE = 0.8
"""Of a study's risk. Most studies have one audit, so later ones get little."""


def risk_of_attempt(promise: Promise, attempt: int) -> float:
    """The risk that one audit may take. Those of a study add up to 1 - confidence."""
    risk = 1 - promise.confidence
    if attempt == 1:
        return risk * _FIRST_AUDIT_SHARE
    return risk * (1 - _FIRST_AUDIT_SHARE) / (attempt * (attempt - 1))


class Round(NamedTuple):
    """What to ask about, in the frozen numbers, and the chance that each had of being drawn."""

    concepts: Ints
    photos: Ints
    chances: Floats


class Vouched(NamedTuple):
    """What an audit delivers.

    Attributes:
        tags: (frozen tags,)
        finds: (2, finds) The concepts and photos of further pairs that people have confirmed.
        concepts: Those of each part whose promise holds.
    """

    tags: Bools
    finds: Ints
    concepts: list[slice]

    @property
    def size(self) -> int:
        return int(self.tags.sum()) + self.finds.shape[1]


class Part(NamedTuple):
    """The tags that make one promise, and the proof of each of its halves."""

    rows: Ints
    concepts: slice
    precision: Proof | None
    recall: RecallProof | None

    @property
    def proofs(self) -> list[Proof | RecallProof]:
        return [proof for proof in (self.precision, self.recall) if proof]

    @property
    def outcome(self) -> Outcome:
        outcomes = (proof.outcome for proof in self.proofs)
        return next((outcome for outcome in outcomes if outcome != "proved"), "proved")

    @property
    def answers_left(self) -> float:
        if self.outcome != "open":
            return 0.0
        return sum(proof.answers_left for proof in self.proofs if proof.outcome != "proved")

    def vouch(self, precision: float | None) -> Bools | None:
        """Mark the tags to deliver."""
        if self.recall and self.recall.vouched_end is None:
            return None
        if self.precision and precision:
            return self.precision.vouch(precision)
        assert self.recall
        is_within = np.arange(len(self.rows)) < (self.recall.vouched_end or 0)
        return self.recall.can_be_delivered & is_within


@dataclass(frozen=True)
class Audit:
    """An audit at one moment.

    Attributes:
        promise: What it sets out to prove.
        attempt: Which of the study's audits it is, from 1.
        tags: The frozen tags.
        aims: For each of `parts`, the `aim` of its proof of precision.
        verdicts: (tags,) `PRESENT` if the first answer confirmed the tag, `ABSENT` if it denied
            it or was unsure, and `NOT_JUDGED` if it has not been asked about.
        removed: (tags,) Whether people have denied the tag outside the audit, or its photo or
            concept is gone. Such a tag is neither asked about nor delivered.
        allows_for_borderline: If not, every answer is taken as certain, and the promise is only
            about what these auditors would have said. Earlier releases ended audits that way.
        budget: The answers that each part may spend on more tags. Earlier releases had none.
        favours_the_aim: As in `Proof`.
        pairs: The sample for a promise of recall.
    """

    promise: Promise
    attempt: int
    tags: FrozenTags
    aims: Ints
    verdicts: States
    removed: Bools
    allows_for_borderline: bool = True
    budget: float = 0
    favours_the_aim: bool = False
    pairs: Pairs | None = None

    @classmethod
    def begin(
        cls,
        promise: Promise,
        attempt: int,
        tags: FrozenTags,
        pairs: Pairs | None = None,
        *,
        allows_for_borderline: bool = True,
    ) -> Self:
        """An audit with no answers, which aims at what the model's chances make best."""
        precision, each_concept = promise.precision, promise.each_concept
        aimless = cls(
            promise,
            attempt,
            tags,
            aims=np.zeros(len(_groups(tags, promise, pairs)), dtype=int),
            verdicts=np.full(len(tags), NOT_JUDGED, dtype=np.int8),
            removed=np.zeros(len(tags), dtype=bool),
            allows_for_borderline=allows_for_borderline,
            budget=usual_answers(precision, each_concept=each_concept) if precision else 0,
            pairs=pairs,
        )
        targets = [part.precision.target if part.precision else None for part in aimless.parts]
        aims = [
            target.end if target else max(tags.usual[part.rows].sum(), 1)
            for target, part in zip(targets, aimless.parts, strict=True)
        ]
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

    @property
    def has_answers(self) -> bool:
        """Whether anything has been said of what it has drawn."""
        if self.pairs:
            drawn = self.pairs.sample
            if self.pairs.is_asked[drawn.concepts, drawn.photos].any():
                return True
        return bool((self.verdicts != NOT_JUDGED).any())

    @cached_property
    def parts(self) -> list[Part]:
        """One for all tags, or one a concept."""
        return self._parts(self.promise)

    @cached_property
    def outcome(self) -> Outcome:
        """Open while any part is. Then proved if any part is, and the others fall out."""
        outcomes = {part.outcome for part in self.parts}
        if "open" in outcomes:
            return "open"
        return "proved" if "proved" in outcomes else "out_of_reach"

    @cached_property
    def answers_left(self) -> float:
        """A forecast. It is 0 once the audit has ended, and infinite for a hopeless recall."""
        lefts = [part.answers_left for part in self.parts]
        return sum(filter(np.isfinite, lefts)) or max(lefts, default=0.0)

    @cached_property
    def offer(self) -> Offer:
        """What going on should bring, once it has ended."""
        proved = (part for part in self.parts if part.outcome == "proved")
        offers = [part.precision.offer for part in proved if part.precision]
        return Offer(*map(sum, zip(Offer(0, 0), *offers, strict=True)))

    def going_on(self) -> float:
        """The `budget` that takes up the `offer`."""
        return max(part.precision.budget_to_go_on for part in self.parts if part.precision)

    def next_round(self, fewest: int) -> Round:
        """About `fewest` or more for each part that is open, and for recall for each concept."""
        rounds = [Round(*np.zeros((3, 0), dtype=int))]
        for rows, concepts, precision, recall in (p for p in self.parts if p.outcome == "open"):
            if precision and precision.outcome == "open":
                asked = precision.next_round(fewest)
                chances, asked = precision.chances_of(asked), rows[asked]
                rounds.append(Round(self.tags.concepts[asked], self.tags.photos[asked], chances))
            elif recall:
                turns = recall.next_draws(fewest * (concepts.stop - concepts.start))
                drawn = recall.pairs.sample
                rounds.append(
                    Round(drawn.concepts[turns], drawn.photos[turns], drawn.chances[turns])
                )
        return Round(*map(np.concatenate, zip(*rounds, strict=True)))

    def parts_for(self, promise: Promise) -> list[Part]:
        """The promise need not be the audit's. There are none if its samples cannot speak to it."""
        own = self.promise
        if promise == own:
            return self.parts
        lacks_a_sample = (promise.precision and not own.precision) or (
            promise.recall and not own.recall
        )
        if lacks_a_sample or (promise.each_concept and not own.each_concept):
            return []
        return self._parts(promise)

    def vouch(self, promise: Promise) -> Vouched | None:
        """The tags for which a promise holds, or None if it is not proved.

        A concept that is out of reach delivers no tags, not even confirmed ones, as those may be
        borderline.
        """
        tags, parts, kept = np.zeros(len(self.tags), dtype=bool), self.parts_for(promise), []
        for part in parts:
            if (delivered := part.vouch(promise.precision)) is not None:
                tags[part.rows] = delivered
                kept.append(part.concepts)
            # Without one of the concepts, the recall of all together could be anything.
            elif part.outcome != "out_of_reach" or (promise.recall and not promise.each_concept):
                return None
        finds = np.zeros((2, 0), dtype=int)
        if self.pairs and not promise.precision:
            is_found = np.zeros(self.pairs.states.shape, dtype=bool)
            for concepts in kept:
                is_found[concepts] = self.pairs.states[concepts] == PRESENT
            is_found[self.tags.concepts[tags], self.tags.photos[tags]] = False
            finds = np.array(np.nonzero(is_found))
        return Vouched(tags, finds, kept) if tags.any() or finds.size else None

    def _parts(self, promise: Promise) -> list[Part]:
        groups = _groups(self.tags, self.promise, self.pairs)
        halves = bool(promise.precision) + bool(promise.recall)
        risk = risk_of_attempt(promise, self.attempt) / max(len(groups), 1) / halves
        parts = []
        for (rows, concepts), aim in zip(groups, self.aims, strict=True):
            precision = self._precision(rows, int(aim), risk) if promise.precision else None
            recall = self._recall(rows, concepts, promise, risk, precision)
            parts.append(Part(rows, concepts, precision, recall))
        return parts

    def _precision(self, rows: Ints, aim: int, risk: float) -> Proof:
        assert self.promise.precision
        return Proof(
            self.tags.rows(rows),
            self.verdicts[rows],
            self.removed[rows],
            allowed=1 - self.promise.precision,
            risk=risk,
            aim=aim,
            smallest_error=BORDERLINE if self.allows_for_borderline else 1,
            budget=self.budget,
            favours_the_aim=self.favours_the_aim,
        )

    def _recall(
        self, rows: Ints, concepts: slice, promise: Promise, risk: float, precision: Proof | None
    ) -> RecallProof | None:
        if not (promise.recall and self.pairs):
            return None
        tags, limit, is_denied = self.tags.rows(rows), None, self.verdicts[rows] == ABSENT
        if precision and promise.precision:
            limit = precision.reach(promise.precision)
        else:
            # For recall, a tag of which nobody could be sure had better be delivered.
            is_denied = self.pairs.states[tags.concepts, tags.photos] == ABSENT
        can_be_delivered = ~(self.removed[rows] | is_denied)
        return RecallProof(
            self.pairs, concepts, tags, can_be_delivered, promise.recall, risk, limit
        )


def _groups(tags: FrozenTags, promise: Promise, pairs: Pairs | None) -> list[tuple[Ints, slice]]:
    """The rows and the concepts of each part. Recall is also about a concept that has no tag."""
    concepts = np.arange(len(pairs.states)) if pairs else np.unique(tags.concepts)
    if promise.each_concept:
        return [(np.flatnonzero(tags.concepts == c), slice(c, c + 1)) for c in concepts.tolist()]
    return [(np.arange(len(tags)), slice(0, int(concepts.max()) + 1))] if len(concepts) else []
