"""A study's audits against today's photos and labels, and the tags that they vouch for.

An audit names its tags by concept and picture, so later labels, runs and photos leave it standing.
What they can do is take tags out of it: one that people have denied, or whose photo is gone.
"""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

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
from search_or_label.quality.audit import Audit, Round
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.frozen import FrozenTags
from search_or_label.quality.recall import MOST_PAIRS, Pairs, draw_pairs, least_chance_to_deliver
from search_or_label.quality.samples import Known, Sample, as_npz, picture_keys, places_today
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise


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
        return as_npz(vars(self))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**np.load(io.BytesIO(content)))


@dataclass(frozen=True)
class PlacedAudit:
    """An audit with its answers, and where its tags are today.

    Attributes:
        concepts, photos: For each frozen tag, today's numbers, or -1 for what is gone.
        rows_by_concept: Which of the frozen tags each of those concepts has.
        auditors: How many answers each has given to it.
        newer_photos: How many have come since it began.
        concepts_today, photos_today: The same numbers for each frozen concept and photo.
    """

    record: AuditRecord
    audit: Audit
    concepts: Ints
    photos: Ints
    rows_by_concept: Mapping[int, Ints]
    auditors: Counter[str]
    newer_photos: int
    concepts_today: Ints
    photos_today: Ints

    def next_round(self, fewest: int) -> Round:
        """In today's numbers."""
        concepts, photos, chances = self.audit.next_round(fewest)
        return Round(self.concepts_today[concepts], self.photos_today[photos], chances)

    @property
    def answers(self) -> int:
        return self.auditors.total()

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


class Said(NamedTuple):
    """By a concept's number: the photos of which people say that they lack it, and all they say."""

    denied: Callable[[int], Bools]
    known: Callable[[int], Known]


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

    def place(self, said: Said) -> list[PlacedAudit]:
        return [self.placed(record, said) for record in self.records]

    def concepts_with_tags(self) -> set[int]:
        return {c for record in self.records for c in self._thawed(record).rows_by_concept}

    def tags_asked(self, audit: int, concept: int, photos: Sequence[int]) -> dict[str, int]:
        """The row of the frozen tag that each of these photos has, by today's id."""
        placed = self._thawed(next(record for record in self.records if record.number == audit))
        rows = placed.rows_of(concept)
        rows = rows[np.isin(placed.photos[rows], photos)]
        return dict(zip(self.library.images[placed.photos[rows]], rows.tolist(), strict=True))

    def placed(self, record: AuditRecord, said: Said) -> PlacedAudit:
        """The record need not be stored."""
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
                removed[rows] |= said.denied(concept)[photos[rows]]
        # What the audit itself has found wrong is part of its sample.
        audit = replace(audit, removed=removed & (audit.verdicts != ABSENT))
        auditors = Counter(verdicts["annotator"])
        if audit.pairs:
            audit = replace(audit, pairs=_with_answers(audit.pairs.sample, unanswered, said.known))
            later = [own.after_answer for own in self.records if own.number > record.number]
            since = answers["answer"].between(record.after_answer + 1, min(later, default=np.inf))
            auditors = Counter(answers["annotator"][since])
        known = audit.pairs and [audit.pairs.states, audit.pairs.is_asked]
        inputs = digest([self._identity(record), audit.verdicts, audit.removed, known])
        return replace(
            unanswered,
            record=record,
            audit=self.cache.get(f"audit/{record.number}", inputs, lambda: audit),
            auditors=auditors,
        )

    def _identity(self, record: AuditRecord) -> str:
        # One that is not stored has no time.
        own = record.at or np.frombuffer(record.tags, np.uint8)
        return digest([own, record.fingerprint, self.library.digest, self.placer.digest])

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
        every_place, pairs = np.full(len(subjects.library), NO_PHOTO), None
        if "sample" in further:
            every_place = places_today(subjects.library, self.library)
        every_place[subjects.photos] = places
        if "sample" in further:
            sample = Sample.from_bytes(further["sample"].tobytes())
            pairs = Pairs.unanswered(sample.without(numbers == NO_CONCEPT, every_place == NO_PHOTO))
        audit = Audit(
            record.promise,
            record.attempt,
            tags,
            further["aims"],
            np.full(len(tags), NOT_JUDGED, dtype=np.int8),
            np.zeros(len(tags), dtype=bool),
            bool(subjects.allows_for_borderline),
            float(further.get("budget", 0)),
            favours_the_aim="budget" not in further,
            pairs=pairs,
        )
        newer = int(np.sum(~np.isin(picture_keys(self.library), subjects.library)))
        return PlacedAudit(
            record, audit, concepts, photos, rows, Counter(), newer, numbers, every_place
        )


def _with_answers(sample: Sample, placed: PlacedAudit, known: Callable[[int], Known]) -> Pairs:
    pairs, is_there = Pairs.unanswered(sample), placed.photos_today != NO_PHOTO
    for row, concept in enumerate(placed.concepts_today.tolist()):
        if concept != NO_CONCEPT:
            today, photos = known(concept), placed.photos_today[is_there]
            pairs.states[row, is_there] = today.states[photos]
            pairs.is_asked[row, is_there] = today.is_asked[photos]
    return pairs


def freeze(
    tags: Sequence[ConceptTags],
    known: Callable[[int], Known],
    names: Sequence[str],
    library: Library,
    relations: Relations,
    promise: Promise,
    attempt: int,
    fingerprint: str,
) -> AuditRecord:
    """Begin an audit: fix its tags, and draw its samples in a way that nobody could know before."""
    rng, chances = np.random.default_rng(), [concept.belief.chance for concept in tags]
    least, pairs, further = None, None, {}
    if promise.recall:
        if len(tags) * len(library) > MOST_PAIRS:
            raise ConflictError(
                f"A promise of recall can be about {MOST_PAIRS:,} pairs of a photo and a concept "
                f"at most, and this study has {len(tags) * len(library):,}."
            )
        least = least_chance_to_deliver(stacked := np.array(chances, dtype=np.float32))
        is_known = np.array([known(concept).is_asked for concept in range(len(tags))])
        sample = draw_pairs(stacked, is_known, library.described, promise.recall, rng)
        pairs, further["sample"] = Pairs.unanswered(sample), np.frombuffer(sample.to_bytes(), "u1")
    # Nobody could be shown a photo that no run has read.
    tagged = [own.tagged & library.described if own.tagged.any() else own.tagged for own in tags]
    undecided = (concept.left_to_the_model for concept in tags)
    frozen = FrozenTags.of(tagged, chances, undecided, relations, rng, least)
    if not (frozen.usual.any() or (len(frozen) and not promise.precision)):
        raise ConflictError("The models tag nothing, so there is nothing to audit. Label first.")
    begun = Audit.begin(promise, attempt, frozen, pairs)
    stored = frozen.to_bytes(aims=begun.aims, budget=np.array(begun.budget), **further)
    subjects = Subjects.of(frozen, names, library)
    return AuditRecord(promise, attempt, fingerprint, stored, subjects.to_bytes())
