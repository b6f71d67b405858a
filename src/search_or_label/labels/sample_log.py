"""The label store's random samples: audits, the stages of counts, and each draw's chance."""

import hashlib
import json
from collections.abc import Mapping

from search_or_label.labels.records import AuditRecord, StageRecord
from search_or_label.labels.store_file import (
    WITH_AUDITS,
    WITH_DRAWS,
    WITH_LASTING_AUDITS,
    StoreFile,
)
from search_or_label.settings.study import Promise

_AUDIT_COLUMNS = "precision, confidence, each_concept, {recall}, attempt, fingerprint, tags"
_ADD_AUDIT_QUESTION = "INSERT INTO audit_questions VALUES (?, ?, ?, ?)"
_ADD_AUDIT_SUBJECTS = "INSERT INTO audit_subjects VALUES (?, ?)"


class SampleLog:
    def __init__(self, file: StoreFile) -> None:
        self._file = file

    def add_draws(
        self, task: str, chances: Mapping[str, float], audited: tuple[int, Mapping[str, int]] | None
    ) -> None:
        """Within the transaction that adds the task."""
        if chances:
            self._file.upgrade(WITH_DRAWS)
        for image, chance in chances.items():
            self._file.run("INSERT INTO draws VALUES (?, ?, ?)", task, image, chance)
        audit, tags = audited or (None, {})
        for image, tag in tags.items():
            self._file.run(_ADD_AUDIT_QUESTION, audit, task, image, tag)

    def next_attempt(self) -> int:
        """The `attempt` of an audit that would begin now."""
        if self._file.format_version < WITH_AUDITS:
            return 1
        return self._file.run(
            """SELECT coalesce(max(attempt), 0) + 1 FROM audits WHERE after_answer < (
                SELECT max(answer) FROM answers JOIN tasks USING (task) WHERE purpose = 'audit')"""
        )[0][0]

    def add_audit(self, audit: AuditRecord) -> int:
        """Return its number."""
        promise = audit.promise._replace(precision=audit.promise.precision or 0)
        with self._file.transaction():
            self._file.upgrade(WITH_DRAWS)
            self._file.run(
                f"""INSERT INTO audits ({_AUDIT_COLUMNS.format(recall="recall")}, after_answer)
                SELECT ?, ?, ?, ?, ?, ?, ?, coalesce(max(answer), 0) FROM answers""",
                *(*promise, audit.attempt, audit.fingerprint, audit.tags),
            )
            ((number,),) = self._file.run("SELECT last_insert_rowid()")
            self._file.run(_ADD_AUDIT_SUBJECTS, number, audit.subjects)
        return number

    def name_audit(self, audit: AuditRecord) -> None:
        """Within a transaction, add what an audit of format 3 lacks."""
        self._file.run(_ADD_AUDIT_SUBJECTS, audit.number, audit.subjects)
        for question in audit.questions:
            self._file.run(_ADD_AUDIT_QUESTION, audit.number, *question)

    def audits(self, *, unnamed: bool = False) -> list[AuditRecord]:
        """An audit that got no answer is replaced by the next, which has the same `attempt`."""
        if (version := self._file.format_version) < WITH_LASTING_AUDITS:
            return []
        columns = _AUDIT_COLUMNS.format(recall="recall" if version >= WITH_DRAWS else "NULL")
        rows = self._file.run(
            f"""SELECT {columns}, subjects, audit, at, after_answer, (
                SELECT json_group_array(json_array(task, image, tag)) FROM audit_questions
                WHERE audit = audits.audit)
            FROM audits LEFT JOIN audit_subjects USING (audit) WHERE (subjects IS NULL) = ?
            AND audit IN (SELECT max(audit) FROM audits GROUP BY attempt) ORDER BY audit""",
            unnamed,
        )
        audits = []
        for precision, confidence, each_concept, recall, *further, asked in rows:
            promise = Promise(precision or None, confidence, bool(each_concept), recall)
            questions = tuple(map(tuple, json.loads(asked)))
            audits.append(AuditRecord(promise, *further)._replace(questions=questions))
        return audits

    def add_stage(self, stage: StageRecord) -> None:
        library = hashlib.sha256(stage.pictures).hexdigest()
        with self._file.transaction():
            self._file.upgrade(WITH_DRAWS)
            self._file.run("INSERT OR IGNORE INTO libraries VALUES (?, ?)", library, stage.pictures)
            self._file.run(
                "INSERT INTO count_stages (concepts, library, sample) VALUES (?, ?, ?)",
                *(json.dumps(stage.concepts), library, stage.sample),
            )

    def last_stage(self) -> int:
        if self._file.format_version < WITH_DRAWS:
            return 0
        return self._file.run("SELECT coalesce(max(stage), 0) FROM count_stages")[0][0]

    def stages(self) -> list[StageRecord]:
        if not self.last_stage():
            return []
        rows = self._file.run(
            "SELECT concepts, library, sample, stage, at FROM count_stages ORDER BY stage"
        )
        pictures = dict(self._file.run("SELECT library, pictures FROM libraries"))
        return [
            StageRecord(json.loads(concepts), pictures[library], *further)
            for concepts, library, *further in rows
        ]
