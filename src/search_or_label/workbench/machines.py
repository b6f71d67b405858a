"""Pages for machines, which answer beside people and take none of their tasks or their budget."""

import threading

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.asking.tasks import BrowseTask
from search_or_label.labels.records import Question
from search_or_label.labels.settling import machine_evidence
from search_or_label.labels.store import LabelStore
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.leases import Lease
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.questions import Assignment, pose, tasks_of


class MachinePages:
    """Each machine goes through every concept and photo, the likeliest photos first."""

    def __init__(
        self, collection: Collection, store: LabelStore, live: LiveLabels, page_size: int
    ) -> None:
        self._collection, self._store, self._page_size = collection, store, page_size
        self._live, self._lock = live, threading.Lock()
        self._answered: dict[str, Bools] = {}
        self._current: dict[str, Lease] = {}

    def next_task(self, machine: str) -> Lease | None:
        """It stays the same until it is answered."""
        with self._lock:
            if machine not in self._current and (page := self._next_page(machine)):
                assignment = Assignment(page, "machine")
                question = pose(assignment, machine, "machine", self._collection, self._live)
                self._store.ask(question)
                self._current[machine] = Lease(question, assignment)
            return self._current.get(machine)

    def _next_page(self, machine: str) -> BrowseTask | None:
        answered = self._answered_by(machine)
        concept = int(answered.sum(axis=1).argmin())
        photos = np.flatnonzero(~answered[concept])
        if (best := self._collection.scores[concept].get("best")) is not None:
            photos = photos[np.argsort(-best[photos], kind="stable")]
        return (
            BrowseTask(concept, tuple(photos[: self._page_size].tolist())) if len(photos) else None
        )

    def mark(self, question: Question, *, answered: bool) -> None:
        with self._lock:
            self._current.pop(machine := question.annotator, None)
            for task in tasks_of(question, self._collection):
                if isinstance(task, BrowseTask):
                    self._answered_by(machine)[task.concept, list(task.images)] = answered

    def _answered_by(self, machine: str) -> Bools:
        if machine not in self._answered:
            collection = self._collection
            votes = (
                self._store.machine_votes(concept.label_keys) for concept in collection.concepts
            )
            silence = np.full(len(collection.photos), np.nan)
            said = [machine_evidence(own, collection.finder).get(machine, silence) for own in votes]
            self._answered[machine] = ~np.isnan(said)
        return self._answered[machine]
