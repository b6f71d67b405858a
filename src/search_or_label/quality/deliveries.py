"""The tags that an audit vouches for, and the words for what it has proved or still needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, Bools, Ints
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.library.frames import NO_PHOTO
from search_or_label.quality.audit import Audit, Vouched
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.precision import usual_answers
from search_or_label.quality.promises import PlacedAudit
from search_or_label.quality.samples import NEW
from search_or_label.quality.thresholds import Cut
from search_or_label.settings.study import Promise
from search_or_label.terminal import counted, enumerated, exact_percent, roughly

_MOST_NAMED = 8
_LESSER_RECALLS = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
_SHARE_FOR_A_FIRST_PROOF = 0.25
"""Of an audit's usual answers. With fewer tags than that, even the first proof is in doubt."""
_SHARE_MARKED_FOR_RECALL = 0.15
_LONG_AUDIT, _SHARE_OF_A_LONG_AUDIT = 10_000, 0.4
"""From so many answers on, or this share of all there are to give, a lesser recall is offered."""
_SHORT_AUDIT = 1000
"""So many answers take minutes, whatever share of a small study they are."""


@dataclass(frozen=True)
class Delivery:
    """The tags for which an audit backs a promise."""

    promise: Promise
    placed: PlacedAudit
    vouched: Vouched

    def photos_of(self, concept: int) -> Ints:
        concepts, photos = self.vouched.finds
        found = self.placed.photos_today[photos[self.placed.concepts_today[concepts] == concept]]
        return np.append(self.placed.photos_of(self.vouched.tags, concept), found)

    def applied(self, tags: ConceptTags, concept: int) -> ConceptTags:
        """A concept's tags, with the delivered ones in place of today's."""
        tagged = np.zeros_like(tags.tagged)
        tagged[self.photos_of(concept)] = True
        lowest = float(tags.scores[tagged & tags.left_to_the_model].min(initial=np.inf))
        aim = f"promise {self.promise.precision:g}" if self.promise.precision else "promise"
        if self.promise.recall:
            aim += f" recall {self.promise.recall:g}"
        return replace(tags, cut=Cut(lowest, aim), tagged=tagged)

    @property
    def most_missed(self) -> int | None:
        """What a promise of recall leaves possible, even if every delivered tag is right.

        That says nothing of the concepts and the photos which the delivery leaves out.
        """
        recall = self.promise.recall
        return int(self.vouched.size * (1 - recall) / recall + 1e-9) if recall else None

    def describe(self, names: Sequence[str], today: Sequence[Bools]) -> str:
        """Say for how many tags the promise is proved, and what it leaves out.

        Args:
            names: Today's concepts.
            today: For each of those, the photos that it would tag without a promise.
        """
        usual, promise = self.placed.audit.tags.usual, self.promise
        kept = np.sum(self.vouched.tags & usual)
        scope = f"{kept:,} of the {usual.sum():,} tags that the audit began with"
        if further := self.vouched.size - kept:
            scope += (
                f", and {further:,} more that lay {'' if promise.recall else 'just '}below the cut"
            )
        claims = []
        if promise.precision:
            claims.append(f"at least {exact_percent(promise.precision)} of those are right")
        if promise.recall:
            claims.append(f"they have at least {exact_percent(promise.recall)} of the true photos")
        each = " in each concept" if promise.each_concept else ""
        fallen_out, missed = self._fallen_out(names), []
        if promise.recall:
            where = " in the concepts that are not out of reach" if fallen_out else ""
            missed = [f"So they miss at most {self.most_missed:,}{where}."]
        return " ".join(
            [
                f"The promise is proved for {scope}: with {exact_percent(promise.confidence)} "
                f"confidence, {', and '.join(claims)}{each}.",
                *missed,
                *fallen_out,
                *self._changes_since(today),
            ]
        )

    def _fallen_out(self, names: Sequence[str]) -> list[str]:
        placed, audit = self.placed, self.placed.audit
        had_tags = placed.count(audit.tags.usual & ~audit.removed, len(names)) > 0
        has_none = had_tags & (placed.count(self.vouched.tags, len(names)) == 0)
        if self.promise.recall:
            # A concept that has no tag may yet keep its promise, by being in no photo.
            has_none = np.isin(np.arange(len(names)), placed.concepts_today)
            for concepts in self.vouched.concepts:
                has_none &= ~np.isin(np.arange(len(names)), placed.concepts_today[concepts])
        if not has_none.any():
            return []
        fallen = list(compress(names, has_none))
        return [f"Out of reach, and left with no tags: {enumerated(fallen, _MOST_NAMED)}."]

    @property
    def _unread_photos(self) -> int:
        """Those that were there when the audit began, but that nobody could be shown."""
        pairs, is_there = self.placed.audit.pairs, self.placed.photos_today != NO_PHOTO
        return int(np.sum(is_there & (pairs.sample.levels == NEW).all(axis=0))) if pairs else 0

    def _changes_since(self, today: Sequence[Bools]) -> list[str]:
        placed, audit = self.placed, self.placed.audit
        # A further tag that is not delivered is as new to the user as one that was never frozen.
        newer_tags = 0
        for concept, tagged in enumerate(today):
            known = np.union1d(placed.photos_of(audit.tags.usual, concept), self.photos_of(concept))
            newer_tags += int(tagged.sum() - tagged[known].sum())
        newer = {"newer tag": newer_tags, "newer photo": placed.newer_photos}
        if self.promise.recall:
            newer["newer concept"] = len(today) - int(np.sum(placed.concepts_today >= 0))
            newer["unread photo"] = self._unread_photos
        sentences = []
        if left_out := [counted(count, noun) for noun, count in newer.items() if count]:
            sentences.append(f"It leaves out {' and '.join(left_out)}.")
        if removed := int(np.sum(audit.removed & audit.tags.usual)):
            sentences.append(f"Denied or deleted since the audit began: {counted(removed, 'tag')}.")
        if audit.outcome == "open":
            sentences.append("The audit is not finished, and may yet prove it for more tags.")
        return sentences


def largest_delivery(audits: Sequence[PlacedAudit], promise: Promise) -> Delivery | None:
    """All audits hold at once, so the best of them may be chosen. Of equals, that is the latest.

    More tags are no better for a recall alone, so there it is the latest.
    """
    deliveries = [
        Delivery(promise, placed, vouched)
        for placed in reversed(audits)
        if (vouched := placed.audit.vouch(promise))
    ]
    return max(deliveries, key=lambda own: bool(promise.precision) * own.vouched.size, default=None)


def describe_offer(audit: Audit) -> str:
    answers, tags = audit.offer
    return f"{answers:,} more answers should add {counted(tags, 'tag')}." if tags else ""


def seconds_left(audit: Audit, timings: Timings) -> float:
    marked = _SHARE_MARKED_FOR_RECALL if audit.pairs else 1
    return audit.answers_left * browsing_seconds(1, marked, timings)


def describe_outlook(audit: Audit, timings: Timings) -> str:
    """What an open audit should still take, and if that is very much, what would take less."""
    left, recalls = audit.answers_left, [part.recall for part in audit.parts if part.recall]
    pairs = sum(proof.size for proof in recalls)
    if left == np.inf:
        text = "By the model's own chances, that cannot be proved of these tags."
    else:
        time = roughly(seconds_left(audit, timings))
        more = "more " if audit.has_answers else ""
        text = f"It should take about {left:,.0f} {more}answers, or {time}."
    if not recalls:
        return text
    if pairs / 2 < left < np.inf:
        text += " That is most of the photos, as any of them could be one that the model misses."
    limit = min(max(_SHARE_OF_A_LONG_AUDIT * pairs, _SHORT_AUDIT), _LONG_AUDIT)
    return text if left <= limit else f"{text} {_lesser_recall(audit, limit)}"


def describe_unaudited(promise: Promise, counts: Sequence[int]) -> str:
    """Say which audit a promise needs, given each concept's number of tags."""
    tags = sum(counts)
    if (answers := answers_for(promise, len(counts))) is None:
        cost = "which first says how many answers that should take"
    elif _SHARE_FOR_A_FIRST_PROOF * answers < tags:
        cost = f"which takes up to about {min(answers, tags):,.0f} answers"
    else:
        cost = f"but {counted(tags, 'tag')} may be too few to prove so much"
    return f"No audit backs this promise. Do {audit_command(promise)}, {cost}."


def describe_unproved(audit: Audit) -> str:
    """Say why an audit does not prove its promise."""
    cause, promise = "", audit.promise
    if removed := int(np.sum(audit.removed & audit.tags.usual)):
        cause = f"Since the audit began, people have denied or deleted {counted(removed, 'tag')}. "
    if audit.outcome == "open":
        left = max(audit.answers_left, 1)
        needs = f"about {left:,.0f} more answers" if left < np.inf else "more answers"
        return f"{cause}The audit is not finished: {audit_command(promise)} needs {needs}."
    if audit.outcome == "proved":
        return f"{cause}The audit found no photo that shows a concept, so no tag can be delivered."
    proofs = [part.precision for part in audit.parts if part.precision]
    if promise.recall and (not proofs or any(proof.outcome == "proved" for proof in proofs)):
        tags = "tags that are so precise" if proofs else "these tags"
        return (
            f"{cause}A recall of {exact_percent(promise.recall)} is out of reach for {tags}. "
            f"{_lesser_recall(audit, _LONG_AUDIT)}"
        )
    found = "there are too few to prove so much. Promise less, and audit again."
    verdicts = audit.verdicts[~audit.removed]
    if wrong := np.sum(verdicts == ABSENT):
        found = (
            f"{wrong:,} of the {np.sum(verdicts != NOT_JUDGED):,} judged were wrong. "
            "Promise less, or improve the tags by labelling, and audit again."
        )
    count, precision = audit.tags.usual.sum() - removed, exact_percent(promise.precision or 0)
    return f"{cause}The promise of {precision} is out of reach for these {count:,} tags: {found}"


def audit_command(promise: Promise) -> str:
    return f"`search-or-label label --goal audit {promise_options(promise)}`"


def answers_for(promise: Promise, concepts: int) -> float | None:
    """About how many answers an audit takes at most. For a recall that depends on the study."""
    if promise.recall or not promise.precision:
        return None
    each = promise.each_concept
    return usual_answers(promise.precision, each_concept=each) * (concepts if each else 1)


def promise_options(promise: Promise) -> str:
    shares = promise.halves | {"confidence": promise.confidence}
    options = " ".join(f"--{name} {share:g}" for name, share in shares.items())
    return f"{options} --each-concept" if promise.each_concept else options


def _lesser_recall(audit: Audit, most_answers: float) -> str:
    for recall in (own for own in _LESSER_RECALLS if own < (audit.promise.recall or 0)):
        parts = audit.parts_for(audit.promise._replace(recall=recall))
        left = sum(part.answers_left for part in parts)
        if left <= most_answers and all(part.outcome != "out_of_reach" for part in parts):
            cost = f"should take about {left:,.0f} more answers" if left else "is proved already"
            return f"A recall of {exact_percent(recall)} {cost}."
    return (
        "Even a recall of 50% would be slow to prove, if it can be. Label first, for better tags."
    )
