"""Pages of one concept's labels to check, the most doubtful first."""

from typing import NamedTuple

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools
from search_or_label.labels.records import Judgement, Question, Votes
from search_or_label.labels.settling import Settled
from search_or_label.labels.store import LabelStore
from search_or_label.quality.review import Doubts, find_doubts, reviewed_by
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.live_labels import LiveLabels


class Doubtful(NamedTuple):
    settled: Settled
    doubts: Doubts
    left_out: Bools


class Reviews:
    def __init__(self, collection: Collection, store: LabelStore, live: LiveLabels) -> None:
        self._collection, self._store, self._live = collection, store, live
        self._begun_at: dict[tuple[str, int], int] = {}

    def start_again(self, annotator: str, concept: int) -> None:
        """Let a person go through the labels that they have reviewed before."""
        self._begun_at[annotator, concept] = len(self._votes(concept).images)

    def doubtful(self, annotator: str, concept: int) -> Doubtful:
        """The concept's labels, why to doubt them, and those that the person has been through."""
        collection, family = self._collection, self._live.read(concept)
        scores = [collection.scores[related].get("best") for related in family]
        relations = collection.relations.among(list(family))
        found = find_doubts(list(family.values()), scores, relations, collection.run.rates)
        since = self._begun_at.get((annotator, concept), 0)
        left_out = reviewed_by(annotator, self._votes(concept), collection.finder, since)
        return Doubtful(family[concept], found[list(family).index(concept)], left_out)

    def without_stale(self, question: Question, judgements: list[Judgement]) -> list[Judgement]:
        """What a reviewer has left as it was must not undo what has changed since they saw it."""
        collection = self._collection
        shown = dict.fromkeys(question.present, PRESENT) | dict.fromkeys(
            question.unsure, NOT_JUDGED
        )
        concept = collection.concept_number(question.concepts[0])
        # What has changed since a first answer is that answer itself.
        if concept is None or self._store.standing_answer(question.id):
            return judgements
        labels = self._live.read(concept)[concept].labels
        return [
            own
            for own in judgements
            if own.state != shown.get(own.photo.image, ABSENT)
            or (photo := collection.photo_number(own.photo)) is None
            or own.state == labels[photo]
        ]

    def _votes(self, concept: int) -> Votes:
        return self._store.votes(self._collection.concepts[concept].label_keys)
