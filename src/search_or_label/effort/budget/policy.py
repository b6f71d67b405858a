"""The policy that spends a budget: always the page that adds the most accuracy for its time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import Bools, Excerpt, Floats, Ints, Keys, Rows
from search_or_label.effort.budget.model import LiveModel
from search_or_label.effort.budget.value import Shortlist, seconds_to_answer, shortlist
from search_or_label.effort.policy import Answer, BrowseTask, Policy, Task
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings
from search_or_label.models.basis import LANDMARKS, MappedPhotos
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores
from search_or_label.models.linear import sigmoid
from search_or_label.models.sampling import sample
from search_or_label.quality.annotators import (
    Rates,
    estimate_rates,
    typical_rates,
    weight_of_evidence,
)
from search_or_label.study.answers import Answers
from search_or_label.study.relations import Relations

MOST_PHOTOS = 100_000
"""Of a larger collection, the policy considers a random sample of this size."""

LEAST_GAIN_PER_HOUR = 0.05
PAGE_SIZE = 24

_MOST_COORDINATES = 2**26
"""What the policy keeps in memory for all photos and spaces together: 256 MB."""
_UNANSWERED_DISCOUNT = 0.6
"""A page is worth less for each of the same concept whose answer it could not learn from."""
_FEWEST_TO_RATE, _RATE_AGAIN_AFTER = 200, 1.25
"""People's error rates are fitted from so many answers on, and again as the answers grow so."""


class BudgetPolicy(Policy):
    """Browse the photos that teach the tuned learner most, until that no longer pays.

    Where people turn out to err, a second look at doubtful answers competes by the same measure.

    Args:
        spaces: The features, (photos, d) for each space.
        keys: (photos,)
        free_scores: For each concept, the scores of whichever free models it has.
        tagged: For each concept, (photos,) which photos carry its tag.
        machines: For each concept, what each machine says of each photo.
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
        machines: Sequence[Sequence[Floats]] | None = None,
        relations: Relations | None = None,
        timings: Timings | None = None,
        page_size: int = PAGE_SIZE,
    ) -> None:
        super().__init__(len(keys), len(free_scores), relations)
        self.least_gain_per_hour = LEAST_GAIN_PER_HOUR
        self._timings, self._page_size = timings or Timings(), page_size
        self._pool = np.sort(sample(np.ones(len(keys), dtype=bool), keys, MOST_PHOTOS))
        self._keys = keys[self._pool]
        landmarks = min(LANDMARKS, _MOST_COORDINATES // (len(self._pool) * len(spaces)))
        mapped = [
            MappedPhotos(Excerpt(space, self._pool), self._keys, landmarks, keep=MOST_PHOTOS)
            for space in spaces
        ]
        blank = Evidence.blank(self._keys)
        self._models = [
            LiveModel(
                mapped,
                {model: scores[model][self._pool] for model in FREE_MODELS if model in scores},
                replace(
                    blank,
                    tagged=tagged[concept][self._pool] if tagged else blank.tagged,
                    machines=[said[self._pool] for said in machines[concept]] if machines else (),
                ),
            )
            for concept, scores in enumerate(free_scores)
        ]
        self._shortlists: dict[int, Shortlist] = {}
        self._answers = [Answers.none(len(keys))] * len(free_scores)
        self._rates: dict[str, Rates] = {}
        self._expected, self._rated_on = Rates(), 0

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

    def recall(self, concept: int, answers: Answers) -> None:
        """Take all the answers about a concept in place of those that the policy was told."""
        self._answers[concept] = answers
        self._models[concept].may_be_stale = True

    def weights(self, concept: int) -> Floats:
        """Return every photo's weight of evidence, by the error rates as they seem now."""
        return weight_of_evidence(self._answers[concept], self._rates)

    def _learn(self, answer: Answer) -> None:
        task = answer.task
        for concept in [task.concept] if isinstance(task, BrowseTask) else range(len(self._models)):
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
        pages = {concept: self._next_page(concept) for concept in range(len(self._models))}
        rates = {concept: page.gain_per_hour for concept, page in pages.items() if len(page.photos)}
        paying = [concept for concept, rate in rates.items() if rate >= self.least_gain_per_hour]
        if not paying:
            return self._second_look(self.least_gain_per_hour / SECONDS_PER_HOUR, 1)
        out = Counter(task.concept for task in self._outstanding if isinstance(task, BrowseTask))
        concept = max(paying, key=lambda c: rates[c] * _UNANSWERED_DISCOUNT ** out[c])
        page, model = pages[concept], self._models[concept]
        own_tags = model.tag_gains(sigmoid(model.log_odds[page.photos]), self._expected)
        to_beat = (page.gains.sum() + own_tags.sum()) / page.seconds.sum()
        new_photos = BrowseTask(concept, tuple(self._pool[page.photos].tolist()))
        return self._second_look(to_beat, self._page_size // 3) or new_photos

    def _second_look(self, to_beat: float, fewest: int) -> BrowseTask | None:
        """The best page of doubtful answers that each gain more than `to_beat` in a second."""
        best, most = None, 0.0
        for concept in range(len(self._models)) if self._expected.errs else ():
            photos, chances = self._doubtful(concept)
            gains = self._models[concept].tag_gains(chances, self._expected)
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
        model = self._model(concept)
        photos, chances = self._pool[model.open_to_doubt], model.chances[model.open_to_doubt]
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
        answers = [own.among(self._pool) for own in self._answers]
        scores = [self._model(concept).log_odds for concept in range(len(answers))]
        self._rates = estimate_rates(list(zip(answers, scores, strict=True)), self._keys)
        self._rated_on, self._expected = count, typical_rates(answers, self._rates)
        for model in self._models:
            model.may_be_stale = True

    def _model(self, concept: int) -> LiveModel:
        model = self._models[concept]
        if model.may_be_stale and model.update(
            self._answers[concept].among(self._pool), self._rates
        ):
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
                self._expected,
                self._keys,
                self._timings,
                pages * self._page_size,
            )
        self._shortlists[concept] = listed
        return listed[: self._page_size]
