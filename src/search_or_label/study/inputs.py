"""What the user's settings and tables say, as plain data: read from their files, or from a plan."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from search_or_label.cache import digest
from search_or_label.files import read_json, write_json
from search_or_label.formats.tables import write_table
from search_or_label.labels.placing import ListedLabels
from search_or_label.labels.records import AuditRecord, Record, StageRecord, TimedTask, Version
from search_or_label.layout import Layout
from search_or_label.models.sighting import LONG_LIST
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise, StudyConfig
from search_or_label.study.outline import Outline


@dataclass(frozen=True)
class Inputs:
    """All that a study is given besides its photos and its label store.

    Attributes:
        concepts: Sorted by key, so that their order in the settings changes no result.
        rough_tags, examples: The ids of each concept's photos, by its key, if it has any. An
            example's may end in a `Box.fragment`.
        with_example_pictures: The keys of the concepts whose `examples` name a folder.
        to_fetch: By key, a digest of the pictures that only a run can fetch and describe.
        strangers: As the inventory has them.
        notices: What the user should know about their files.
    """

    config: StudyConfig
    concepts: list[Concept]
    listed: ListedLabels
    rough_tags: dict[str, list[str]]
    examples: dict[str, list[str]]
    with_example_pictures: list[str]
    to_fetch: dict[str, str]
    strangers: set[str]
    notices: list[str]

    @classmethod
    def planned(cls, layout: Layout) -> Self:
        """As the last run found them. Its jobs read these, and never the user's own files."""
        outline, stored = Outline.read(layout), read_json(layout.planned_inputs)
        return cls(
            outline.config,
            outline.concepts,
            ListedLabels(pd.read_parquet(layout.planned_labels), stored["covered"]),
            stored["rough_tags"],
            stored["examples"],
            outline.with_example_pictures,
            stored["to_fetch"],
            set(stored.get("strangers", ())),
            outline.notices,
        )

    def write_to_plan(self, layout: Layout) -> None:
        """Write what `planned` reads besides the outline."""
        content = {
            "covered": self.listed.covered,
            "rough_tags": self.rough_tags,
            "examples": self.examples,
            "to_fetch": self.to_fetch,
            "strangers": sorted(self.strangers),
        }
        write_json(layout.planned_inputs, content)
        write_table(layout.planned_labels, self.listed.table)

    def evidence_digest(self, record: Record) -> str:
        """Of all that is said about the photos, here and in the label store."""
        audits = [audit.number for audit in record.audits]
        return digest(
            [self._tables_digest, record.version._replace(audit_rows=0, stages=0), audits]
        )

    @cached_property
    def _tables_digest(self) -> str:
        return digest([self.listed, self.rough_tags, self.examples])

    @cached_property
    def relations(self) -> Relations:
        return Relations.of(self.config, self.concepts)

    @cached_property
    def from_a_long_list(self) -> frozenset[int]:
        """The concepts' numbers. A few that are named beside a vocabulary are the user's choice."""
        if len(self.concepts) < LONG_LIST:
            return frozenset()
        named = {name_key(concept.name) for concept in self.config.concepts}
        chosen = named if len(named) < LONG_LIST else ()
        return frozenset(n for n, c in enumerate(self.concepts) if name_key(c.name) not in chosen)


def planned_record(layout: Layout) -> Record:
    """The label store as the last run found it. A cluster's nodes never open the store itself."""
    stored = read_json(layout.planned_record)
    tasks = {task: TimedTask(*columns) for task, columns in stored["tasks"].items()}
    audits = [
        audit._replace(
            promise=Promise(*audit.promise),
            tags=b64decode(audit.tags),
            subjects=b64decode(audit.subjects),
            questions=tuple((task, image, tag) for task, image, tag in audit.questions),
        )
        for audit in map(AuditRecord._make, stored["audits"])
    ]
    libraries = list(map(b64decode, stored["libraries"]))
    stages = [
        StageRecord(concepts, libraries[library], b64decode(sample), *further)
        for concepts, library, sample, *further in stored["stages"]
    ]
    answers = pd.read_parquet(layout.planned_answers)
    return Record(Version(*stored["version"]), answers, tasks, audits, stages)


def write_record_to_plan(layout: Layout, record: Record) -> None:
    def as_text(columns: Iterable[object]) -> list[object]:
        return [b64encode(own).decode() if isinstance(own, bytes) else own for own in columns]

    # Many stages are of the same photos, which take eight bytes each.
    libraries = list(dict.fromkeys(stage.pictures for stage in record.stages))
    stages = [(own.concepts, libraries.index(own.pictures), *own[2:]) for own in record.stages]
    content = {
        "version": record.version,
        "tasks": record.tasks,
        "audits": list(map(as_text, record.audits)),
        "stages": list(map(as_text, stages)),
        "libraries": as_text(libraries),
    }
    write_json(layout.planned_record, content)
    write_table(layout.planned_answers, record.answers)
