"""`--goal count`: ask a count's random sample, until its interval is narrow enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from search_or_label.arrays import NOT_JUDGED
from search_or_label.asking.tasks import BrowseTask, Task, drawn_pages
from search_or_label.errors import BadRequestError
from search_or_label.labels.records import COUNT, Question
from search_or_label.labels.store import LabelStore
from search_or_label.study.counting import Counting, stage_record
from search_or_label.study.selection import truth_table
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.goal import Ending, Goal, Standing
from search_or_label.workbench.questions import Assignment


@dataclass
class CountGoal(Goal):
    """All that it knows is in the label store, so any later count goes on from there."""

    query: str
    within: float
    store: LabelStore = field(compare=False)

    name = "count"
    method = "count"
    purposes = (COUNT,)

    def counting(self, snapshot: Snapshot) -> Counting:
        return Counting.of(snapshot, self.query)

    def concepts(self, snapshot: Snapshot) -> list[int]:
        """Unlike `counting`, this trains no model, so the dispatcher may ask under its lock."""
        return truth_table(snapshot, self.query)[0]

    def fits(self, snapshot: Snapshot) -> bool:
        try:
            return bool(self.concepts(snapshot))
        except BadRequestError:
            return False

    def propose(
        self, snapshot: Snapshot, reserved: Sequence[Task], concept: int | None = None
    ) -> list[Assignment]:
        """A stage begins once the last is answered in full, as it goes by all that is known.

        Before that, and before the count ends, its surprising answers are asked for again.
        """
        counting = self.counting(snapshot)
        turns = {} if counting.total.is_within(self.within) else counting.tally.to_ask()
        if not (turns or reserved) and (second_looks := _second_looks(counting)):
            return second_looks
        if counting.total.is_within(self.within):
            return []
        if not (turns or reserved) and (
            stage := counting.tally.next_stage(np.random.default_rng())
        ):
            self.store.samples.add_stage(stage_record(counting, stage))
            turns = dict(zip(stage.photos.tolist(), stage.chances.tolist(), strict=True))
        size, assignments = snapshot.config.labelling.page_size, []
        for asked, known in zip(counting.concepts, counting.tally.known, strict=True):
            pages = (task for task in reserved if isinstance(task, BrowseTask))
            in_hand = {photo for page in pages if page.concept == asked for photo in page.images}
            due = [p for p in turns if not (known.is_asked[p] or p in in_hand)][:size]
            if due:
                (page,) = drawn_pages(asked, np.array(due), np.array([turns[p] for p in due]), size)
                assignments.append(Assignment(page, COUNT))
        return assignments

    def is_due(self, question: Question, task: Task, snapshot: Snapshot) -> bool:
        if not isinstance(task, BrowseTask) or task.concept not in self.concepts(snapshot):
            return False
        return not snapshot.tags.known(task.concept).is_asked[list(task.images)].all()

    def standing(self, snapshot: Snapshot) -> Standing:
        counting = self.counting(snapshot)
        done = counting.total.answers * len(counting.concepts)
        unasked = int(counting.tally.is_open.sum()) * len(counting.concepts)
        left, seconds = counting.needed(self.within) or (
            unasked,
            unasked * snapshot.tags.timings.t_n,
        )
        return Standing(done / (done + left) if left else 1.0, seconds)

    def ending(self, snapshot: Snapshot) -> Ending:
        return "counted"

    def report(self, snapshot: Snapshot) -> str:
        counting = self.counting(snapshot)
        return f"{counting.finding} {counting.outlook(self.within)}".strip()


def _second_looks(counting: Counting) -> list[Assignment]:
    snapshot, assignments = counting.snapshot, []
    for place, concept in enumerate(counting.concepts):
        answers = snapshot.labels[concept].answers
        answered_once = (answers.counts() == 1) & (answers.corrected == NOT_JUDGED)
        photos = counting.tally.to_ask_again(place, answered_once)
        if page := tuple(photos[: snapshot.config.labelling.page_size].tolist()):
            assignments.append(Assignment(BrowseTask(concept, page), COUNT))
    return assignments
