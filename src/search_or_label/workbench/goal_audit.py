"""`--goal audit`: ask the random sample that a promise needs, round by round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED
from search_or_label.asking.tasks import Task, drawn_pages
from search_or_label.errors import ConflictError
from search_or_label.labels.records import Question
from search_or_label.quality.deliveries import (
    describe_offer,
    describe_outlook,
    describe_unproved,
    largest_delivery,
    seconds_left,
)
from search_or_label.quality.promises import PlacedAudit
from search_or_label.study.snapshot import Snapshot
from search_or_label.terminal import counted
from search_or_label.workbench.goal import Ending, Goal, Standing
from search_or_label.workbench.questions import Assignment

_FEWEST_IN_A_ROUND = 12


@dataclass
class AuditGoal(Goal):
    """Asks about one audit's samples. All that it knows is in the label store.

    Attributes:
        budget: The answers that it may take, if somebody has chosen to go on after a proof.
    """

    audit: int
    budget: float = 0

    name = "audit"
    method = "audit"
    purposes = ("audit",)

    def placed(self, snapshot: Snapshot) -> PlacedAudit:
        for placed in snapshot.tags.placed_audits:
            if placed.record.number == self.audit:
                if self.budget > placed.audit.budget:
                    return replace(placed, audit=replace(placed.audit, budget=self.budget))
                return placed
        raise ConflictError(
            "The label store no longer has this audit. Leave it, and begin another."
        )

    def propose(
        self, snapshot: Snapshot, reserved: Sequence[Task], concept: int | None = None
    ) -> list[Assignment]:
        """A round is drawn up once the last is answered in full, as that may end the audit."""
        if concept is not None:
            raise ConflictError("An audit is under way, and chooses its own photos. End it first.")
        if reserved:
            return []
        size = snapshot.config.labelling.page_size
        concepts, photos, chances = self.placed(snapshot).next_round(_FEWEST_IN_A_ROUND)
        return [
            Assignment(page, "audit")
            for asked in np.unique(concepts).tolist()
            for page in drawn_pages(
                asked, photos[concepts == asked], chances[concepts == asked], size
            )
        ]

    def is_due(self, question: Question, task: Task, snapshot: Snapshot) -> bool:
        asked = (own.questions for own in snapshot.record.audits if own.number == self.audit)
        return any(question.id == task_id for own in asked for task_id, _, _ in own)

    def standing(self, snapshot: Snapshot) -> Standing:
        placed = self.placed(snapshot)
        done, left = placed.answers, placed.audit.answers_left
        if left == np.inf:
            return Standing(0.0, 0.0)
        seconds = seconds_left(placed.audit, snapshot.tags.timings)
        return Standing(done / (done + left) if left else 1.0, seconds)

    def ending(self, snapshot: Snapshot) -> Ending:
        outcome = self.placed(snapshot).audit.outcome
        return "others_at_work" if outcome == "open" else outcome

    def report(self, snapshot: Snapshot) -> str:
        """Where it stands, in the words of the terminal and the statement."""
        tags, placed = snapshot.tags, self.placed(snapshot)
        audit = placed.audit
        if audit.outcome == "open":
            judged = counted(int(np.sum(audit.verdicts != NOT_JUDGED)), "tag")
            so_far = f"has judged {judged}, and found {np.sum(audit.verdicts == ABSENT):,} wrong"
            if audit.pairs:
                so_far = f"has {counted(placed.answers, 'answer')}"
            return f"An audit is under way. It {so_far}. {describe_outlook(audit, tags.timings)}"
        if audit.outcome == "proved" and (
            delivery := largest_delivery(tags.placed_audits, audit.promise)
        ):
            return f"{tags.describe(delivery)} {describe_offer(audit)}".strip()
        return describe_unproved(audit)
