"""Planning each concept's labels and tags."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from search_or_label.files import write_json_if_changed
from search_or_label.study import layout
from search_or_label.study.completeness import covered_photos, doubts
from search_or_label.study.concepts import Concept
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labels import ConceptLabels, labels_by_concept, refuse_positives_only
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.tags import read_tagged


@dataclass
class PlannedEvidence:
    """Labels and tagged photos by concept key, and the photos under `labels_complete`."""

    labels: dict[str, ConceptLabels] = field(default_factory=dict)
    tagged: dict[str, list[str]] = field(default_factory=dict)
    covered: set[str] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)

    def complete_concepts(self, photos: int) -> list[str]:
        return sorted(
            key
            for key, labels in self.labels.items()
            if labels.complete or len(labels.present + labels.absent + labels.unsure) == photos
        )

    def write(self, concepts: Sequence[Concept]) -> None:
        write_json_if_changed(layout.COVERED, sorted(self.covered))
        for concept in concepts:
            labels = self.labels.get(concept.key, ConceptLabels())
            write_json_if_changed(layout.concept_name(concept.key), concept.name)
            write_json_if_changed(layout.concept_labels(concept.key), asdict(labels))
            write_json_if_changed(
                layout.concept_tags(concept.key), self.tagged.get(concept.key, [])
            )


def gather_evidence(
    config: StudyConfig,
    concepts: Sequence[Concept],
    shards: dict[str, list[str]],
    folder: Path | None,
    label_table: pd.DataFrame | None,
    tags: Path | None,
) -> PlannedEvidence:
    """Match the user's tables to the photos and the concepts."""
    matcher = PhotoMatcher([image for images in shards.values() for image in images], folder)
    evidence = PlannedEvidence()
    if config.labels and label_table is not None:
        evidence.labels, evidence.notices = labels_by_concept(
            label_table, config.labels, concepts, matcher, complete=bool(config.labels_complete)
        )
        if "labels_complete" not in config.model_fields_set:
            refuse_positives_only(label_table, config.labels)
        evidence.covered = covered_photos(config.labels_complete, matcher, folder)
        # A label for a concept outside the study still shows that somebody looked at the photo.
        mentions = label_table["image"].unique() if evidence.covered else ()
        looked_at = {image for mention in mentions for image in matcher.candidates(mention)}
        evidence.notices += doubts(evidence.covered, looked_at, shards)
    if tags:
        evidence.tagged, notices = read_tagged(tags, concepts, matcher)
        evidence.notices += notices
    return evidence
