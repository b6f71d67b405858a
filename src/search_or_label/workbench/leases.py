"""Who holds which task, and since when nothing has been heard from them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from search_or_label.labels.records import Question
from search_or_label.workbench.questions import Assignment


@dataclass(frozen=True)
class Lease:
    """A task in somebody's hands. `notes` says, by photo id, why a review shows it."""

    question: Question
    assignment: Assignment
    notes: dict[str, str] = field(default_factory=dict)


class Leases:
    """Not thread-safe."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.seconds = seconds
        self._clock = clock
        self._held: dict[str, list[Lease]] = {}
        self._heard_at: dict[str, float] = {}

    def __iter__(self) -> Iterator[Lease]:
        return (lease for held in self._held.values() for lease in held)

    @property
    def people(self) -> list[str]:
        return list(self._held)

    def of(self, annotator: str) -> list[Lease]:
        """Return a person's tasks, in the order to do them, and count that as a sign of life."""
        self._heard_at[annotator] = self._clock()
        return self._held.setdefault(annotator, [])

    def end(self, question: Question) -> bool:
        """Return whether the task was still held."""
        held = self.of(question.annotator)
        before = len(held)
        held[:] = [lease for lease in held if lease.question.id != question.id]
        return len(held) < before

    def expire(self) -> list[Lease]:
        """Forget the people who have gone silent, and return their tasks."""
        limit = self._clock() - self.seconds
        gone = [annotator for annotator, at in self._heard_at.items() if at < limit]
        for annotator in gone:
            del self._heard_at[annotator]
        return [lease for annotator in gone for lease in self._held.pop(annotator)]
