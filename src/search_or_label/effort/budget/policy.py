"""The policy that spends a budget: always the page that adds the most accuracy for its time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Bools, Excerpt, Floats, Keys, Rows
from search_or_label.effort.budget.model import LiveModel
from search_or_label.effort.budget.value import Shortlist, shortlist
from search_or_label.effort.policy import Answer, BrowseTask, Policy, Task
from search_or_label.effort.timing import Timings
from search_or_label.models.basis import LANDMARKS, MappedPhotos
from search_or_label.models.evidence import FREE_MODELS, Scores
from search_or_label.models.sampling import sample

MOST_PHOTOS = 100_000
"""Of a larger collection, the policy considers a random sample of this size."""

LEAST_GAIN_PER_HOUR = 0.05
PAGE_SIZE = 24

_MOST_COORDINATES = 2**26
"""What the policy keeps in memory for all photos and spaces together: 256 MB."""
_UNANSWERED_DISCOUNT = 0.6
"""A page is worth less for each of the same concept whose answer it could not learn from."""


class BudgetPolicy(Policy):
    """Browse the photos that teach the tuned learner most, until that no longer pays.

    Args:
        spaces: The features, (photos, d) for each space.
        keys: (photos,)
        free_scores: For each concept, the scores of whichever free models it has.
        tagged: For each concept, (photos,) which photos carry its tag.
        timings: The annotator's speed.
        page_size: The most photos in a task.

    Attributes:
        least_gain_per_hour: The AP that an hour must add to a concept to be worth spending.
    """

    def __init__(
        self,
        spaces: Sequence[Rows],
        keys: Keys,
        free_scores: Sequence[Scores],
        *,
        tagged: Sequence[Bools] | None = None,
        timings: Timings | None = None,
        page_size: int = PAGE_SIZE,
    ) -> None:
        super().__init__(len(keys), len(free_scores))
        self.least_gain_per_hour = LEAST_GAIN_PER_HOUR
        self._timings, self._page_size = timings or Timings(), page_size
        self._pool = np.sort(sample(np.ones(len(keys), dtype=bool), keys, MOST_PHOTOS))
        self._keys = keys[self._pool]
        landmarks = min(LANDMARKS, _MOST_COORDINATES // (len(self._pool) * len(spaces)))
        mapped = [
            MappedPhotos(Excerpt(space, self._pool), self._keys, landmarks, keep=MOST_PHOTOS)
            for space in spaces
        ]
        self._models = [
            LiveModel(
                mapped,
                self._keys,
                {model: scores[model][self._pool] for model in FREE_MODELS if model in scores},
                tagged[concept][self._pool] if tagged else np.zeros(len(self._pool), dtype=bool),
            )
            for concept, scores in enumerate(free_scores)
        ]
        self._shortlists: dict[int, Shortlist] = {}

    def retime(self, timings: Timings) -> None:
        """Plan with another speed from now on."""
        self._timings = timings

    def scores(self, concept: int) -> Floats:
        """Return every photo's log-odds, on which its own label has no effect.

        A photo outside the sample of `MOST_PHOTOS` gets NaN.
        """
        scores = np.full(len(self.cells.open), np.nan, dtype=np.float32)
        scores[self._pool] = self._model(concept).log_odds
        return scores

    def _learn(self, answer: Answer) -> None:
        task = answer.task
        told = [task.concept] if isinstance(task, BrowseTask) else range(len(self._models))
        for concept in told:
            self._models[concept].may_be_stale = True

    def _propose(self) -> Task | None:
        pages = {concept: self._next_page(concept) for concept in range(len(self._models))}
        rates = {concept: page.gain_per_hour for concept, page in pages.items() if len(page.photos)}
        paying = [concept for concept, rate in rates.items() if rate >= self.least_gain_per_hour]
        if not paying:
            return None
        out = Counter(task.concept for task in self._outstanding if isinstance(task, BrowseTask))
        concept = max(paying, key=lambda c: rates[c] * _UNANSWERED_DISCOUNT ** out[c])
        return BrowseTask(concept, tuple(self._pool[pages[concept].photos].tolist()))

    def _model(self, concept: int) -> LiveModel:
        model = self._models[concept]
        if model.may_be_stale:
            judged, present = self.cells.judged, self.cells.present
            labels = np.where(judged[self._pool, concept], present[self._pool, concept], NOT_JUDGED)
            if model.update(labels.astype(np.int8)):
                self._shortlists.pop(concept, None)
        return model

    def _next_page(self, concept: int) -> Shortlist:
        model, still_open = self._model(concept), self.cells.open[:, concept]
        listed = self._shortlists.get(concept)
        if listed is not None:
            listed = listed[still_open[self._pool[listed.photos]]]
        if listed is None or (
            len(listed.photos) < self._page_size
            and len(listed.photos) < still_open[self._pool].sum()
        ):
            pages = 1 + int(model.labels_until_retraining / self._page_size)
            listed = shortlist(
                model.log_odds,
                model.coordinates,
                ~still_open[self._pool],
                self._keys,
                self._timings,
                pages * self._page_size,
            )
        self._shortlists[concept] = listed
        return listed[: self._page_size]
