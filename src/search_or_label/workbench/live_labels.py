"""The labels as they stand, in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Labels
from search_or_label.effort.policy import Answer, BrowseTask, TagTask, Task
from search_or_label.study.store import LabelStore
from search_or_label.study.store_records import Judgement, Votes
from search_or_label.study.votes import Settled
from search_or_label.workbench.collection import Collection


class LiveLabels:
    """Follows the store, and keeps the counts that the page shows. One thread at a time writes.

    Attributes:
        labels, answered: (concepts, photos). An unsure cell is answered, but not judged.
        found, seen: (concepts,) How many photos are present, and answered.
        concepts_seen: (photos,) For how many concepts each is answered.
        finished_in_file: How many photos the labels file alone judges for every concept.
    """

    def __init__(self, collection: Collection, store: LabelStore) -> None:
        self._collection, self._store = collection, store
        concepts, photos = len(collection.concepts), len(collection.photos)
        self.labels: Labels = np.full((concepts, photos), NOT_JUDGED, dtype=np.int8)
        self.answered: Bools = np.zeros((concepts, photos), dtype=bool)
        self.found, self.seen = np.zeros((2, concepts), dtype=int)
        self.concepts_seen = np.zeros(photos, dtype=int)
        in_file = np.ones(photos, dtype=bool)
        for concept in range(concepts):
            _, settled = self.read(concept)
            self.adopt(concept, settled, slice(None))
            in_file &= settled.file_labels != NOT_JUDGED
        self.finished_in_file = int(in_file.sum())

    @property
    def finished(self) -> Bools:
        """Which photos are answered for every concept."""
        return self.concepts_seen == len(self.seen)

    def read(self, concept: int) -> tuple[Votes, Settled]:
        """Count a concept's votes afresh."""
        collection = self._collection
        votes = self._store.votes(collection.concepts[concept].label_keys)
        labels = replace(collection.listed[concept], votes=votes)
        return votes, labels.settle(collection.finder, collection.covered)

    def adopt(self, concept: int, settled: Settled, photos: list[int] | slice) -> None:
        """Take over these photos' labels. Others may have been answered since the count."""
        answered = settled.answered[photos]
        self.concepts_seen[photos] += answered.astype(int) - self.answered[concept, photos]
        self.labels[concept, photos] = settled.labels[photos]
        self.answered[concept, photos] = answered
        self.found[concept] = np.count_nonzero(self.labels[concept] == PRESENT)
        self.seen[concept] = np.count_nonzero(self.answered[concept])

    def note(self, judgements: Iterable[Judgement]) -> None:
        """Take judgements at their word, as is right for cells that nobody else has judged."""
        for judgement in judgements:
            concept = self._collection.concept_number(judgement.concept)
            photo = self._collection.photo_number(judgement.photo)
            if concept is None or photo is None:
                continue
            cell = concept, photo
            self.found[concept] += (judgement.state == PRESENT) - int(self.labels[cell] == PRESENT)
            self.seen[concept] += not self.answered[cell]
            self.concepts_seen[photo] += not self.answered[cell]
            self.labels[cell], self.answered[cell] = judgement.state, True

    def answer_to(self, task: Task) -> Answer:
        """Put the labels of a task's cells the way a policy takes them."""
        if isinstance(task, BrowseTask):
            asked = np.array(task.images, dtype=int)
            labels = self.labels[task.concept, asked]
        else:
            asked, labels = np.arange(len(self.labels)), self.labels[:, task.image]
        return Answer(task, asked[labels == PRESENT].tolist(), asked[labels == NOT_JUDGED].tolist())

    def history(self, *, by_photo: bool) -> Iterator[Answer]:
        """Yield all that is answered, for a new policy; finished photos as tagged if `by_photo`."""
        tagged = self.finished & by_photo
        for photo in np.flatnonzero(tagged).tolist():
            yield self.answer_to(TagTask(photo))
        for concept, answered in enumerate(self.answered):
            if photos := np.flatnonzero(answered & ~tagged).tolist():
                yield self.answer_to(BrowseTask(concept, tuple(photos)))
