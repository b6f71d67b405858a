"""The policy that spends a budget: always the page that adds the most F1 for its time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, Task
from search_or_label.asking.value import shortlist
from search_or_label.effort.budget.model import LiveModel
from search_or_label.effort.budget.pool import Pool
from search_or_label.labels.annotators import (
    Rates,
    estimate_rates,
    typical_rates,
    weight_of_evidence,
)
from search_or_label.labels.answers import Answers
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.papers.yan.policy import Policy
from search_or_label.quality.outlook import (
    LEAST_GAIN_PER_HOUR,
    Outlook,
    labelling_outlook,
    seconds_to_answer,
)
from search_or_label.settings.relations import Relations

PAGE_SIZE = 24

_UNANSWERED_DISCOUNT = 0.6
"""A page is worth less for each of the same concept whose answer it could not learn from."""
_FEWEST_TO_RATE, _RATE_AGAIN_AFTER = 200, 1.25
"""People's error rates are fitted from so many answers on, and again as the answers grow so."""


@dataclass(frozen=True)
class Start:
    """What the policy knows of a concept before it is told any answer. Arrays cover all photos.

    Attributes:
        scores: The free models that it has, and perhaps the `best` that was made from `evidence`.
        frequency: The share of photos that it is expected on, if that is known.
    """

    scores: Scores
    evidence: Evidence
    frequency: float | None = None


class BudgetPolicy(Policy):
    """Browse the photos that improve the tags most, until that no longer pays.

    Where people turn out to err, a second look at doubtful answers competes by the same measure.
    """

    def __init__(
        self,
        pool: Pool,
        concepts: Sequence[Start],
        *,
        relations: Relations | None = None,
        timings: Timings | None = None,
        page_size: int = PAGE_SIZE,
    ) -> None:
        super().__init__(pool.collection_size, len(concepts), relations)
        self.carries_on, self.pool, self._starts = False, pool, concepts
        self._timings, self._page_size = timings or Timings(), page_size
        self._models: dict[int, LiveModel] = {}
        self._shortlists: dict[int, Ints] = {}
        self._outlooks: dict[int, Outlook] = {}
        self._answers = [Answers.none(pool.collection_size)] * len(concepts)
        self._stale: set[int] = set()
        self._rates: dict[str, Rates] = {}
        self._expected, self._rated_on = Rates(), 0

    def retime(self, timings: Timings) -> None:
        """Plan with another speed from now on."""
        self._timings = timings

    def scores(self, concept: int) -> Floats:
        """Return every photo's log-odds, on which its own label has no effect, or NaN."""
        return self.pool.spread(self.model(concept).log_odds)

    def expect(self, concept: int, outlook: Outlook) -> None:
        """Go by an outlook that is known already, until the concept's next answer."""
        self._outlooks[concept] = outlook

    def carry_on(self) -> None:
        """Go on asking where that no longer pays."""
        self.carries_on = True
        self._outlooks = {concept: own for concept, own in self._outlooks.items() if own.pays}

    def page_of(self, concept: int) -> BrowseTask | None:
        """As `next_task`, for one concept and whether or not it pays."""
        if page := self._next_page(concept):
            self.hand_out(page)
        return page

    def recall(self, concept: int, answers: Answers) -> None:
        """Take all the answers about a concept in place of those that the policy was told."""
        self._answers[concept] = answers
        self._stale.add(concept)
        self._outlooks.pop(concept, None)

    def retrain(self, concept: int) -> None:
        """Learn from the latest answers, however few they are."""
        self.model(concept).update(
            self._answers[concept].among(self.pool.rows), self._rates, now=True
        )
        self._shortlists.pop(concept, None)

    def weights(self, concept: int) -> Floats:
        """Return every photo's weight of evidence, by the error rates as they seem now."""
        return weight_of_evidence(self._answers[concept], self._rates)

    def _learn(self, answer: Answer) -> None:
        task = answer.task
        for concept in [task.concept] if isinstance(task, BrowseTask) else range(len(self._starts)):
            photos = np.array(task.images if isinstance(task, BrowseTask) else [task.image], int)
            self._add(concept, photos, answer.annotator)

    def _learn_implied(self, concept: int, images: Ints) -> None:
        self._add(concept, images, "", implied=True)

    def _add(self, concept: int, photos: Ints, annotator: str, *, implied: bool = False) -> None:
        told = self._answers[concept]
        if told.implied.any():
            told = told.rows(~(told.implied & np.isin(told.photos, photos)))
        photos = photos[self.cells.judged[photos, concept]]
        present = self.cells.present[photos, concept]
        self.recall(concept, told.plus(annotator, photos, present, implied=implied))

    def _propose(self) -> Task | None:
        self._update_rates()
        out = Counter(task.concept for task in self._outstanding if isinstance(task, BrowseTask))
        rates = {
            concept: outlook.first_rate * _UNANSWERED_DISCOUNT ** out[concept]
            for concept, outlook in enumerate(map(self._outlook, range(len(self._starts))))
            if outlook.pays or self.carries_on
        }
        for concept in sorted(rates, key=rates.__getitem__, reverse=True):
            if page := self._next_page(concept):
                to_beat = self._outlook(concept).first_rate / SECONDS_PER_HOUR
                return self._second_look(to_beat, self._page_size // 3) or page
        return self._second_look(LEAST_GAIN_PER_HOUR / SECONDS_PER_HOUR * (not self.carries_on), 1)

    def _second_look(self, to_beat: float, fewest: int) -> BrowseTask | None:
        """The best page of doubtful answers that each gain more than `to_beat` in a second."""
        best, most = None, 0.0
        if not self._expected.errs:
            return None
        for concept in list(self._models):
            photos, chances = self._doubtful(concept)
            gains = self._models[concept].stakes.own_tags(chances, self._expected)
            gains *= 1 - self._expected.habit
            rates = gains / seconds_to_answer(chances, self._expected, self._timings)
            page = np.argsort(-rates, kind="stable")[
                : min(self._page_size, (rates > to_beat).sum())
            ]
            if len(page) >= fewest and gains[page].sum() > most:
                best, most = (concept, photos[page]), gains[page].sum()
        if best is None:
            return None
        (concept, photos), answers = best, self._answers[best[0]]
        earlier = np.bincount(answers.annotators[np.isin(answers.photos, photos)]).argmax()
        return BrowseTask(concept, tuple(photos.tolist()), answers.names[int(earlier)])

    def _doubtful(self, concept: int) -> tuple[Ints, Floats]:
        """The photos that may be asked about again, and their chances of presence."""
        model = self.model(concept)
        photos, chances = (
            self.pool.rows[model.open_to_doubt],
            model.belief.chance[model.open_to_doubt],
        )
        out = [
            t.images
            for t in self._outstanding
            if isinstance(t, BrowseTask) and t.concept == concept
        ]
        is_free = ~np.isin(photos, [image for images in out for image in images])
        return photos[is_free], chances[is_free]

    def _update_rates(self) -> None:
        count = sum(len(answers.photos) for answers in self._answers)
        if count < max(_FEWEST_TO_RATE, _RATE_AGAIN_AFTER * self._rated_on):
            return
        answered = [concept for concept, own in enumerate(self._answers) if len(own.photos)]
        answers = [self._answers[concept].among(self.pool.rows) for concept in answered]
        scores = [self.model(concept).log_odds for concept in answered]
        self._rates = estimate_rates(list(zip(answers, scores, strict=True)), self.pool.keys)
        self._rated_on, self._expected = count, typical_rates(answers, self._rates)
        self._stale.update(answered)

    def model(self, concept: int) -> LiveModel:
        """The concept's model, once it has taken in all that the policy was told."""
        start, rows = self._starts[concept], self.pool.rows
        if concept not in self._models:
            scores = {name: values[rows] for name, values in start.scores.items()}
            evidence = start.evidence.among(rows)
            self._models[concept] = LiveModel(self.pool.mapped, scores, evidence, start.frequency)
            self._stale.add(concept)
        model = self._models[concept]
        if concept in self._stale and model.update(self._answers[concept].among(rows), self._rates):
            self._shortlists.pop(concept, None)
        self._stale.discard(concept)
        return model

    def _outlook(self, concept: int) -> Outlook:
        if concept not in self._outlooks:
            bands = self.model(concept).bands
            self._outlooks[concept] = labelling_outlook(bands, self._expected, self._timings)
        return self._outlooks[concept]

    def _next_page(self, concept: int) -> BrowseTask | None:
        model, is_open = self.model(concept), self.cells.open[self.pool.rows, concept]
        listed = self._shortlists.get(concept, self.pool.rows[:0])
        listed = listed[is_open[listed]]
        if len(listed) < min(self._page_size, is_open.sum()):
            size = self._page_size * (1 + int(model.labels_until_retraining / self._page_size))
            listed = shortlist(model, ~is_open, self._expected, self._timings, size)
        self._shortlists[concept] = listed
        page = self.pool.rows[listed[: self._page_size]].tolist()
        return BrowseTask(concept, tuple(page)) if page else None
