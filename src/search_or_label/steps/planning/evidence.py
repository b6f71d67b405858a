"""Planning each concept's labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from search_or_label.arrays import Labels
from search_or_label.files import write_json_if_changed
from search_or_label.study import layout
from search_or_label.study.completeness import covered_photos, doubts
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labelling_layout import STORE
from search_or_label.study.labels import ConceptLabels, labels_by_concept, refuse_positives_only
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.store import LabelStore
from search_or_label.study.store_records import Votes
from search_or_label.study.votes import HumanLabels, PhotoFinder

_SHARE_THAT_IS_ALL = 0.99
"""The page cannot show unreadable files, and the plan does not know yet which those are."""
_MOST_NAMED = 5


@dataclass
class PlannedEvidence:
    """Labels by concept key, and the photos under `labels_complete`."""

    labels: dict[str, ConceptLabels] = field(default_factory=dict)
    votes: dict[str, Votes] = field(default_factory=dict)
    images: set[str] = field(default_factory=set)
    covered: set[str] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)

    def complete_concepts(self, photos: int) -> list[str]:
        return sorted(key for key in {*self.labels, *self.votes} if self._is_complete(key, photos))

    def current_labels(
        self, images: Iterable[str], hashes: Iterable[str] | None = None
    ) -> dict[str, Labels]:
        """Return the labels of these photos by concept key, without waiting for a run."""
        finder = PhotoFinder(images, hashes)
        covered = finder.mask(self.covered)
        return {
            key: self._human_labels(key).settle(finder, covered).labels
            for key in sorted({*self.labels, *self.votes})
        }

    def write(self, concepts: Sequence[Concept]) -> None:
        write_json_if_changed(layout.COVERED, sorted(self.covered))
        for concept in concepts:
            labels = self._human_labels(concept.key)
            write_json_if_changed(layout.concept_name(concept.key), concept.name)
            write_json_if_changed(layout.concept_labels(concept.key), labels.to_json())

    def _human_labels(self, key: str) -> HumanLabels:
        listed = self.labels.get(key, ConceptLabels())
        votes = self.votes.get(key, Votes())
        return HumanLabels(listed.present, listed.absent, listed.unsure, listed.complete, votes)

    def _is_complete(self, key: str, photos: int) -> bool:
        labels = self._human_labels(key)
        answered = {*labels.present, *labels.absent, *labels.unsure}
        if labels.complete or len(answered) == photos:
            return True
        # One id for each picture, so that a photo which was judged under two names counts once.
        votes = labels.votes
        pictures = zip(votes.images, votes.pixels, strict=True)
        latest = {pixels or image: image for image, pixels in pictures}
        answered |= {*latest.values(), *self.images.intersection(votes.images)}
        return bool(latest) and len(answered) >= _SHARE_THAT_IS_ALL * photos


def gather_evidence(
    config: StudyConfig,
    concepts: Sequence[Concept],
    shards: dict[str, list[str]],
    folder: Path | None,
    label_table: pd.DataFrame | None,
) -> PlannedEvidence:
    """Match the user's tables to the photos and the concepts."""
    matcher = PhotoMatcher([image for images in shards.values() for image in images], folder)
    evidence = PlannedEvidence(images=set(matcher.ids))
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
    if STORE.exists():
        _read_store(evidence, concepts)
    return evidence


def _read_store(evidence: PlannedEvidence, concepts: Sequence[Concept]) -> None:
    with LabelStore() as store:
        names = store.concept_names()
        votes = {concept.key: store.votes(concept.label_keys) for concept in concepts}
        listed = {key for concept in concepts for key in concept.label_keys}
        others = {name_key(name): name for name in names if name_key(name) not in listed}
        unused = [name for key, name in others.items() if store.votes({key}).images]
    evidence.votes = {key: found for key, found in votes.items() if found.images}
    if unused:
        more = f" and {len(unused) - _MOST_NAMED} more" if len(unused) > _MOST_NAMED else ""
        evidence.notices.append(
            f"{STORE} has labels for concepts that the study does not list: "
            f"{', '.join(unused[:_MOST_NAMED])}{more}. To use them, add each to `concepts`, "
            "or to a concept's `former_names`."
        )
