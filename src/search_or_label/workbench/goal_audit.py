"""`--goal audit`: ask the random sample that a promise needs, round by round."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED
from search_or_label.asking.tasks import Task, even_pages
from search_or_label.errors import ConflictError
from search_or_label.quality.promises import PlacedAudit, describe_unproved, largest_delivery
from search_or_label.study.snapshot import Snapshot
from search_or_label.terminal import counted
from search_or_label.workbench.goal import Ending, Goal, Standing
from search_or_label.workbench.questions import Assignment

_FEWEST_IN_A_ROUND = 12


class AuditGoal(Goal):
    """Asks about one audit's frozen tags. All that it knows is in the label store."""

    name = "audit"
    method = "audit"
    purposes = ("audit",)

    def __init__(self, audit: int) -> None:
        self.audit = audit

    def placed(self, snapshot: Snapshot) -> PlacedAudit:
        for placed in snapshot.tags.placed_audits:
            if placed.record.number == self.audit:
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
        placed, size = self.placed(snapshot), snapshot.config.labelling.page_size
        rows = placed.audit.next_round(_FEWEST_IN_A_ROUND)
        concepts, photos = placed.concepts[rows], placed.photos[rows]
        return [
            Assignment(page, "audit")
            for asked in np.unique(concepts).tolist()
            for page in even_pages(asked, photos[concepts == asked], size)
        ]

    def standing(self, snapshot: Snapshot) -> Standing:
        audit = self.placed(snapshot).audit
        done, left = np.count_nonzero(audit.verdicts != NOT_JUDGED), audit.answers_left
        return Standing(done / (done + left) if left else 1.0, left * snapshot.tags.timings.t_p)

    def ending(self, snapshot: Snapshot) -> Ending:
        outcome = self.placed(snapshot).audit.outcome
        return "others_at_work" if outcome == "open" else outcome

    def report(self, snapshot: Snapshot) -> str:
        """Where it stands, in the words of the terminal and the statement."""
        tags, audit = snapshot.tags, self.placed(snapshot).audit
        if audit.outcome == "open":
            judged = counted(int(np.sum(audit.verdicts != NOT_JUDGED)), "tag")
            wrong = np.count_nonzero(audit.verdicts == ABSENT)
            return f"An audit is under way. It has judged {judged}, and found {wrong:,} wrong."
        if audit.outcome == "proved" and (
            delivery := largest_delivery(tags.placed_audits, audit.promise)
        ):
            return tags.describe(delivery)
        return describe_unproved(audit)
