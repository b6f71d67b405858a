"""The label store: an append-only record of who judged what, and when. See store.sql."""

import hashlib
import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple, Self

from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.errors import ConflictError
from search_or_label.labels.records import (
    CORRECTION,
    AuditRecord,
    Effort,
    Judgement,
    MachineVotes,
    Photo,
    Question,
    StandingAnswer,
    TimedTask,
    Votes,
)
from search_or_label.labels.store_file import WITH_AUDITS, WITH_MACHINES, StoreFile
from search_or_label.settings.concepts import name_key
from search_or_label.settings.study import Promise

SAVED_SINCE = "This page has been saved since, in another tab or browser. That answer stands."

_ROWS_PER_READ = 5000
"""A reader holds up whoever writes, so it lets go this often."""

_TASK_COLUMNS = "task, annotator, purpose, method, mode, content"
_AUDIT_COLUMNS = "precision, confidence, each_concept, attempt, fingerprint, tags"
_QUESTIONS = f"SELECT {_TASK_COLUMNS} FROM tasks"
_GIVEN = """WITH given AS (
    SELECT json_extract(value, '$[0][0]') AS image, json_extract(value, '$[0][1]') AS pixels,
           json_extract(value, '$[1]') AS name, json_extract(value, '$[2]') AS state,
           json_extract(value, '$[3]') AS probability
    FROM json_each(?1))"""


class _Row(NamedTuple):
    answer: int
    photo: int
    image: str
    pixels: str
    state: int
    annotator: str
    purpose: str
    concept: int
    mode: str


class LabelStore:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, path: Path) -> None:
        self._file = StoreFile(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def ask(self, question: Question) -> None:
        """Note a task before it is shown, so that its answer is understood after a restart."""
        content = vars(question).copy()
        columns = [content.pop(name) for name in ("id", "annotator", "purpose", "method", "mode")]
        with self._file.transaction():
            self._add_task(*columns, json.dumps(content))

    def answer(
        self, task: str, judgements: Sequence[Judgement], effort: Effort, version: int | None = None
    ) -> bool:
        """Record a task's answer in place of any earlier one. Return False for a mere repeat.

        `version` names the only answer that it may replace, with 0 for none.
        """
        given = json.dumps(sorted(judgement[:3] for judgement in judgements))
        digest = hashlib.blake2b(given.encode(), digest_size=16).hexdigest()
        with self._file.transaction():
            last, last_digest = self._last_answer(task)
            if last_digest == digest:
                return False
            if last_digest and version not in (None, last):
                raise ConflictError(SAVED_SINCE)
            self._add_judgements(self._add_answer(task, digest, effort), given)
        return True

    def has_answers(self, task: str) -> bool:
        """One that was taken back counts."""
        return self._last_answer(task)[0] > 0

    def withdraw(self, task: str) -> bool:
        """Take a task's answer back. Return False if none stood."""
        with self._file.transaction():
            if stood := self._last_answer(task)[1] is not None:
                self._add_answer(task, None, Effort())
        return stood

    def add(self, answers: Mapping[str, Sequence[Judgement]], *, machine: bool = False) -> None:
        """Record labels that were made elsewhere, by annotator, all or none."""
        with self._file.transaction():
            for annotator, judgements in answers.items():
                task, purpose = uuid.uuid4().hex, "machine" if machine else "import"
                self._add_task(task, annotator, purpose, "import", "import", "{}")
                answer, given = self._add_answer(task, task, Effort()), json.dumps(judgements)
                self._add_judgements(answer, given)
                if any(judgement.probability is not None for judgement in judgements):
                    self._add_probabilities(answer, given)

    def question(self, task: str) -> Question | None:
        rows = self._file.run(f"{_QUESTIONS} WHERE task = ? AND mode != 'import'", task)
        return _question(*rows[0]) if rows else None

    def unanswered(self, within_seconds: float) -> list[Question]:
        """Return the recent tasks that have no standing answer, oldest first."""
        rows = self._file.run(
            f"""{_QUESTIONS} WHERE at >= strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?) AND (
                SELECT digest FROM answers WHERE task = tasks.task ORDER BY answer DESC LIMIT 1
            ) IS NULL ORDER BY rowid""",
            f"-{within_seconds:f} seconds",
        )
        return [_question(*row) for row in rows]

    def standing_answer(self, task: str) -> StandingAnswer | None:
        answer, digest = self._last_answer(task)
        if digest is None:
            return None
        marked = self._file.run(
            """SELECT image, name, state FROM concepts CROSS JOIN judgements USING (concept)
            JOIN photos USING (photo) WHERE answer = ? AND state != 0""",
            answer,
        )
        return StandingAnswer(answer, marked)

    def answered_before(self, annotator: str, task: str | None) -> Question | None:
        """The task that a person first answered last, or last before they did that one."""
        rows = self._file.run(
            """WITH own AS (
                SELECT task, min(answer) AS first FROM tasks JOIN answers USING (task)
                WHERE annotator = ?1 AND mode != 'import' AND method != ?3 GROUP BY task)
            SELECT task FROM own
            WHERE first < coalesce((SELECT first FROM own WHERE task = ?2), 1e18)
            ORDER BY first DESC LIMIT 1""",
            *(annotator, task, CORRECTION),
        )
        return self.question(rows[0][0]) if rows else None

    def annotators(self) -> list[str]:
        """Everyone who has been asked, the earliest first."""
        rows = self._file.run("SELECT annotator FROM tasks GROUP BY annotator ORDER BY min(rowid)")
        return [name for (name,) in rows]

    def keywords(self) -> list[str]:
        """The names that stand on some photo."""
        rows = self._file.run(
            """SELECT name FROM concepts WHERE EXISTS (SELECT 1 FROM standing_judgements AS own
            WHERE own.concept = concepts.concept AND state != 0) ORDER BY concept"""
        )
        return [name for (name,) in rows]

    def concept_names(self) -> list[str]:
        """Every name under which something was stored."""
        return [name for (name,) in self._file.run("SELECT name FROM concepts ORDER BY concept")]

    def votes(self, keys: Collection[str], rivals: Collection[str] = ()) -> Votes:
        """Return people's standing judgements under a concept's names, given in matching form.

        `rivals` name the other concepts of its `one_of` sets. Where imports choose between these,
        by listing positives only, a choice of a rival has said that this concept is absent.
        """
        rows, others = self._of_people(keys), self._of_people(rivals)
        imported = [row for row in (*rows, *others) if row.purpose == "import"] if rivals else []
        with_negatives = {row.answer for row in imported if row.state == ABSENT}
        choices = [r for r in imported if r.state == PRESENT and r.answer not in with_negatives]
        if len({row.concept for row in choices}) > 1:
            said = {(row.answer, row.photo) for row in rows}
            denials = {(row.answer, row.photo): row._replace(state=ABSENT) for row in choices}
            rows = sorted(rows + [row for cell, row in denials.items() if cell not in said])
        return Votes(*map(list, list(zip(*rows, strict=True))[2:-2]))

    def machine_votes(self, keys: Collection[str]) -> MachineVotes:
        """The same for machines. Yes is a probability of 1, no of 0, and unsure of a half."""
        if self._file.format_version < WITH_MACHINES:
            return MachineVotes()
        rows = self._file.run(
            """SELECT image, pixels, coalesce(probability, iif(state < 0, 0.5, state)), annotator
            FROM standing_judgements LEFT JOIN probabilities USING (concept, answer, photo)
            WHERE concept IN (SELECT value FROM json_each(?)) AND purpose = 'machine'
            ORDER BY answer, photo""",
            json.dumps(self._concepts(keys)),
        )
        return MachineVotes(*map(list, zip(*rows, strict=True)))

    def next_attempt(self) -> int:
        """The `attempt` of an audit that would begin now."""
        if self._file.format_version < WITH_AUDITS:
            return 1
        return self._file.run(
            """SELECT coalesce(max(attempt), 0) + 1 FROM audits WHERE after_answer < (
                SELECT max(answer) FROM answers JOIN tasks USING (task) WHERE purpose = 'audit')"""
        )[0][0]

    def add_audit(self, audit: AuditRecord) -> None:
        with self._file.transaction():
            self._file.upgrade(WITH_AUDITS)
            self._file.run(
                f"""INSERT INTO audits ({_AUDIT_COLUMNS}, after_answer)
                SELECT ?, ?, ?, ?, ?, ?, coalesce(max(answer), 0) FROM answers""",
                *(*audit.promise, audit.attempt, audit.fingerprint, audit.tags),
            )

    def audits(self) -> list[AuditRecord]:
        """Return the last audit, after the earlier attempts at the same photos and scores."""
        if self._file.format_version < WITH_AUDITS:
            return []
        rows = self._file.run(
            f"""SELECT {_AUDIT_COLUMNS}, at FROM audits
            WHERE audit IN (SELECT max(audit) FROM audits GROUP BY attempt)
            AND fingerprint = (SELECT fingerprint FROM audits ORDER BY audit DESC LIMIT 1)
            ORDER BY audit"""
        )
        return [AuditRecord(Promise(p, c, bool(each)), *more) for p, c, each, *more in rows]

    def timed_tasks(self) -> dict[str, TimedTask]:
        """Return the tasks answered on the page, in order, by id. Time that was undone counts."""
        # With max() among the aggregates, SQLite takes the bare columns from that row.
        rows = self._file.run(
            """SELECT max(answer), task,
                annotator, purpose, method, mode, total(seconds), hits, misses, count()
            FROM answers JOIN tasks USING (task)
            WHERE mode != 'import' AND purpose != 'machine' AND digest IS NOT NULL
            GROUP BY task ORDER BY max(answer)"""
        )
        return {task: TimedTask(*columns) for _, task, *columns in rows}

    def finds(self) -> list[tuple[str, str, int]]:
        """Return (task, concept, positives) wherever a task's standing answer has positives."""
        return [
            row
            for (concept,) in self._file.run("SELECT concept FROM concepts")
            for row in self._file.run(
                "SELECT task, name, count() FROM standing_judgements "
                "WHERE concept = ? AND state = 1 GROUP BY answer",
                concept,
            )
        ]

    def _concepts(self, keys: Collection[str]) -> list[int]:
        rows = self._file.run("SELECT concept, name FROM concepts")
        return [concept for concept, name in rows if name_key(name) in keys]

    def _of_people(self, keys: Collection[str]) -> list[_Row]:
        """An import that is repeated with `--machine` takes back what it had said as a person."""
        concepts = self._concepts(keys)
        rows = list(merge(*map(self._standing, concepts)))
        if any(row.mode == "tag" for row in rows):
            said = {row.answer for row in rows}
            untyped = {row.answer: row for own in concepts for row in self._untyped(own)}
            rows = sorted(rows + [row for answer, row in untyped.items() if answer not in said])
        retold = {(r.photo, r.annotator): r.answer for r in rows if r.purpose == "machine"}
        return [
            row
            for row in rows
            if row.purpose not in ("import", "machine")
            or retold.get((row.photo, row.annotator), 0) < row.answer
        ]

    def _untyped(self, concept: int) -> list[_Row]:
        """Whoever types a keyword of their own has denied it where they tag without it."""
        rows = self._file.run(
            """WITH typists AS (
                SELECT annotator FROM standing_judgements AS own JOIN tasks USING (task, annotator)
                WHERE concept = ?1 AND own.state = 1 AND mode = 'tag' AND NOT EXISTS (
                    SELECT 1 FROM json_each(content, '$.concepts') WHERE value = own.name))
            SELECT max(answer), photo, image, pixels, 0, annotator, purpose, ?1, mode, digest
            FROM tasks JOIN answers USING (task) JOIN photos
                ON image = json_extract(content, '$.photos[0][0]')
                AND pixels = json_extract(content, '$.photos[0][1]')
            WHERE mode = 'tag' AND annotator IN typists GROUP BY task""",
            concept,
        )
        return [_Row(*row) for *row, digest in rows if digest]

    def _standing(self, concept: int) -> list[_Row]:
        rows: list[_Row] = []
        while more := self._file.run(
            """SELECT answer, photo, image, pixels, state, annotator, purpose, concept,
                (SELECT mode FROM tasks WHERE task = standing_judgements.task)
            FROM standing_judgements WHERE concept = ? AND (answer, photo) > (?, ?)
            ORDER BY answer, photo LIMIT ?""",
            concept,
            *(rows[-1][:2] if rows else (0, 0)),
            _ROWS_PER_READ,
        ):
            rows += map(_Row._make, more)
        return rows

    def _last_answer(self, task: str) -> tuple[int, str | None]:
        """Its number and its digest."""
        rows = self._file.run(
            "SELECT answer, digest FROM answers WHERE task = ? ORDER BY answer DESC LIMIT 1", task
        )
        return rows[0] if rows else (0, None)

    def _add_task(self, task: str, annotator: str, purpose: str, *more: str) -> None:
        if purpose == "machine":
            self._file.upgrade(WITH_MACHINES)
        columns = task, annotator, purpose, *more
        self._file.run(f"INSERT INTO tasks ({_TASK_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", *columns)

    def _add_answer(self, task: str, digest: str | None, effort: Effort) -> int:
        self._file.run(
            "INSERT INTO answers (task, digest, seconds, hits, misses) VALUES (?, ?, ?, ?, ?)",
            *(task, digest, *effort),
        )
        return self._file.run("SELECT last_insert_rowid()")[0][0]

    def _add_judgements(self, answer: int, given: str) -> None:
        """One statement a table: row by row, a busy policy thread would cut in at every row."""
        self._file.run(
            f"{_GIVEN} INSERT OR IGNORE INTO photos SELECT NULL, image, pixels FROM given",
            given,
        )
        self._file.run(
            f"{_GIVEN} INSERT OR IGNORE INTO concepts (name) SELECT name FROM given", given
        )
        self._file.run(
            f"""{_GIVEN} INSERT INTO judgements SELECT DISTINCT concept, ?2, photo, state
            FROM given CROSS JOIN photos USING (image, pixels) CROSS JOIN concepts USING (name)""",
            given,
            answer,
        )

    def _add_probabilities(self, answer: int, given: str) -> None:
        self._file.upgrade(WITH_MACHINES)
        self._file.run(
            f"""{_GIVEN} INSERT INTO probabilities SELECT concept, ?2, photo, probability
            FROM given CROSS JOIN photos USING (image, pixels) CROSS JOIN concepts USING (name)
            WHERE probability IS NOT NULL""",
            given,
            answer,
        )


def _question(*row: Any) -> Question:
    content = json.loads(row[-1])
    content["photos"] = [Photo(*photo) for photo in content["photos"]]
    return Question(*row[:-1], **content)
