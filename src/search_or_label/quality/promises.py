"""A study's audits against today's photos and labels, and the tags that they vouch for.

An audit names its tags by concept and picture, so later labels, runs and photos leave it standing.
What they can do is take tags out of it: one that people have denied, or whose photo is gone.
"""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import ABSENT, NOT_JUDGED, Bools, Ints, Keys
from search_or_label.cache import Cache, digest
from search_or_label.errors import ConflictError
from search_or_label.labels.placing import NO_CONCEPT, Placer
from search_or_label.labels.records import AuditRecord
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.library import Library
from search_or_label.quality.audit import Audit, usual_answers
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.thresholds import Cut
from search_or_label.sampling import keys_of
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise
from search_or_label.terminal import counted, enumerated, exact_percent

_MOST_NAMED = 8


@dataclass(frozen=True)
class Subjects:
    """What the numbers in an audit's `FrozenTags` stand for.

    Attributes:
        concepts: The name of each.
        photos, images, hashes: For each photo that has a tag: its number, its id and its hash.
        library: A key for every picture that there was, by which newer ones are told.
        allows_for_borderline: As in `Audit`.
    """

    concepts: NDArray[Any]
    photos: Ints
    images: NDArray[Any]
    hashes: NDArray[Any]
    library: Keys
    allows_for_borderline: bool = True

    @classmethod
    def of(cls, tags: FrozenTags, concepts: Sequence[str], library: Library) -> Self:
        photos = np.unique(tags.photos)
        images, hashes = library.images[photos].astype(str), library.hashes[photos].astype(str)
        return cls(np.array(concepts), photos, images, hashes, picture_keys(library))

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez_compressed(stream, allow_pickle=False, **vars(self))
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**np.load(io.BytesIO(content)))


@dataclass(frozen=True)
class PlacedAudit:
    """An audit with its answers, and where its tags are today.

    Attributes:
        concepts, photos: For each frozen tag, today's numbers, or -1 for what is gone.
        rows_by_concept: Which of the frozen tags each of those concepts has.
        auditors: How many of its verdicts each has given.
        newer_photos: How many have come since it began.
    """

    record: AuditRecord
    audit: Audit
    concepts: Ints
    photos: Ints
    rows_by_concept: Mapping[int, Ints]
    auditors: Counter[str]
    newer_photos: int

    def count(self, chosen: Bools, concepts: int) -> Ints:
        """How many of the chosen frozen tags each of today's concepts has."""
        return np.bincount(self.concepts[chosen & (self.concepts >= 0)], minlength=concepts)

    def judged(self, concepts: int) -> Ints:
        return self.count(self.audit.verdicts != NOT_JUDGED, concepts)

    def photos_of(self, chosen: Bools, concept: int) -> Ints:
        """Today's places of one concept's chosen frozen tags."""
        rows = self.rows_of(concept)
        return self.photos[rows[chosen[rows] & (self.photos[rows] != NO_PHOTO)]]

    def rows_of(self, concept: int) -> Ints:
        return self.rows_by_concept.get(concept, np.zeros(0, dtype=int))


@dataclass(frozen=True)
class Delivery:
    """The tags for which an audit backs a promise. `vouched` has an entry for each frozen tag."""

    promise: Promise
    placed: PlacedAudit
    vouched: Bools

    def applied(self, tags: ConceptTags, concept: int) -> ConceptTags:
        """A concept's tags, with the delivered ones in place of today's."""
        tagged = np.zeros_like(tags.tagged)
        tagged[self.placed.photos_of(self.vouched, concept)] = True
        lowest = float(tags.scores[tagged & tags.left_to_the_model].min(initial=np.inf))
        return replace(tags, cut=Cut(lowest, f"promise {self.promise.precision:g}"), tagged=tagged)

    def describe(self, names: Sequence[str], today: Sequence[Bools]) -> str:
        """Say for how many tags the promise is proved, and what it leaves out.

        Args:
            names: Today's concepts.
            today: For each of those, the photos that it would tag without a promise.
        """
        audit, promise = self.placed.audit, self.promise
        usual = audit.tags.usual
        kept = np.sum(self.vouched & usual)
        scope = f"{kept:,} of the {usual.sum():,} tags that the audit began with"
        if further := np.sum(self.vouched & ~usual):
            scope += f", and {further:,} more that lay just below the cut"
        each = " in each concept" if promise.each_concept else ""
        return " ".join(
            [
                f"The promise is proved for {scope}: with {exact_percent(promise.confidence)} "
                f"confidence, at least {exact_percent(promise.precision)} of those are "
                f"right{each}.",
                *self._fallen_out(names),
                *self._changes_since(today),
            ]
        )

    def _fallen_out(self, names: Sequence[str]) -> list[str]:
        placed, audit = self.placed, self.placed.audit
        had_tags = placed.count(audit.tags.usual & ~audit.removed, len(names)) > 0
        has_none = had_tags & (placed.count(self.vouched, len(names)) == 0)
        if not has_none.any():
            return []
        fallen = list(compress(names, has_none))
        return [f"Out of reach, and left with no tags: {enumerated(fallen, _MOST_NAMED)}."]

    def _changes_since(self, today: Sequence[Bools]) -> list[str]:
        placed, audit = self.placed, self.placed.audit
        # A further tag that is not delivered is as new to the user as one that was never frozen.
        known = audit.tags.usual | self.vouched
        newer_tags = sum(
            int(tagged.sum() - tagged[placed.photos_of(known, concept)].sum())
            for concept, tagged in enumerate(today)
        )
        sentences = []
        newer = {"newer tag": newer_tags, "newer photo": placed.newer_photos}
        if left_out := [counted(count, noun) for noun, count in newer.items() if count]:
            sentences.append(f"It leaves out {' and '.join(left_out)}.")
        if removed := int(np.sum(audit.removed & audit.tags.usual)):
            sentences.append(f"Denied or deleted since the audit began: {counted(removed, 'tag')}.")
        if audit.outcome == "open":
            sentences.append("The audit is not finished, and may yet prove it for more tags.")
        return sentences


@dataclass(frozen=True)
class Audits:
    """A study's audits as they are stored.

    Attributes:
        answers: The store's.
    """

    records: Sequence[AuditRecord]
    answers: pd.DataFrame
    library: Library
    placer: Placer
    cache: Cache

    def place(self, denied: Callable[[int], Bools]) -> list[PlacedAudit]:
        """`denied` gives the photos of which people say that they lack a concept."""
        return [self._place(record, denied) for record in self.records]

    def tags_asked(self, audit: int, concept: int, photos: Sequence[int]) -> dict[str, int]:
        """The row of the frozen tag that each of these photos has, by today's id."""
        placed = self._thawed(next(record for record in self.records if record.number == audit))
        rows = placed.rows_of(concept)
        rows = rows[np.isin(placed.photos[rows], photos)]
        return dict(zip(self.library.images[placed.photos[rows]], rows.tolist(), strict=True))

    def _place(self, record: AuditRecord, denied: Callable[[int], Bools]) -> PlacedAudit:
        unanswered = self._thawed(record)
        asked = pd.DataFrame(record.questions, columns=["task", "image", "row"])
        answers = self.answers[self.answers["purpose"] == "audit"]
        verdicts = answers.merge(asked.astype({"task": "str", "image": "str", "row": int}))
        verdicts = verdicts.drop_duplicates("row")
        audit = unanswered.audit.with_answers(verdicts["row"], verdicts["state"])

        photos = unanswered.photos
        removed = (unanswered.concepts == NO_CONCEPT) | (photos == NO_PHOTO)
        for concept, rows in unanswered.rows_by_concept.items():
            if concept != NO_CONCEPT:
                removed[rows] |= denied(concept)[photos[rows]]
        # What the audit itself has found wrong is part of its sample.
        audit = replace(audit, removed=removed & (audit.verdicts != ABSENT))
        inputs = digest([self._identity(record), audit.verdicts, audit.removed])
        return replace(
            unanswered,
            record=record,
            audit=self.cache.get(f"audit/{record.number}", inputs, lambda: audit),
            auditors=Counter(verdicts["annotator"]),
        )

    def _identity(self, record: AuditRecord) -> str:
        return digest([record.at, record.fingerprint, self.library.digest, self.placer.digest])

    def _thawed(self, record: AuditRecord) -> PlacedAudit:
        thaw = partial(self._thaw, record)
        return self.cache.get(f"frozen/{record.number}", self._identity(record), thaw)

    def _thaw(self, record: AuditRecord) -> PlacedAudit:
        """The audit before any answer."""
        tags, further = FrozenTags.from_bytes(record.tags)
        subjects, finder = Subjects.from_bytes(record.subjects), self.library.finder
        numbers = np.array(list(map(self.placer.concept_number, subjects.concepts)))
        places = np.full(len(subjects.photos), NO_PHOTO)
        for row, (image, pixels) in enumerate(zip(subjects.images, subjects.hashes, strict=True)):
            place = finder.find(image, pixels)
            # A photo that was edited or replaced is not the one that the sample was drawn from.
            if place != NO_PHOTO and finder.has_pixels(place, pixels):
                places[row] = place
        # A copy that is gone leads to one that is still there, which has tags of its own.
        is_renamed = self.library.images[places] != subjects.images
        order = np.argsort(is_renamed, kind="stable")
        places[order[pd.Index(places[order]).duplicated()]] = NO_PHOTO

        concepts = numbers[tags.concepts]
        photos = places[np.searchsorted(subjects.photos, tags.photos)]
        rows = {concept: np.flatnonzero(concepts == concept) for concept in set(numbers.tolist())}
        audit = Audit(
            record.promise,
            record.attempt,
            tags,
            further["aims"],
            np.full(len(tags), NOT_JUDGED, dtype=np.int8),
            np.zeros(len(tags), dtype=bool),
            bool(subjects.allows_for_borderline),
        )
        newer_photos = int(np.sum(~np.isin(picture_keys(self.library), subjects.library)))
        return PlacedAudit(record, audit, concepts, photos, rows, Counter(), newer_photos)


def freeze(
    tags: Sequence[ConceptTags],
    names: Sequence[str],
    library: Library,
    relations: Relations,
    promise: Promise,
    attempt: int,
    fingerprint: str,
) -> AuditRecord:
    """Begin an audit: fix its tags, and put them in an order that nobody could know before."""
    # Nobody could be shown a photo that no run has read.
    frozen = FrozenTags.of(
        [own.tagged & library.described if own.tagged.any() else own.tagged for own in tags],
        [concept.belief.chance for concept in tags],
        (concept.left_to_the_model for concept in tags),
        relations,
        np.random.default_rng(),
    )
    if not frozen.usual.any():
        raise ConflictError("The models tag nothing, so there is nothing to audit. Label first.")
    stored = frozen.to_bytes(aims=Audit.begin(promise, attempt, frozen).aims)
    subjects = Subjects.of(frozen, names, library)
    return AuditRecord(promise, attempt, fingerprint, stored, subjects.to_bytes())


def largest_delivery(audits: Sequence[PlacedAudit], promise: Promise) -> Delivery | None:
    """All audits hold at once, so the best of them may be chosen. Of equals, that is the latest."""
    deliveries = [
        Delivery(promise, placed, vouched)
        for placed in reversed(audits)
        if (vouched := placed.audit.vouch(promise)) is not None
    ]
    return max(deliveries, key=lambda delivery: delivery.vouched.sum(), default=None)


def describe_unproved(audit: Audit) -> str:
    """Say why an audit does not prove its promise."""
    cause = ""
    if removed := int(np.sum(audit.removed & audit.tags.usual)):
        cause = f"Since the audit began, people have denied or deleted {counted(removed, 'tag')}. "
    if audit.outcome == "open":
        command, left = audit_command(audit.promise), max(audit.answers_left, 1)
        return f"{cause}The audit is not finished: {command} needs about {left:,.0f} more answers."
    found = "there are too few to prove so much. Promise less, and audit again."
    if wrong := np.sum(audit.verdicts == ABSENT):
        found = (
            f"{wrong:,} of the {np.sum(audit.verdicts != NOT_JUDGED):,} judged were wrong. "
            "Promise less, or improve the tags by labelling, and audit again."
        )
    tags, precision = audit.tags.usual.sum() - removed, exact_percent(audit.promise.precision)
    return f"{cause}The promise of {precision} is out of reach for these {tags:,} tags: {found}"


def audit_command(promise: Promise) -> str:
    return f"`search-or-label label --goal audit {promise_options(promise)}`"


def answers_for(promise: Promise, concepts: int) -> float:
    """About how many answers an audit takes."""
    return usual_answers(promise) * (concepts if promise.each_concept else 1)


def promise_options(promise: Promise) -> str:
    options = f"--precision {promise.precision:g} --confidence {promise.confidence:g}"
    return f"{options} --each-concept" if promise.each_concept else options


def picture_keys(library: Library) -> Keys:
    """Eight bytes that stand for each photo: for its pixels, or if those are unknown its id."""
    return keys_of(np.where(library.hashes == "", library.images, library.hashes), seed=0)
