"""`--goal audit`: ask the random sample that a promise needs, round by round."""

from collections import deque
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED
from search_or_label.asking.tasks import BrowseTask, Task
from search_or_label.errors import ConflictError
from search_or_label.labels.store import LabelStore
from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.policy import Policy
from search_or_label.project.assessment import Assessment
from search_or_label.project.audits import audit_answers, begin_audit, open_audit
from search_or_label.project.results import RUN_FIRST
from search_or_label.project.scored import Today
from search_or_label.quality.audit import Audit
from search_or_label.settings.study import Promise
from search_or_label.study.inputs import Inputs
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Ending, Goal, Spent, Standing
from search_or_label.workbench.questions import Assignment

_FEWEST_IN_A_ROUND = 12


class AuditGoal(Goal):
    """Goes on with an audit of the same promise, photos and scores, or else begins one.

    Attributes:
        warnings: What would soon make the audit void.
    """

    name = "audit"
    method = "audit"
    purposes = ("audit",)
    policy: "_Rounds"

    def __init__(self, promise: Promise, collection: Collection, store: LabelStore) -> None:
        inputs = Inputs(collection.run.layout, collection.config)
        today = Today(inputs)
        scored = today.scored
        images = scored.images[scored.seen]
        if scored.has_new_photos or images.tolist() != [photo.image for photo in collection.photos]:
            raise ConflictError(f"An audit needs a score for each of today's photos. {RUN_FIRST}")
        self.warnings = [f"{notice} That run will void this audit." for notice in today.outdated()]
        usual = {"precision": None, "confidence": None}
        assessment = Assessment(scored, collection.config.export.model_copy(update=usual))
        record = next((own for own, _ in assessment.audits if own.promise == promise), None)
        if record is None:
            record = begin_audit(
                scored, assessment.decisions, assessment.beliefs, promise, store.next_attempt()
            )
            store.add_audit(record)
        self.promise, self.policy = promise, _Rounds(open_audit(record, {}), collection, store)
        self._timings = Timings()

    def propose(self) -> Assignment | None:
        page = self.policy.next_task()
        return Assignment(page, "audit") if page else None

    def page_of(self, concept: int) -> Assignment | None:
        raise ConflictError("An audit is under way, and chooses its own photos. End it first.")

    def retime(self, timings: Timings) -> None:
        self._timings = timings

    def take_stock(self) -> bool:
        return False

    def standing(self, spent: Spent) -> Standing:
        done, left = self.policy.answers_done, self.policy.answers_left
        return Standing(done / (done + left) if left else 1.0, left * self._timings.t_p)

    def ending(self) -> Ending | None:
        return None if self.policy.outcome == "open" else self.policy.outcome


class _Rounds(Policy):
    """A round is drawn up once all pages of the last are answered, as they may end the audit."""

    def __init__(self, audit: Audit, collection: Collection, store: LabelStore) -> None:
        super().__init__(len(collection.photos), len(collection.concepts))
        self._audit, self._collection, self._store = audit, collection, store
        self._pages: deque[BrowseTask] = deque()
        self._take_stock()

    def _propose(self) -> Task | None:
        if not self._pages and not self._outstanding:
            self._take_stock()
            tags, size = self._audit.tags, self._collection.config.labelling.page_size
            rows = self._audit.next_round(_FEWEST_IN_A_ROUND)
            for concept in np.unique(tags.concepts[rows]).tolist():
                photos = tags.photos[rows[tags.concepts[rows] == concept]]
                pages = np.array_split(photos, -(-len(photos) // size))
                self._pages += (BrowseTask(concept, tuple(page.tolist())) for page in pages)
        return self._pages.popleft() if self._pages else None

    def _take_stock(self) -> None:
        collection = self._collection
        votes = [self._store.votes(concept.label_keys) for concept in collection.concepts]
        answers = audit_answers(votes, collection.finder, np.arange(len(collection.photos)))
        self._audit = audit = replace(self._audit, answers=answers)
        self.outcome = audit.outcome
        self.answers_done = int(np.count_nonzero(audit.verdicts != NOT_JUDGED))
        self.answers_left = sum(proof.answers_left() for proof in audit.proofs)
