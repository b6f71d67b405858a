"""The label store: an append-only record of who judged what, and when. See store.sql."""

import json
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from search_or_label.labels.actions import ActionLog, Kind, Sender
from search_or_label.labels.identities import Identities
from search_or_label.labels.records import (
    BATCH,
    CHECK,
    CORRECTION,
    AuditRecord,
    Effort,
    Judgement,
    Purpose,
    Question,
    Record,
    StandingAnswer,
    TimedTask,
    Version,
    answer_table,
)
from search_or_label.labels.sample_log import SampleLog
from search_or_label.labels.store_file import (
    WITH_ACTIONS,
    WITH_AUDITS,
    WITH_BATCHES,
    WITH_BOXES,
    WITH_LASTING_AUDITS,
    WITH_MACHINES,
    StoreFile,
)
from search_or_label.library.boxes import Box
from search_or_label.library.library import Photo

_TASKS_PER_READ = 200
"""A reader holds up whoever writes, so it lets go this often."""

_LAST_ANSWERS = """(SELECT *, 0 AS amends FROM answers AS own WHERE digest IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM answers WHERE task = own.task AND answer > own.answer))"""
"""The answers that stand in a store which has no actions yet."""
_FIRST_FORMATS: dict[str, int] = {
    "machine": WITH_MACHINES,
    BATCH: WITH_BATCHES,
    CHECK: WITH_BATCHES,
}
"""For the purposes that a reader of an earlier format would misread."""
_TASK_COLUMNS = "task, annotator, purpose, method, mode, content"
_CONTENT = "task || coalesce(digest, '')"
"""Tells an answer from any other that a copy of the store could have under its number."""
_QUESTIONS = f"SELECT {_TASK_COLUMNS} FROM tasks"
_GIVEN = """WITH given AS (
    SELECT json_extract(value, '$[0][0]') AS image, json_extract(value, '$[0][1]') AS pixels,
           json_extract(value, '$[1]') AS name, json_extract(value, '$[2]') AS state,
           json_extract(value, '$[3]') AS probability, json_extract(value, '$[4]') AS box
    FROM json_each(?1))"""


class LabelStore:
    """Safe to share between threads, and to open in several processes at once."""

    def __init__(self, path: Path) -> None:
        self._file = StoreFile(path)
        self.actions, self.identities = ActionLog(self._file), Identities(self._file)
        self.samples = SampleLog(self._file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def ask(
        self,
        question: Question,
        chances: Mapping[str, float] | None = None,
        audited: tuple[int, Mapping[str, int]] | None = None,
    ) -> None:
        """Note a task before it is shown, so that its answer is understood after a restart.

        Args:
            chances: If it is part of a random sample, that with which each image was drawn.
            audited: If that is an audit's: its number, and each image's frozen tag.
        """
        content = vars(question).copy()
        columns = [content.pop(name) for name in ("id", "annotator", "purpose", "method", "mode")]
        with self._file.transaction():
            self._add_task(*columns, json.dumps(content))
            self.samples.add_draws(question.id, chances or {}, audited)

    def answer(
        self,
        question: Question,
        judgements: Sequence[Judgement],
        effort: Effort,
        corrections: Sequence[Judgement] = (),
        key: str | None = None,
    ) -> str:
        """Record a task's answer, or if one stands an amendment to it. Return the action."""
        kind: Kind = "review" if question.purpose == "review" else "page"
        with self.actions.recording(kind, Sender(question.annotator, key)) as action:
            amends = self.standing_answer(question.id) is not None
            self._add_answer(action, question.id, judgements, effort, amends=amends)
            self.add_unasked(action, question.annotator, {"review": corrections})
        return action

    def volunteer(self, sender: Sender, said: Mapping[Purpose, Sequence[Judgement]]) -> str:
        """Record what nobody was asked for, by its purpose. Return the action."""
        clicked = sum(len(given) for purpose, given in said.items() if purpose != "seen")
        kind: Kind = "batch" if clicked > 1 or BATCH in said else "correction"
        with self.actions.recording(kind, sender) as action:
            self.add_unasked(action, sender.annotator, said)
        return action

    def add_unasked(
        self, action: str, annotator: str, said: Mapping[Purpose, Sequence[Judgement]]
    ) -> None:
        """As `volunteer`, but as part of an action that is being recorded."""
        for purpose, judgements in said.items():
            if judgements:
                task = uuid.uuid4().hex
                concepts = list(dict.fromkeys(judgement.concept for judgement in judgements))
                # Nothing was put to anybody, and the judgements name their photos.
                content = json.dumps({"concepts": concepts, "photos": []})
                self._add_task(task, annotator, purpose, CORRECTION, "browse", content)
                self._add_answer(action, task, judgements, Effort())

    def add(
        self, answers: Mapping[str, Sequence[Judgement]], *, machine: bool = False, by: str = ""
    ) -> str:
        """Record labels that were made elsewhere, by annotator. Return the action."""
        with self.actions.recording("import", Sender(by)) as action:
            for annotator, judgements in answers.items():
                task, purpose = uuid.uuid4().hex, "machine" if machine else "import"
                self._add_task(task, annotator, purpose, "import", "import", "{}")
                self._add_answer(action, task, judgements, Effort())
        return action

    def question(self, task: str) -> Question | None:
        rows = self._file.run(
            f"{_QUESTIONS} WHERE task = ? AND mode != 'import' AND method != ?", task, CORRECTION
        )
        return _question(*rows[0]) if rows else None

    def unanswered(self, within_seconds: float) -> list[Question]:
        """Return the recent tasks that have no standing answer, oldest first."""
        rows = self._file.run(
            f"""{_QUESTIONS} WHERE at >= strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?)
            AND method != '{CORRECTION}' AND mode != 'import'
            AND NOT EXISTS (SELECT 1 FROM {self._standing} WHERE task = tasks.task)
            ORDER BY rowid""",
            f"-{within_seconds:f} seconds",
        )
        return [_question(*row) for row in rows]

    def standing_answer(self, task: str) -> StandingAnswer | None:
        answers = self._file.run(f"SELECT answer FROM {self._standing} WHERE task = ?", task)
        if not answers:
            return None
        box, boxes = self._file.beside_judgements("boxes", Box._fields, WITH_BOXES)
        rows = self._file.run(
            f"""SELECT image, pixels, name, state, {box}
            FROM concepts CROSS JOIN judgements USING (concept) CROSS JOIN photos USING (photo)
            {boxes} WHERE answer IN (SELECT value FROM json_each(?)) ORDER BY answer""",
            json.dumps([answer for (answer,) in answers]),
        )
        judgements = [
            Judgement(Photo(image, pixels), name, state, box=None if box[0] is None else Box(*box))
            for image, pixels, name, state, *box in rows
        ]
        return StandingAnswer(max(answers)[0], judgements)

    def first_answer(self, task: str) -> int | None:
        """Its number, even if it has been undone."""
        return self._file.run("SELECT min(answer) FROM answers WHERE task = ?", task)[0][0]

    def concept_names(self) -> list[str]:
        """All under which anything was ever said."""
        return [name for (name,) in self._file.run("SELECT name FROM concepts")]

    def answered_before(self, annotator: str, task: str | None) -> Question | None:
        """The task that a person first answered last, or last before they did that one."""
        rows = self._file.run(
            """WITH answered AS (
                SELECT task, min(answer) AS first FROM tasks JOIN answers USING (task)
                WHERE annotator = ?1 AND mode != 'import' AND method != ?3 GROUP BY task)
            SELECT task FROM answered
            WHERE first < coalesce((SELECT first FROM answered WHERE task = ?2), 1e18)
            ORDER BY first DESC LIMIT 1""",
            *(annotator, task, CORRECTION),
        )
        return self.question(rows[0][0]) if rows else None

    def annotators(self) -> list[str]:
        """Everyone who has been asked, the earliest first."""
        rows = self._file.run("SELECT annotator FROM tasks GROUP BY annotator ORDER BY min(rowid)")
        return [name for (name,) in rows]

    def read(self, earlier: Record | None = None) -> Record:
        """Return all that stands now. Given an `earlier` record, it reads only what is new."""
        version = self._version()
        if earlier is None or not self._continues(earlier.version):
            earlier = Record()
        if version == earlier.version:
            return earlier
        since, until = earlier.version.last_answer, version.last_answer
        answers, tasks = earlier.answers, earlier.tasks
        if changed := self._changed_tasks(earlier.version):
            kept, read = answers[~answers["task"].isin(changed)], self._answers(changed)
            answers = pd.concat([kept, read], ignore_index=True)
            # What comes back by an undo or a redo takes its old place.
            if not answers["answer"].is_monotonic_increasing:
                answers = answers.sort_values("answer", kind="stable", ignore_index=True)
            timed = self._timed_tasks(since, until)
            tasks = {task: known for task, known in tasks.items() if task not in timed} | timed
        has_same_audits = version.audit_rows == earlier.version.audit_rows
        audits = earlier.audits if has_same_audits else self.samples.audits()
        has_same_stages = version.stages == earlier.version.stages
        stages = earlier.stages if has_same_stages else self.samples.stages()
        return Record(version, answers, tasks, audits, stages)

    @property
    def has_unnamed_audits(self) -> bool:
        """Whether it is of format 3, whose audits only number their concepts and photos."""
        return self._file.format_version == WITH_AUDITS

    def name_audits(self, name: Callable[[AuditRecord, pd.DataFrame], AuditRecord | None]) -> None:
        """Take it to format 4.

        `name` gets an audit and all auditors' answers up to its end. It adds the `subjects` and
        the `questions`, or returns None if the audit is void.
        """
        with self._file.transaction():
            # Another process may have been quicker.
            if not self.has_unnamed_audits:
                return
            self._file.upgrade(WITH_LASTING_AUDITS)
            last = self._version().last_answer
            answers = self._answers(self._changed_tasks(Version())).query("purpose == 'audit'")
            audits = self.samples.audits(unnamed=True)
            ends = [*(audit.after_answer for audit in audits), last][1:]
            for audit, end in zip(audits, ends, strict=True):
                if named := name(audit, answers[answers["answer"] <= end]):
                    self.samples.name_audit(named)

    def _version(self) -> Version:
        last = self._file.run(
            f"SELECT answer, {_CONTENT} FROM answers ORDER BY answer DESC LIMIT 1"
        )
        version = Version(*last[0]) if last else Version()
        if self._file.format_version < WITH_LASTING_AUDITS:
            return version
        rows = self._file.run("SELECT count() + (SELECT count() FROM audit_questions) FROM audits")
        version = version._replace(audit_rows=rows[0][0], stages=self.samples.last_stage())
        if self._file.format_version < WITH_ACTIONS:
            return version
        last = self._file.run("SELECT reversal FROM reversals ORDER BY number DESC LIMIT 1")
        return version._replace(last_reversal=last[0][0] if last else "")

    def _continues(self, version: Version) -> bool:
        """Whether this is still the same store. A backup may have taken its place."""
        content = self._file.run(
            f"SELECT {_CONTENT} FROM answers WHERE answer = ?", version.last_answer
        )
        is_same = version.last_answer == 0 or content == [(version.last_content,)]
        return is_same and (
            not version.last_reversal or bool(self.actions.done_for(version.last_reversal))
        )

    @property
    def _standing(self) -> str:
        return "standing_answers" if self._file.format_version >= WITH_ACTIONS else _LAST_ANSWERS

    def _changed_tasks(self, since: Version) -> list[str]:
        """Those with an answer that was given, undone or redone after that version."""
        rows = self._file.run("SELECT task FROM answers WHERE answer > ?", since.last_answer)
        if self._file.format_version >= WITH_ACTIONS:
            rows += self._file.run(
                """SELECT task FROM reversals
                CROSS JOIN action_answers USING (action) CROSS JOIN answers USING (answer)
                WHERE number > coalesce((SELECT number FROM reversals WHERE reversal = ?), 0)""",
                since.last_reversal,
            )
        return list(dict.fromkeys(task for (task,) in rows))

    def _answers(self, tasks: Sequence[str]) -> pd.DataFrame:
        """The judgements of these tasks that stand."""
        probability, probabilities = self._file.beside_judgements(
            "probabilities", ["probability"], WITH_MACHINES
        )
        box, boxes = self._file.beside_judgements("boxes", Box._fields, WITH_BOXES)
        statement = f"""
            SELECT answer, task, annotator,
                iif(purpose = 'review' AND method = '{CORRECTION}', method, purpose),
                mode, name, image, pixels, state, {probability},
                iif(mode = 'tag' AND state = 1, NOT EXISTS (
                    SELECT 1 FROM json_each(content, '$.concepts') WHERE value = name), 0), {box}
            FROM concepts CROSS JOIN judgements USING (concept) CROSS JOIN answers USING (answer)
            CROSS JOIN tasks USING (task) CROSS JOIN photos USING (photo) {probabilities} {boxes}
            WHERE judgements.answer IN (SELECT value FROM json_each(?))
            ORDER BY answer, photo, concept"""
        rows, amended = [], set()
        for start in range(0, len(tasks), _TASKS_PER_READ):
            standing = self._file.run(
                f"""SELECT answer, task, amends FROM {self._standing}
                WHERE task IN (SELECT value FROM json_each(?))""",
                json.dumps(tasks[start : start + _TASKS_PER_READ]),
            )
            rows += self._file.run(statement, json.dumps([answer for answer, _, _ in standing]))
            amended |= {task for _, task, amends in standing if amends}
        return _without_amended(answer_table(rows), amended)

    def _timed_tasks(self, since: int, until: int) -> dict[str, TimedTask]:
        """The tasks that were answered in a range, with the time of all attempts at them."""
        # With max() among the aggregates, SQLite takes the bare columns from that row.
        rows = self._file.run(
            """SELECT max(answer), task,
                annotator, purpose, method, mode, total(seconds), hits, misses, count()
            FROM answers JOIN tasks USING (task)
            WHERE mode != 'import' AND purpose != 'machine' AND digest IS NOT NULL AND answer <= ?2
            AND task IN (SELECT task FROM answers WHERE answer > ?1 AND digest IS NOT NULL)
            GROUP BY task ORDER BY max(answer)""",
            *(since, until),
        )
        return {task: TimedTask(*columns) for _, task, *columns in rows}

    def _add_task(self, task: str, annotator: str, purpose: str, *further: str) -> None:
        if purpose in _FIRST_FORMATS:
            self._file.upgrade(_FIRST_FORMATS[purpose])
        self._file.run(
            f"INSERT INTO tasks ({_TASK_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)",
            *(task, annotator, purpose, *further),
        )

    def _add_answer(
        self,
        action: str,
        task: str,
        judgements: Sequence[Judgement],
        effort: Effort,
        *,
        amends: bool = False,
    ) -> None:
        self._file.run(
            "INSERT INTO answers (task, digest, seconds, hits, misses) VALUES (?, ?, ?, ?, ?)",
            *(task, uuid.uuid4().hex, *effort),
        )
        ((answer,),) = self._file.run("SELECT last_insert_rowid()")
        self._file.run("INSERT INTO action_answers VALUES (?, ?, ?)", answer, action, amends)
        self._add_judgements(answer, given := json.dumps(judgements))
        if any(judgement.probability is not None for judgement in judgements):
            self._add_probabilities(answer, given)
        if any(judgement.box for judgement in judgements):
            self._add_boxes(answer, given)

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
        self._file.run(
            f"""{_GIVEN} INSERT INTO probabilities SELECT concept, ?2, photo, probability
            FROM given CROSS JOIN photos USING (image, pixels) CROSS JOIN concepts USING (name)
            WHERE probability IS NOT NULL""",
            given,
            answer,
        )

    def _add_boxes(self, answer: int, given: str) -> None:
        self._file.upgrade(WITH_BOXES)
        sides = ", ".join(f"json_extract(box, '$[{place}]')" for place in range(len(Box._fields)))
        self._file.run(
            f"""{_GIVEN} INSERT INTO boxes SELECT concept, ?2, photo, {sides}
            FROM given CROSS JOIN photos USING (image, pixels) CROSS JOIN concepts USING (name)
            WHERE box IS NOT NULL""",
            given,
            answer,
        )


def _without_amended(answers: pd.DataFrame, amended: Collection[str]) -> pd.DataFrame:
    """Of a task's judgements of one photo and concept, the last stands."""
    if not amended:
        return answers
    rows = answers[answers["task"].isin(amended)]
    is_replaced = rows.duplicated(["task", "name", "image", "pixels"], keep="last")
    return answers.drop(index=rows.index[is_replaced])


def _question(*row: Any) -> Question:
    content = json.loads(row[-1])
    content["photos"] = [Photo(*photo) for photo in content["photos"]]
    content["crops"] = {image: Box(*box) for image, box in content.get("crops", {}).items()}
    return Question(*row[:-1], **content)
