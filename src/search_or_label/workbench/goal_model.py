"""`--goal model`: spend the budget on the pages that improve the tags most."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_or_label.asking.policy import BudgetPolicy
from search_or_label.asking.tasks import BrowseTask, Task
from search_or_label.formats.tables import read_csv
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import BUDGETED, CHECK
from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.models.evidence import FREE_MODELS, Evidence
from search_or_label.quality.presence import estimate_precision
from search_or_label.quality.probe import FEWEST_JUDGEMENTS
from search_or_label.study.places import crops_of
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.desk import Desk
from search_or_label.workbench.goal import Accuracy, Goal, Standing
from search_or_label.workbench.questions import Assignment


class ModelGoal(Goal):
    """Follows the budget policy, with a random page now and then."""

    name = "model"
    method = "budget"
    purposes = BUDGETED

    def __init__(self, desk: Desk) -> None:
        self._desk, self._has_begun = desk, False

    def propose(
        self, snapshot: Snapshot, reserved: Sequence[Task], concept: int | None = None
    ) -> list[Assignment]:
        pages = [task for task in reserved if isinstance(task, BrowseTask)]
        size, carries_on = snapshot.config.labelling.page_size, self._carries_on(snapshot)
        policy = BudgetPolicy(snapshot.tags, pages, size, carries_on)
        if concept is not None:
            return [_assigned(page, snapshot) for page in policy.pages_of(concept)]
        chosen = self._opening_pages(snapshot, policy) or policy.next_pages()
        if not chosen:
            return []
        probe = replace(policy, reserved=[*pages, *chosen]).probe_pages(chosen[0].concept)
        assignments = [_assigned(page, snapshot) for page in chosen]
        return assignments + [Assignment(page, "probe") for page in probe]

    def standing(self, snapshot: Snapshot) -> Standing:
        budget, left = snapshot.config.budget_hours * SECONDS_PER_HOUR, snapshot.tags.seconds_left
        accuracy = {concept: _accuracy(snapshot, concept) for concept in snapshot.tags.awake}
        return Standing(1 - left / budget if left else 1.0, left, accuracy=accuracy)

    def is_out_of_time(self, snapshot: Snapshot) -> bool:
        has_time = snapshot.record.seconds_left(snapshot.config.budget_hours) > 0
        return not (has_time or self._carries_on(snapshot))

    def _carries_on(self, snapshot: Snapshot) -> bool:
        return self._desk.carries_on(snapshot.config.budget_hours)

    def _opening_pages(self, snapshot: Snapshot, policy: BudgetPolicy) -> list[BrowseTask]:
        """The first page is of the concept that the last run advised, if that still pays.

        So nobody waits while every other concept is assessed.
        """
        has_begun, self._has_begun = self._has_begun, True
        path = snapshot.collection.layout.quality
        if has_begun or not path.exists():
            return []
        advised = read_csv(path).query("next_step == 'label'")
        for row in (advised["f1_gain"] / advised["minutes"]).nlargest(1).index:
            concept = snapshot.collection.placer.concept_number(str(advised.at[row, "concept"]))
            if concept != NO_CONCEPT and snapshot.tags.outlook(concept).pays:
                return policy.pages_of(concept)
        return []


def _assigned(page: BrowseTask, snapshot: Snapshot) -> Assignment:
    if page.checks_batches:
        return Assignment(page, CHECK)
    return Assignment(_cropped(page, snapshot), "model")


def _cropped(page: BrowseTask, snapshot: Snapshot) -> BrowseTask:
    """A second look is at whole photos. So is one at a photo whose likely places were denied."""
    if page.asked_before:
        return page
    tags, photos = snapshot.tags.without_promise(page.concept), np.array(page.images)
    has_a_lead = tags.tagged[photos] | ~np.isin(photos, tags.labels.denied_in_part)
    return replace(page, crops=crops_of(snapshot, page.concept, photos[has_a_lead]))


def _accuracy(snapshot: Snapshot, concept: int) -> Accuracy:
    """The AP on the judged photos would flatter the policy, which chose most of them."""
    tags, column = snapshot.tags.without_promise(concept), snapshot.model[concept]
    # With few labels, the chances behind the stated precision and recall must do.
    by_chances = tags.quality.average_precision
    if tags.labels.seen < FEWEST_JUDGEMENTS or not column.by_frame:
        return Accuracy(None, by_chances.value, by_chances.low, by_chances.high)

    def estimate() -> Accuracy:
        photos = np.flatnonzero(snapshot.library.described)
        wanted = column.scores.keys() & {*FREE_MODELS, "best"}
        evidence = Evidence(
            snapshot.library.keys[photos],
            tags.labels.sample[photos],
            snapshot.collection.rough_tags(concept)[photos],
            weights=tags.belief.weights[photos],
        )
        estimates = estimate_precision(
            {name: column.scores[name][photos] for name in sorted(wanted)}, evidence
        )
        best = estimates.pop("best", by_chances)
        before = max((free.value for free in estimates.values()), default=None)
        return Accuracy(before, best.value, best.low, best.high)

    name = f"accuracy/{snapshot.concepts[concept].key}"
    return snapshot.collection.cache.get(name, column.digest + tags.labels.digest, estimate)
