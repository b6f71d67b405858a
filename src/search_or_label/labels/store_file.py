"""The SQLite file behind the label store: making it, checking its format, and transactions.

It keeps SQLite's rollback journal. With a write-ahead log, acknowledged answers could lie in a
second file that a backup misses, and the study could not be on a network drive.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from search_or_label.errors import RUN_FIRST, StudyError
from search_or_label.locking import has_record_locks

FORMAT_VERSION = 8
WITH_MACHINES, WITH_AUDITS, WITH_LASTING_AUDITS, WITH_ACTIONS, WITH_BOXES = 2, 3, 4, 5, 6
WITH_BATCHES, WITH_DRAWS = 7, 8

_APPLICATION_ID = int.from_bytes(b"SoLb")
_PATIENCE_SECONDS = 60
_TABLES = ("photos", "concepts", "tasks", "answers", "judgements")
_ADDED_TABLES = {
    WITH_MACHINES: ["probabilities"],
    WITH_AUDITS: ["audits"],
    WITH_LASTING_AUDITS: ["audit_subjects", "audit_questions"],
    WITH_ACTIONS: ["actions", "action_answers", "reversals", "definitions"],
    WITH_BOXES: ["boxes"],
    WITH_BATCHES: [],
    WITH_DRAWS: ["draws", "libraries", "count_stages"],
}


class StoreError(StudyError):
    """The store cannot be read or written."""


class StoreFile:
    """One connection, which threads take turns with."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.RLock()
        with self._in_turn():
            # Where the file system has no locks, SQLite can take turns by a folder beside the file.
            options = "" if has_record_locks(path.parent) else "?vfs=unix-dotfile"
            self._connection = sqlite3.connect(
                path.absolute().as_uri() + options,
                _PATIENCE_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        try:
            self.run("PRAGMA synchronous = EXTRA")
            self._check_format()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        """Run one statement to its end, so that it leaves no lock on the file."""
        with self._in_turn():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """When the block ends, all that it wrote is on the disk, or none of it."""
        with self._in_turn(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @property
    def format_version(self) -> int:
        return self.run("PRAGMA user_version")[0][0]

    def beside_judgements(self, table: str, columns: Sequence[str], since: int) -> tuple[str, str]:
        """Return what to select and to join for a table that adds to them from a format on."""
        if self.format_version < since:
            return ", ".join(["NULL"] * len(columns)), ""
        return ", ".join(columns), f"LEFT JOIN {table} USING (concept, answer, photo)"

    def upgrade(self, version: int) -> None:
        """Go to a later format, within a transaction.

        This waits until the store must hold what that format adds. Until then an earlier release
        can read it, and from then on it would misread it: an undone answer as standing, say.
        """
        if self.format_version == WITH_AUDITS and version > WITH_LASTING_AUDITS:
            raise StoreError(
                f"{self._path}: its audits need a run's results to be kept. {RUN_FIRST}"
            )
        for step in range(self.format_version + 1, version + 1):
            self._run_schema(f"store_{step}.sql", _ADDED_TABLES[step], step)

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.DatabaseError as error:
            message = f"{self._path}: the label store cannot be used ({error})."
            if (stale := Path(f"{self._path}.lock")).is_dir():
                message += f" If no other command is at work on it, remove the folder {stale}."
            raise StoreError(message) from error

    def _check_format(self) -> None:
        if not self.run("SELECT 1 FROM sqlite_master"):
            self._create()
        if self.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise StoreError(f"{self._path} is not a label store. Move it out of the way.")
        if self.format_version > FORMAT_VERSION:
            raise StoreError(
                f"{self._path} was written by a newer search-or-label. Upgrade to read it."
            )

    def _create(self) -> None:
        with self.transaction():
            # Another process may have been quicker.
            if not self.run("SELECT 1 FROM sqlite_master"):
                self._run_schema("store.sql", _TABLES, 1)
                self.run(f"PRAGMA application_id = {_APPLICATION_ID}")

    def _run_schema(self, name: str, tables: Sequence[str], version: int) -> None:
        schema = files(__package__).joinpath(name).read_text(encoding="utf-8")
        guards = [
            f"CREATE TRIGGER no_{change.lower()}_of_{table} BEFORE {change} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'the label store is append-only'); END"
            for table in tables
            for change in ("UPDATE", "DELETE")
        ]
        for statement in (*schema.split(";\n"), *guards, f"PRAGMA user_version = {version}"):
            self.run(statement)
