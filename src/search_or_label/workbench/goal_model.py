"""`--goal model`: spend the budget on the pages that improve the classifiers most."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import Ints
from search_or_label.effort.budget.policy import BudgetPolicy
from search_or_label.effort.policy import BrowseTask
from search_or_label.effort.timing import Timings, browsing_seconds
from search_or_label.models.evidence import FREE_MODELS, Evidence
from search_or_label.quality.presence import estimate_precision
from search_or_label.quality.probe import FEWEST_JUDGEMENTS, PROBE_SIZE, probe_order
from search_or_label.study.answers import Answers
from search_or_label.study.store_records import BUDGETED
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Accuracy, Goal, Spent, Standing
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.questions import Assignment

_PROBE_SHARE = 0.3
"""The most of the budget that goes on probes before the policy has its turn."""
_HITS_IN_PROBE = 0.25
_SAMPLE_SHARE = 0.1
"""As a concept's labels grow, its random sample grows by this share of them."""
_LARGEST_SAMPLE = 2 * PROBE_SIZE


class ModelGoal(Goal):
    """Probes first, then follows the budget policy, with a random page now and then.

    Args:
        to_probe: The concepts whose verdict is `probe`.
    """

    name = "model"
    method = "budget"
    purposes = BUDGETED
    policy: BudgetPolicy

    def __init__(
        self,
        policy: BudgetPolicy,
        collection: Collection,
        live: LiveLabels,
        to_probe: Sequence[int],
        budget_seconds: float,
        page_size: int,
    ) -> None:
        self.policy, self._collection, self._live = policy, collection, live
        self._budget_seconds, self._page_size = budget_seconds, page_size
        self._is_carrying_on = False
        self._samples: dict[int, Ints] = {}
        self._due = deque(plan_probes(to_probe, budget_seconds))
        self._accuracy: dict[int, Accuracy] = {}
        self._assessed = np.zeros((len(collection.concepts), 2), dtype=int)
        for answer in live.history(by_photo=False):
            policy.tell(answer)
        for concept, answers in live.answers.items():
            policy.recall(concept, answers)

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

    def retime(self, timings: Timings) -> None:
        self.policy.retime(timings)

    def take_stock(self) -> bool:
        counts = np.column_stack([self._live.seen, self._live.found])
        changed = np.flatnonzero((counts != self._assessed).any(axis=1)).tolist()
        for concept in changed[:1]:
            self._assessed[concept] = counts[concept]
            if accuracy := self._estimate(concept):
                self._accuracy = self._accuracy | {concept: accuracy}
        return len(changed) > 1

    def standing(self, spent: Spent) -> Standing:
        left = max(0.0, self._budget_seconds - spent.seconds)
        share = 1 - left / self._budget_seconds if left else 1.0
        return Standing(share, left, accuracy=self._accuracy)

    def is_out_of_time(self, spent: Spent) -> bool:
        return spent.seconds >= self._budget_seconds and not self._is_carrying_on

    def recall(self, concept: int, answers: Answers) -> None:
        self.policy.recall(concept, answers)

    def carry_on(self) -> None:
        self._is_carrying_on = True
        self.policy.least_gain_per_hour = 0

    def _estimate(self, concept: int) -> Accuracy | None:
        """The AP on the judged photos would flatter the policy, which chose most of them."""
        collection, now = self._collection, self.policy.scores(concept)
        rows = ~np.isnan(now)
        free = {m: s[rows] for m, s in collection.scores[concept].items() if m in FREE_MODELS}
        evidence = Evidence(
            collection.keys[rows],
            self._live.labels[concept, rows],
            collection.tagged[concept][rows],
            weights=self.policy.weights(concept)[rows],
        )
        estimates = estimate_precision(free | {"best": now[rows]}, evidence)
        if not (best := estimates.pop("best", None)):
            return None
        before = max((estimate.value for estimate in estimates.values()), default=None)
        return Accuracy(before, best.value, best.low, best.high)

    def _grow_sample(self, concept: int) -> None:
        """The policy's own picks cannot measure its models, so a random sample keeps pace."""
        size = min(
            int(FEWEST_JUDGEMENTS + _SAMPLE_SHARE * self._live.seen[concept]), _LARGEST_SAMPLE
        )
        if len(self._unasked(concept, size)) >= min(self._page_size, FEWEST_JUDGEMENTS):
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


def plan_probes(concepts: Sequence[int], budget_seconds: float) -> list[tuple[int, int]]:
    """Return (concept, size) pairs. On a tight budget, probes get smaller first, then fewer.

    The plan goes by the paper's timings, so that it is the same after a restart.
    """
    affordable = _PROBE_SHARE * budget_seconds / browsing_seconds(1, _HITS_IN_PROBE, Timings())
    size = int(np.clip(affordable / max(len(concepts), 1), FEWEST_JUDGEMENTS, PROBE_SIZE))
    return [(concept, size) for concept in concepts[: int(affordable // size)]]
