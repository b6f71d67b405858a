"""A study's audits: beginning one, and finding those that still hold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, Bools, Ints
from search_or_label.errors import StudyError
from search_or_label.labels.records import AuditRecord, Votes
from search_or_label.library.finder import PhotoFinder
from search_or_label.project.scored import Scored
from search_or_label.quality.audit import Audit, usual_answers
from search_or_label.quality.decisions import Decision
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.weighing import Belief
from search_or_label.settings.study import Promise

VOID = (
    "The audit of {at:.10} is void, as scores or photos have changed since. "
    "A promise needs a new one."
)


@dataclass(frozen=True)
class Delivery:
    """The tags that an audit vouches for. `vouched` has an entry for each of its frozen tags."""

    promise: Promise
    audit: Audit
    record: AuditRecord
    vouched: Bools

    def tagged(self, scored: Scored, concept: int) -> Bools:
        tags, tagged = self.audit.tags, np.zeros(len(scored.finder), dtype=bool)
        tagged[scored.seen[tags.photos[self.vouched & (tags.concepts == concept)]]] = True
        return tagged


def standing_audits(scored: Scored) -> list[tuple[AuditRecord, Audit]]:
    """The audits of exactly these photos and scores, oldest first."""
    records = [record for record in scored.audits if record.fingerprint == scored.fingerprint]
    answers = audit_answers(scored.votes, scored.finder, scored.seen) if records else {}
    return [(record, open_audit(record, answers)) for record in records]


def open_audit(record: AuditRecord, answers: Mapping[tuple[int, int], Sequence[int]]) -> Audit:
    tags, further = FrozenTags.from_bytes(record.tags)
    return Audit(record.promise, record.attempt, tags, further["aims"], answers)


def audit_answers(
    votes: Sequence[Votes], finder: PhotoFinder, seen: Ints
) -> dict[tuple[int, int], list[int]]:
    """What auditors have said, by concept and place among the `seen` photos.

    An answer in an earlier audit counts too: it is about the same tag, and the sample is new.
    """
    answers, numbers = defaultdict(list), {photo: n for n, photo in enumerate(seen.tolist())}
    for concept, own in enumerate(votes):
        if "audit" in own.purposes:
            for places, state, purpose in zip(
                finder.locate(own), own.states, own.purposes, strict=True
            ):
                for place in places:
                    if purpose == "audit" and place in numbers:
                        answers[concept, numbers[place]].append(state)
    return dict(answers)


def begin_audit(
    scored: Scored,
    decisions: Sequence[Decision],
    beliefs: Sequence[Belief],
    promise: Promise,
    attempt: int,
) -> AuditRecord:
    """Freeze the tags, and put them in an order that nobody could know before."""
    seen = scored.seen
    undecided = [
        (decision.labels == NOT_JUDGED) & ~np.isnan(scores)
        for decision, scores in zip(decisions, scored.scores, strict=True)
    ]
    tags = FrozenTags.of(
        [decision.tagged[seen] for decision in decisions],
        [belief.chance[seen] for belief in beliefs],
        [own[seen] for own in undecided],
        scored.relations,
        np.random.default_rng(),
    )
    if not tags.usual.any():
        raise StudyError("The models tag nothing, so there is nothing to audit. Label first.")
    aims = Audit.begin(promise, attempt, tags).aims
    return AuditRecord(promise, attempt, scored.fingerprint, tags.to_bytes(aims=aims))


def largest_delivery(
    scored: Scored, audits: Sequence[tuple[AuditRecord, Audit]], promise: Promise
) -> Delivery | None:
    """All audits hold at once, so the best of them may be chosen."""
    deliveries = []
    for record, audit in audits:
        denied = np.zeros(len(audit.tags), dtype=bool)
        for concept, own in enumerate(scored.settled):
            rows = audit.tags.concepts == concept
            # A frozen tag may be one that weighing set against its label.
            said = own.labels if scored.config.answers == "stand" else own.answers.corrected
            denied[rows] = said[scored.seen[audit.tags.photos[rows]]] == ABSENT
        if (vouched := audit.vouch(promise, denied)) is not None:
            deliveries.append(Delivery(promise, audit, record, vouched))
    return max(deliveries, key=lambda delivery: delivery.vouched.sum(), default=None)


def promise_options(promise: Promise) -> str:
    options = f"--precision {promise.precision:g} --confidence {promise.confidence:g}"
    return options + " --each-concept" * promise.each_concept


def why_unproved(
    scored: Scored, audits: Sequence[tuple[AuditRecord, Audit]], promise: Promise
) -> str:
    """Say what stands in the way of a promise, and which audit it needs."""
    command = f"`search-or-label label --goal audit {promise_options(promise)}`"
    own = [audit for _, audit in audits if audit.promise == promise]
    if own and own[-1].outcome == "open":
        left = sum(proof.answers_left() for proof in own[-1].proofs)
        return f"The audit is not finished: {command} needs about {left:,.0f} more answers."
    if own:
        return (
            "The audit found too many wrong tags for this promise. Promise less, or improve the "
            "tags with `search-or-label label` and `run`, and audit again."
        )
    cause = VOID.format(at=scored.audits[-1].at) if scored.audits and not audits else ""
    answers = usual_answers(promise) * (len(scored.concepts) if promise.each_concept else 1)
    cause = cause or "No audit backs this promise."
    return f"{cause} Do {command}, which takes about {answers:,.0f} answers."
