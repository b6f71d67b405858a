"""The label store's log of what people have done, and of what they have undone. See store_5.sql."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from search_or_label.errors import UnknownError
from search_or_label.labels.store_file import WITH_ACTIONS, WITH_BOXES, StoreFile

Kind = Literal[
    "page", "review", "correction", "batch", "import", "add", "edit", "remove", "vocabulary"
]

_ACTIONS = """SELECT action, annotator, kind, details, at,
    (SELECT annotator FROM undone_actions WHERE action = actions.action) FROM actions"""
_IS_UNDONE = "action IN (SELECT action FROM undone_actions)"


class Sender(NamedTuple):
    """Who asks for a change."""

    annotator: str = ""
    key: str | None = None
    """Of the request. One that is sent again has the same, and it becomes the action's id."""


class Action(NamedTuple):
    id: str
    annotator: str
    kind: Kind
    details: dict[str, Any]
    at: str
    undone_by: str | None
    """None while it stands."""


class Said(NamedTuple):
    """The judgements of one state that an action has made about one concept, in one task."""

    task: str
    purpose: str
    mode: str
    amends: bool
    concept: str
    state: int
    photos: int
    image: str
    """One of those photos."""
    is_boxed: bool
    """Whether any of them is about a part of its photo."""


class ActionLog:
    """Safe to share between threads. A store of an earlier format has no actions yet."""

    def __init__(self, file: StoreFile) -> None:
        self._file = file
        # What an action says never changes, and counting a large import's answers takes long.
        self.said_in = lru_cache(1000)(self._said_in)

    def begin(self) -> None:
        """Make an action of each answer that a store of an earlier format has."""
        if self._file.format_version < WITH_ACTIONS:
            with self._file.transaction():
                self._file.upgrade(WITH_ACTIONS)

    @contextmanager
    def recording(
        self, kind: Kind, sender: Sender, details: Mapping[str, object] | None = None
    ) -> Iterator[str]:
        """Yield a new action's id. It is stored with all that the block writes, or nothing is."""
        action = sender.key or uuid.uuid4().hex
        with self._file.transaction():
            self._file.upgrade(WITH_ACTIONS)
            self._file.run(
                "INSERT INTO actions (action, annotator, kind, details) VALUES (?, ?, ?, ?)",
                *(action, sender.annotator, kind, json.dumps(details or {})),
            )
            yield action

    def record(self, kind: Kind, sender: Sender, details: Mapping[str, object]) -> str:
        """Store an action that has no answers, and return its id."""
        with self.recording(kind, sender, details) as action:
            return action

    def reverse(self, action: str, sender: Sender, *, undo: bool) -> None:
        with self._file.transaction():
            self._file.run(
                """INSERT INTO reversals (reversal, action, annotator, undoes, after_action)
                SELECT ?, ?, ?, ?, max(number) FROM actions""",
                *(sender.key or uuid.uuid4().hex, action, sender.annotator, undo),
            )

    def done_for(self, key: str | None) -> str | None:
        """The action that the request of this key has done, undone or redone, if it came before."""
        rows = key and self._read(
            """SELECT action FROM actions WHERE action = ?1
            UNION SELECT action FROM reversals WHERE reversal = ?1""",
            key,
        )
        return rows[0][0] if rows else None

    def __getitem__(self, action: str) -> Action:
        if not (found := self._actions("WHERE action = ?", action)):
            raise UnknownError("There is no such action.")
        return found[0]

    def __len__(self) -> int:
        return next((count for (count,) in self._read("SELECT count() FROM actions")), 0)

    def latest(self, annotator: str | None, limit: int, offset: int = 0) -> list[Action]:
        """Of one person, or of everybody."""
        whose = "" if annotator is None else "WHERE annotator = ?1"
        return self._actions(
            f"{whose} ORDER BY number DESC LIMIT ?2 OFFSET ?3", annotator, limit, offset
        )

    def to_undo(self, annotator: str, limit: int) -> list[Action]:
        """A person's actions that stand, the latest first."""
        return self._actions(
            f"WHERE annotator = ? AND NOT {_IS_UNDONE} ORDER BY number DESC LIMIT ?",
            *(annotator, limit),
        )

    def to_redo(self, annotator: str, limit: int) -> list[Action]:
        """What a person has undone since they last did something new, the last undone first."""
        rows = self._read(
            """SELECT action FROM undone_actions WHERE annotator = ?1
            AND after_action >= (SELECT coalesce(max(number), 0) FROM actions WHERE annotator = ?1)
            ORDER BY number DESC LIMIT ?2""",
            *(annotator, limit),
        )
        return [self[action] for (action,) in rows]

    def of_task(self, task: str) -> list[Action]:
        """Those that answer it and are not undone, the latest first."""
        return self._actions(
            f"""WHERE NOT {_IS_UNDONE} AND action IN (
                SELECT action FROM answers JOIN action_answers USING (answer) WHERE task = ?)
            ORDER BY number DESC""",
            task,
        )

    def task_of(self, action: Action) -> str | None:
        """The one that a saved page answers."""
        rows = action.kind in {"page", "review"} and self._read(
            """SELECT task FROM action_answers JOIN answers USING (answer)
            WHERE action = ? ORDER BY answer LIMIT 1""",
            action.id,
        )
        return rows[0][0] if rows else None

    def is_replaced(self, action: Action) -> bool:
        """Whether its task has been answered afresh since."""
        rows = self._read(
            """SELECT 1 FROM action_answers CROSS JOIN answers AS own USING (answer)
            WHERE action = ? AND EXISTS (SELECT 1 FROM live_answers
                WHERE task = own.task AND answer > own.answer AND NOT amends)""",
            action.id,
        )
        return bool(rows)

    def labelled_since(self, action: Action) -> list[tuple[str, str]]:
        """Who has answered for which concept's name after an action, and not undone it."""
        return self._read(
            f"""SELECT DISTINCT annotator, name
            FROM actions JOIN action_answers USING (action) CROSS JOIN concepts
            WHERE number > (SELECT number FROM actions WHERE action = ?) AND NOT {_IS_UNDONE}
            AND EXISTS (SELECT 1 FROM judgements
                WHERE concept = concepts.concept AND answer = action_answers.answer)""",
            action.id,
        )

    def _said_in(self, action: str) -> list[Said]:
        x, boxes = self._file.beside_judgements("boxes", ["x"], WITH_BOXES)
        rows = self._read(
            f"""SELECT task, purpose, mode, amends, name, state, count(), min(image), count({x}) > 0
            FROM action_answers CROSS JOIN answers USING (answer) CROSS JOIN tasks USING (task)
            CROSS JOIN concepts CROSS JOIN judgements USING (concept, answer)
            CROSS JOIN photos USING (photo) {boxes}
            WHERE action = ? GROUP BY answer, concept, state ORDER BY answer, name""",
            action,
        )
        return list(map(Said._make, rows))

    def _actions(self, condition: str, *values: object) -> list[Action]:
        return [
            Action(action, annotator, kind, json.loads(details), at, undone_by)
            for action, annotator, kind, details, at, undone_by in self._read(
                f"{_ACTIONS} {condition}", *values
            )
        ]

    def _read(self, statement: str, *values: object) -> list[Any]:
        has_log = self._file.format_version >= WITH_ACTIONS
        return self._file.run(statement, *values) if has_log else []
