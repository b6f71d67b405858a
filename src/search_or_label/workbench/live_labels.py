"""The labels as they stand, in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, States
from search_or_label.asking.tasks import Answer, BrowseTask, TagTask, Task
from search_or_label.labels.answers import Answers
from search_or_label.labels.records import Judgement
from search_or_label.labels.settling import Settled, read_votes, settle_together
from search_or_label.labels.store import LabelStore
from search_or_label.workbench.collection import Collection


class LiveLabels:
    """Follows the store, and keeps the counts that the page shows. One thread at a time writes.

    Attributes:
        labels, answered: (concepts, photos). An unsure cell is answered, but not judged.
        implied: (concepts, photos). Nobody was asked: the label follows from another.
        answers: For each concept, all that had been said when the server started.
        changed: The concepts whose labels are not those of the last run.
        found, seen: (concepts,) How many photos are present, and answered.
        concepts_seen: (photos,) For how many concepts each is answered.
        finished_in_file: How many photos the labels file alone judges for every concept.
    """

    def __init__(self, collection: Collection, store: LabelStore) -> None:
        self._collection, self._store = collection, store
        concepts, photos = len(collection.concepts), len(collection.photos)
        self.labels: States = np.full((concepts, photos), NOT_JUDGED, dtype=np.int8)
        self.answered: Bools = np.zeros((concepts, photos), dtype=bool)
        self.implied: Bools = np.zeros_like(self.answered)
        self.changed: set[int] = set()
        self.answers: dict[int, Answers] = {}
        self.found, self.seen = np.zeros((2, concepts), dtype=int)
        self.concepts_seen = np.zeros(photos, dtype=int)
        in_file = np.ones(photos, dtype=bool)
        for concept in range(concepts):
            if concept in self.answers:
                continue
            for related, settled in self.read(concept).items():
                self.adopt(related, settled, slice(None))
                self.answers[related] = settled.answers
                in_file &= settled.file_labels != NOT_JUDGED
        self.finished_in_file = int(in_file.sum())

    @property
    def finished(self) -> Bools:
        """Which photos are answered for every concept."""
        return self.concepts_seen == len(self.seen)

    def read(self, concept: int) -> dict[int, Settled]:
        """Count the votes afresh, for a concept and for those that are related to it."""
        collection, relations = self._collection, self._collection.relations
        family, alone = relations.family(concept), []
        for related in family:
            votes = read_votes(self._store, collection.concepts, relations, related)
            trained = collection.trained[related]
            if votes != trained.votes:
                self.changed.update(family)
            labels = replace(trained.listed, votes=votes)
            alone.append(labels.settle(collection.finder, collection.run.catalogue.covered))
        return dict(zip(family, settle_together(alone, relations.among(family))[0], strict=True))

    def adopt(self, concept: int, settled: Settled, photos: list[int] | slice) -> None:
        """Take over these photos' labels. Others may have been answered since the count."""
        answered = settled.answered[photos]
        self.concepts_seen[photos] += answered.astype(int) - self.answered[concept, photos]
        self.labels[concept, photos] = settled.labels[photos]
        self.answered[concept, photos] = answered
        self.implied[concept, photos] = settled.implied[photos]
        self.found[concept] = np.count_nonzero(self.labels[concept] == PRESENT)
        self.seen[concept] = np.count_nonzero(self.answered[concept])

    def note(self, judgements: Iterable[Judgement]) -> None:
        """Take judgements at their word, with all that follows from them."""
        collection, photos = self._collection, set()
        for judgement in judgements:
            concept = collection.concept_number(judgement.concept)
            photo = collection.photo_number(judgement.photo)
            if concept is not None and photo is not None:
                for copy in collection.finder.copies_of(photo):
                    self._set(concept, copy, judgement.state, is_answered=True)
                    self.implied[concept, copy] = False
                    photos.add(copy)
                if concept not in self.changed:
                    self.changed.update(collection.relations.family(concept))
        if len(members := collection.relations.members):
            cells = np.ix_(members, columns := np.fromiter(photos, int))
            asked = self.answered[cells] & ~self.implied[cells]
            labels, self.implied[cells] = collection.relations.imply(self.labels[cells], asked)
            for row, column in zip(*np.nonzero(labels != self.labels[cells]), strict=True):
                state = int(labels[row, column])
                self._set(members[row], columns[column], state, is_answered=state != NOT_JUDGED)

    def _set(self, concept: int, photo: int, state: int, *, is_answered: bool) -> None:
        cell = concept, photo
        self.found[concept] += (state == PRESENT) - int(self.labels[cell] == PRESENT)
        self.seen[concept] += (change := is_answered - int(self.answered[cell]))
        self.concepts_seen[photo] += change
        self.labels[cell], self.answered[cell] = state, is_answered

    def is_answered(self, task: Task) -> bool:
        if isinstance(task, BrowseTask):
            return bool(self.answered[task.concept, list(task.images)].all())
        return bool(self.answered[:, task.image].all())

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
        for concept, answered in enumerate(self.answered & ~self.implied):
            if photos := np.flatnonzero(answered & ~tagged).tolist():
                yield self.answer_to(BrowseTask(concept, tuple(photos)))
