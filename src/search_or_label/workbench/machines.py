"""Pages for machines, which answer beside people and take none of their tasks or their budget."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Bools
from search_or_label.effort.policy import BrowseTask, Task
from search_or_label.study.store import LabelStore
from search_or_label.study.votes import machine_evidence
from search_or_label.workbench.collection import Collection


class MachinePages:
    """Each machine goes through every concept and photo, the likeliest photos first."""

    def __init__(self, collection: Collection, store: LabelStore, page_size: int) -> None:
        self._collection, self._store, self._page_size = collection, store, page_size
        self._answered: dict[str, Bools] = {}

    def next_page(self, machine: str) -> BrowseTask | None:
        """It stays the same until it is answered."""
        answered = self._answered_by(machine)
        concept = int(answered.sum(axis=1).argmin())
        photos = np.flatnonzero(~answered[concept])
        if (best := self._collection.scores[concept].get("best")) is not None:
            photos = photos[np.argsort(-best[photos], kind="stable")]
        return (
            BrowseTask(concept, tuple(photos[: self._page_size].tolist())) if len(photos) else None
        )

    def mark(self, machine: str, tasks: Sequence[Task], *, answered: bool) -> None:
        for task in tasks:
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
