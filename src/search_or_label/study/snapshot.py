"""A study at one moment: from its collection and its label store to labels, a model and tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import ABSENT, Floats
from search_or_label.cache import Cache, digest
from search_or_label.labels.labels import Labels
from search_or_label.labels.pace import measured_timings
from search_or_label.labels.records import AuditRecord, Record, by_people_only
from search_or_label.labels.store import LabelStore
from search_or_label.labels.timing import Timings
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.models.evidence import Evidence
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.quality.promises import Audits, PlacedAudit, freeze
from search_or_label.quality.tags import Tags
from search_or_label.quality.weighing import labels_to_learn
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.study import Promise, StudyConfig
from search_or_label.study.collection import Collection
from search_or_label.study.inputs import Inputs, planned_record
from search_or_label.terminal import enumerated

_MOST_NAMED = 5


@dataclass(frozen=True)
class Snapshot:
    """Nothing in it changes. Each part is made when it is first needed."""

    collection: Collection
    record: Record

    @classmethod
    def planned(cls, layout: Layout, space: str | None = None, *, unreadable: bool = False) -> Self:
        """As a run's jobs see it: in one space or all, and with or without the unreadable files."""
        inputs, catalogue = Inputs.planned(layout), hdf5.read_arrays(layout.catalogue)
        library, config = Library.from_catalogue(catalogue), inputs.config
        if unreadable and len(catalogue["unreadable"]):
            hashes = dict(zip(library.images, library.hashes, strict=True))
            hashes |= dict.fromkeys(catalogue["unreadable"], "")
            library = library.with_photos(dict(sorted(hashes.items())), config.seed)
        spaces = [space] if space else [each.name for each in config.spaces]
        collection = Collection(layout, inputs, library, spaces, Cache(layout.cache))
        return cls(collection, planned_record(layout))

    @property
    def config(self) -> StudyConfig:
        return self.collection.config

    @property
    def concepts(self) -> list[Concept]:
        return self.collection.concepts

    @property
    def library(self) -> Library:
        return self.collection.library

    @cached_property
    def digest(self) -> str:
        """Of the things for which a run assesses the tags again."""
        config = self.config
        settings = [config.learner, config.answers, config.export, float(config.budget_hours)]
        names, library = [concept.name for concept in self.concepts], self.library
        evidence = self.collection.inputs.evidence_digest(self.record)
        return digest([settings, names, evidence, library.images[library.described]])

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The store's, with today's numbers as `concept` and `photo`."""
        return self.collection.placer.place(self.record.answers)

    @cached_property
    def labels(self) -> Labels:
        return self.collection.placer.labels(self.answers)

    @cached_property
    def model(self) -> Model:
        collection, keys = self.collection, [concept.key for concept in self.concepts]
        learner, frames = LEARNERS[self.config.learner], self.library.frames
        return Model(learner, collection.spaces, frames, keys, self._evidence, collection.cache)

    @cached_property
    def tags(self) -> Tags:
        """By the study's own `export` settings."""
        collection, record, config = self.collection, self.record, self.config
        return Tags(
            self.concepts,
            self.labels,
            self.model,
            self.library.keys,
            config.export,
            weighs_answers=config.answers == "weigh",
            timings=timings_for(config, record),
            seconds_left=record.seconds_left(config.budget_hours),
            audits=Audits(
                record.audits, record.answers, self.library, collection.placer, collection.cache
            ),
            cache=collection.cache,
            unsighted=lambda: collection.unsighted,
        )

    def best_times(self, concept: int) -> Floats:
        """(photos,) The second of each clip's best keyframe, and NaN for any other photo."""
        return np.append(self.library.frames.times, np.nan)[self.model[concept].best_frames]

    def audit_of(self, promise: Promise, store: LabelStore) -> AuditRecord:
        """Return the audit that is to prove a promise. A new one is not stored, and has no number.

        An unfinished one goes on. A finished one is not repeated until the tags may have changed
        for another reason than its own answers.
        """
        names = [concept.name for concept in self.concepts]
        deciding = self.config.model_dump(mode="json", include={"spaces", "learner", "answers"})
        fingerprint = digest([names, deciding, self.collection.inputs.listed])
        begun = self.tags.latest_audit(promise)
        if begun and (begun.audit.outcome == "open" or self._is_current(begun, fingerprint)):
            return begun.record
        tags, relations = self.tags.usual, self.collection.relations
        attempt = store.samples.next_attempt()
        return freeze(
            list(tags), tags.known, names, self.library, relations, promise, attempt, fingerprint
        )

    def _is_current(self, placed: PlacedAudit, fingerprint: str) -> bool:
        answers, record = self.record.answers, placed.record
        later = answers["purpose"][answers["answer"] > record.after_answer]
        # The fingerprint of an audit from format 3 is of other things.
        is_same = record.fingerprint == fingerprint or not placed.audit.allows_for_borderline
        return is_same and not (
            placed.newer_photos or placed.audit.removed.any() or (later != "audit").any()
        )

    def _evidence(self, concept: int) -> Evidence:
        labels, keys = self.labels[concept], self.library.keys
        to_learn, handpicked = self.collection.cache.get(
            f"to learn/{self.concepts[concept].key}",
            labels.digest + self.library.digest,
            partial(labels_to_learn, labels, keys),
        )
        machines = tuple(labels.machines.values())
        tagged = self.collection.rough_tags(concept)
        return Evidence(keys, to_learn, tagged, machines, handpicked=handpicked, boxes=labels.boxes)


def timings_for(config: StudyConfig, record: Record) -> Timings:
    """Measured timings stand in for the paper's, unless the user has set their own."""
    given = Timings(**dict(config.timings))
    if "timings" in config.model_fields_set:
        return given
    return measured_timings(record.tasks.values()) or given


def unused_labels_notice(layout: Layout, concepts: Sequence[Concept], record: Record) -> list[str]:
    used = concept_numbers(concepts)
    answers = by_people_only(record.answers)
    # A keyword that was typed and taken back again leaves only a no behind.
    names = answers["name"][(answers["state"] != ABSENT) | (answers["mode"] != "tag")].unique()
    unused = list({name_key(name): name for name in names if name_key(name) not in used}.values())
    if not unused:
        return []
    return [
        f"{layout.label_store} has labels for concepts that the study does not list: "
        f"{enumerated(unused, _MOST_NAMED)}. To use them, add each to `concepts`, or to a "
        "concept's `former_names`."
    ]
