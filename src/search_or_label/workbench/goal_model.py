"""`--goal model`: spend the budget on the pages that improve the tags most."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.asking.policy import BudgetPolicy, Start
from search_or_label.asking.tasks import BrowseTask
from search_or_label.labels.answers import Answers
from search_or_label.labels.records import BUDGETED
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.models.evidence import FREE_MODELS, Evidence
from search_or_label.quality.estimates import estimate_quality
from search_or_label.quality.outlook import Outlook
from search_or_label.quality.presence import estimate_precision
from search_or_label.quality.probe import PROBE_SIZE, probe_order
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Accuracy, Goal, Spent, Standing
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.questions import Assignment

_SAMPLE_SHARE = 0.1
"""As a concept's labels grow, its random sample grows by this share of them."""
_FEWEST_ON_A_PAGE = 12
_LARGEST_SAMPLE = 2 * PROBE_SIZE


class ModelGoal(Goal):
    """Follows the budget policy, with a random page now and then."""

    name = "model"
    method = "budget"
    purposes = BUDGETED
    policy: BudgetPolicy

    def __init__(self, collection: Collection, live: LiveLabels) -> None:
        self._collection, self._live, config = collection, live, collection.config
        self._budget_seconds = config.budget_hours * SECONDS_PER_HOUR
        self._page_size = config.labelling.page_size
        self._samples: dict[int, Ints] = {}
        self._due: deque[tuple[int, int]] = deque()
        self._accuracy: dict[int, Accuracy] = {}
        self._assessed = np.full((len(collection.concepts), 2), -1)
        self.policy = BudgetPolicy(
            collection.run.pool,
            list(map(self._start, range(len(collection.concepts)))),
            relations=collection.relations,
            page_size=self._page_size,
        )
        for answer in live.history(by_photo=False):
            self.policy.tell(answer)
        for concept, answers in live.answers.items():
            if len(answers.photos):
                self.policy.recall(concept, answers)
        # Where quality.csv still holds, the page does as it says, and needs no model to begin.
        if config.budget_hours == collection.run.study.config.budget_hours:
            for concept, trained in enumerate(collection.trained):
                if trained.quality and concept not in live.changed:
                    self.policy.expect(concept, _outlook_in(trained.quality))

    def propose(self) -> Assignment | None:
        while self._due:
            if page := self._random_page(*self._due[0]):
                return Assignment(page, "probe")
            self._due.popleft()
        task = self.policy.next_task()
        if task is None:
            return None
        if isinstance(task, BrowseTask):
            self._grow_sample(task.concept)
        return Assignment(task, "model")

    def page_of(self, concept: int) -> Assignment | None:
        page = self.policy.page_of(concept)
        return Assignment(page, "model") if page else None

    def scores(self, concept: int, *, retrain: bool = False) -> Floats | None:
        if retrain:
            self.policy.retrain(concept)
        scores = self.policy.scores(concept)
        return scores if np.nanstd(scores) > 1e-6 else None

    def retime(self, timings: Timings) -> None:
        self.policy.retime(timings)

    def take_stock(self) -> bool:
        counts = np.column_stack([self._live.seen, self._live.found])
        changed = np.flatnonzero((counts != self._assessed).any(axis=1)).tolist()
        changed.sort(key=lambda concept: not self._live.seen[concept])
        for concept in changed[:1]:
            self._assessed[concept] = counts[concept]
            self._accuracy = self._accuracy | {concept: self._estimate(concept)}
        return len(changed) > 1

    def standing(self, spent: Spent) -> Standing:
        left = max(0.0, self._budget_seconds - spent.seconds)
        share = 1 - left / self._budget_seconds if left else 1.0
        return Standing(share, left, accuracy=self._accuracy)

    def is_out_of_time(self, spent: Spent) -> bool:
        return spent.seconds >= self._budget_seconds and not self.policy.carries_on

    def recall(self, concept: int, answers: Answers) -> None:
        self.policy.recall(concept, answers)

    def carry_on(self) -> None:
        self.policy.carry_on()

    def _start(self, concept: int) -> Start:
        collection = self._collection
        trained = collection.trained[concept]
        scores = dict(trained.scores)
        if collection.run.study.config.learner != "tuned":
            scores.pop("best", None)
        frequency = collection.concepts[concept].expected_frequency
        return Start(scores, trained.evidence, frequency)

    def _estimate(self, concept: int) -> Accuracy:
        """The AP on the judged photos would flatter the policy, which chose most of them."""
        collection, now = self._collection, self.policy.scores(concept)
        rows = ~np.isnan(now)
        free = {m: s[rows] for m, s in collection.scores[concept].items() if m in FREE_MODELS}
        evidence = Evidence(
            collection.keys[rows],
            self._live.labels[concept, rows],
            collection.trained[concept].evidence.tagged[rows],
            weights=self.policy.weights(concept)[rows],
        )
        estimates = estimate_precision(free | {"best": now[rows]}, evidence)
        # With few labels, the chances behind the stated precision and recall must do.
        best = estimates.pop("best", None)
        best = best or estimate_quality(self.policy.model(concept).bands).average_precision
        before = max((estimate.value for estimate in estimates.values()), default=None)
        return Accuracy(before, best.value, best.low, best.high)

    def _grow_sample(self, concept: int) -> None:
        """The policy's own picks cannot measure its models, so a random sample keeps pace."""
        size = min(int(_SAMPLE_SHARE * self._live.seen[concept]), _LARGEST_SAMPLE)
        if size >= _FEWEST_ON_A_PAGE and len(self._unasked(concept, size)) >= _FEWEST_ON_A_PAGE:
            self._due.append((concept, size))

    def _random_page(self, concept: int, size: int) -> BrowseTask | None:
        """Reserve the next page of a concept's first `size` random photos, in even portions."""
        unasked = self._unasked(concept, size)
        if not len(unasked):
            return None
        pages = np.array_split(unasked, -(-len(unasked) // self._page_size))
        page = BrowseTask(concept, tuple(pages[0].tolist()))
        self.policy.cells.reserve(page)
        return page

    def _unasked(self, concept: int, size: int) -> Ints:
        if concept not in self._samples:
            order = probe_order(self._collection.scores[concept], self._collection.keys)
            self._samples[concept] = order[:_LARGEST_SAMPLE].copy()
        sample = self._samples[concept][:size]
        return sample[self.policy.cells.open[sample, concept]]


def _outlook_in(row: Mapping[str, Any]) -> Outlook:
    if row["next_step"] != "label":
        return Outlook()
    seconds = max(60 * row["minutes"], 1)
    return Outlook(row["f1_gain"], seconds, row["f1_gain"] / seconds * SECONDS_PER_HOUR)
