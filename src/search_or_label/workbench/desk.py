"""What people have in hand: marks that are not saved yet, and the wish to go on or to stop.

It outlasts the server. Nothing in it is a label, so it is no part of the label store.
"""

import threading
from pathlib import Path

from pydantic import BaseModel, ValidationError

from search_or_label.errors import StudyError
from search_or_label.files import write_text
from search_or_label.library.boxes import Box

NO_AUDIT = 0

_FORMAT_VERSION = 1


class MarkLists(BaseModel):
    """Photos' ids, or in tagging keywords. All else is absent."""

    present: list[str]
    unsure: list[str] = []


class Draft(MarkLists):
    annotator: str
    seconds: float
    version: int
    """Of the task's answer that stood when the marks were begun, or 0."""
    shown: MarkLists | None = None
    """What the page showed before it was touched."""
    boxes: dict[str, Box] = {}
    """For the marks that are about a part of their photo, which part."""


class _Contents(BaseModel):
    format_version: int = _FORMAT_VERSION
    drafts: dict[str, Draft] = {}
    carries_on_past: float | None = None
    """The `budget_hours` at which somebody chose to keep going."""
    audit: int | None = None
    """The number of the audit in hand, or `NO_AUDIT`. Until anybody says, it is the latest."""


class Desk:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._contents = _Contents.model_validate_json(
                path.read_bytes() if path.exists() else "{}"
            )
        except ValidationError:
            raise StudyError(
                f"{path} cannot be read. It holds only marks that were not saved yet, so delete it."
            ) from None

    def draft(self, task: str) -> Draft | None:
        return self._contents.drafts.get(task)

    def tasks_of(self, annotator: str) -> list[str]:
        with self._lock:
            return [
                task
                for task, draft in self._contents.drafts.items()
                if draft.annotator == annotator
            ]

    def keep(self, task: str, draft: Draft) -> None:
        with self._lock:
            self._contents.drafts[task] = draft
            self._write()

    def discard(self, task: str) -> None:
        with self._lock:
            if self._contents.drafts.pop(task, None):
                self._write()

    def carries_on(self, budget_hours: float) -> bool:
        """Whoever sets another budget means that one to hold."""
        return self._contents.carries_on_past == budget_hours

    def carry_on(self, budget_hours: float) -> None:
        with self._lock:
            self._contents.carries_on_past = budget_hours
            self._write()

    @property
    def audit(self) -> int | None:
        return self._contents.audit

    def turn_to(self, audit: int) -> None:
        with self._lock:
            self._contents.audit = audit
            self._write()

    def _write(self) -> None:
        write_text(self._path, self._contents.model_dump_json())
