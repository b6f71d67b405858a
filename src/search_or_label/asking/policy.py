"""The policy that spends a budget: always the pages that add the most F1 for their time.

It is a function of the tags, their model, and the pages that people have in hand. So it follows
every correction, import and undo, and a restart loses nothing.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints
from search_or_label.asking.tasks import BrowseTask, drawn_pages
from search_or_label.asking.value import Pool, shortlist, varied
from search_or_label.labels.annotators import has_proved_itself
from search_or_label.labels.answers import LABELS_FILE
from search_or_label.labels.stacks import one_per_stack, with_stacks
from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.quality.batches import FEWEST_CHECKS
from search_or_label.quality.drawing import draw, uniform
from search_or_label.quality.outlook import LEAST_GAIN_PER_HOUR, F1Terms, seconds_to_answer
from search_or_label.quality.probe import PROBE_SIZE, draw_probe
from search_or_label.quality.tags import Tags
from search_or_label.ranking import highest

PAGE_SIZE = 24
_ROUND_AS_SHARE_OF_LABELS, _MOST_PAGES_A_ROUND = 0.2, 16
"""A model that has many labels changes little with the next page, so several are chosen at once."""
_UNANSWERED_DISCOUNT = 0.6
"""A page is worth less for each of the same concept whose answer it could not learn from."""
_HOPELESS = 0.05
"""A model that has led to no find, and expects fewer than this share on its page, may be blind."""
_ANSWERS_TO_EXPLORE = 100
"""Unless a free model leads the way, the first finds may be of only one of the concept's kinds."""
_SHARE_TO_BEAT = 1 / 3
"""What a second look adds is sure. Most of what a new page promises is the model's own hope."""
_MOST_LOOKS = 4
"""How often one photo is asked about for one concept."""
_PROBE_AS_SHARE_OF_LABELS, _LARGEST_PROBE, _FEWEST_ON_A_PROBE_PAGE = 0.1, 2 * PROBE_SIZE, 12


@dataclass(frozen=True)
class BudgetPolicy:
    """Chooses pages for one state of a study.

    Attributes:
        reserved: The pages that are handed out or ready, and not answered yet.
        carries_on: Whether to go on asking where that no longer pays.
    """

    tags: Tags
    reserved: Collection[BrowseTask] = ()
    page_size: int = PAGE_SIZE
    carries_on: bool = False

    def next_pages(self) -> list[BrowseTask]:
        """The next round of pages, all of one concept. There are none once nothing pays.

        Where people err, a second look at doubtful answers competes by the same measure.
        """
        in_hand = Counter(page.concept for page in self.reserved)
        outlooks = self.tags.outlooks
        worth = {
            concept: outlook.first_rate * _UNANSWERED_DISCOUNT ** in_hand[concept]
            for concept, outlook in enumerate(outlooks)
            if outlook.pays or self.carries_on
        }
        for concept in sorted(worth, key=worth.__getitem__, reverse=True):
            if pages := self.pages_of(concept):
                to_beat = _SHARE_TO_BEAT * outlooks[concept].first_rate
                return self._second_look(to_beat, fewest=self.page_size // 3) or pages
        return self._second_look(0 if self.carries_on else LEAST_GAIN_PER_HOUR, fewest=1)

    def pages_of(self, concept: int) -> list[BrowseTask]:
        """The next round for one concept, whether or not it pays."""
        if check := self._check_of_batches(concept):
            return check
        is_open, described = self._open(concept), self.tags.model.frames.described
        pool = Pool.of(self.tags, concept, one_per_stack(self._stacks, is_open, described))
        asked = ~is_open[pool.photos]
        if asked.all():
            return []
        labels = self.tags.labels[concept]
        further = int(_ROUND_AS_SHARE_OF_LABELS * labels.seen / self.page_size)
        size = self.page_size * min(1 + further, _MOST_PAGES_A_ROUND)
        chosen = shortlist(pool, asked, self.tags.expected_rates, self.tags.timings, size)
        if explored := int(self._share_to_explore(concept, pool.chances[chosen]) * len(chosen)):
            kept = chosen[: len(chosen) - explored]
            asked[kept] = True
            others = varied(pool, asked, explored)
            chosen = np.insert(kept, np.arange(len(others)) + 1, others)
        photos = pool.photos[chosen].tolist()
        starts = range(0, len(photos), self.page_size)
        return [BrowseTask(concept, tuple(photos[at : at + self.page_size])) for at in starts]

    def probe_pages(self, concept: int) -> list[BrowseTask]:
        """The policy's picks cannot measure its models, so a random sample keeps pace with them."""
        size = min(int(_PROBE_AS_SHARE_OF_LABELS * self.tags.labels[concept].seen), _LARGEST_PROBE)
        if size < _FEWEST_ON_A_PROBE_PAGE:
            return []
        described = np.flatnonzero(one_per_stack(self._stacks, self.tags.model.frames.described))
        scores = {name: all_[described] for name, all_ in self.tags.model[concept].scores.items()}
        rows, chances = draw_probe(scores, self.tags.keys[described], size)
        is_open = self._open(concept)[described[rows]]
        if is_open.sum() < _FEWEST_ON_A_PROBE_PAGE:
            return []
        return drawn_pages(concept, described[rows][is_open], chances[is_open], self.page_size)

    @property
    def _stacks(self) -> Ints:
        return self.tags.labels.finder.stacks

    def _check_of_batches(self, concept: int) -> list[BrowseTask]:
        """A random page of the batches that leave the figures in doubt, unless one is in hand."""
        tags = self.tags.without_promise(concept)
        if not len(tags.to_check):
            return []
        doubted, in_hand = np.zeros_like(tags.tagged), self._in_hand(concept)
        doubted[tags.to_check] = True
        doubted &= self.tags.model.frames.described
        photos = np.flatnonzero(one_per_stack(self._stacks, doubted & ~in_hand))
        if not len(photos) or np.sum(doubted & in_hand) >= FEWEST_CHECKS:
            return []
        rows, chances = draw(np.ones(len(photos)), uniform(self.tags.keys[photos]), self.page_size)
        (page,) = drawn_pages(concept, photos[rows], chances, self.page_size)
        return [replace(page, checks_batches=True)]

    def _share_to_explore(self, concept: int, chances: Floats) -> float:
        """How much of a round goes to photos of other kinds than the model would ask about."""
        labels = self.tags.labels[concept]
        if not labels.found and chances.mean() < _HOPELESS:
            return 0.5
        if not 0 < labels.seen < _ANSWERS_TO_EXPLORE:
            return 0
        free = self.tags.model[concept].scores
        is_led = any(has_proved_itself(free.get(model), labels.answers) for model in FREE_MODELS)
        return 0 if is_led else 0.25

    def _in_hand(self, concept: int) -> Bools:
        in_hand = np.zeros(len(self.tags.keys), dtype=bool)
        for page in self.reserved:
            if page.concept == concept:
                in_hand[list(page.images)] = True
        return with_stacks(in_hand, self._stacks)

    def _open(self, concept: int) -> Bools:
        """An answer counts for a whole stack, so only one of its photos is asked about."""
        labels = self.tags.labels[concept]
        unanswered = ~(labels.answered | self._in_hand(concept)) & self.tags.model.frames.described
        is_open = one_per_stack(self._stacks, unanswered)
        if len(denied := labels.denied_in_part):
            # After a no to a crop, the rest of the photo waits unless it would be tagged.
            fresh = is_open.copy()
            fresh[denied] &= self.tags.without_promise(concept).tagged[denied]
            return fresh if fresh.any() else is_open
        return is_open

    def _second_look(self, to_beat: float, fewest: int) -> list[BrowseTask]:
        """The best page of doubtful answers that each gain more F1 than `to_beat` in an hour."""
        rates = self.tags.expected_rates
        if not rates.errs:
            return []
        best, most = [], 0.0
        for concept in self.tags.labels.with_answers:
            tags, photos = self.tags.without_promise(concept), self._open_to_doubt(concept)
            chances = tags.belief.chance[photos]
            # An answer that stands is a tag however unlikely it is, so those are worth most.
            gains = F1Terms.of(tags.bands).gain_of_answers(chances, rates, tags.tagged[photos])
            gains *= 1 - rates.habit
            an_hour = (
                SECONDS_PER_HOUR * gains / seconds_to_answer(chances, rates, self.tags.timings)
            )
            size = min(self.page_size, int(np.sum(an_hour > to_beat)))
            page = highest(an_hour, size)
            if size >= max(fewest, 1) and gains[page].sum() > most:
                answers = tags.labels.answers.among(photos[page])
                author = answers.names[int(np.bincount(answers.annotators).argmax())]
                best = [BrowseTask(concept, tuple(photos[page].tolist()), author)]
                most = gains[page].sum()
        return best

    def _open_to_doubt(self, concept: int) -> Ints:
        """The labels file is corrected in review, and an implied answer through its source."""
        labels = self.tags.labels[concept]
        answers = labels.answers.independent
        is_file = np.array([name == LABELS_FILE for name in answers.names], dtype=bool)
        looks = answers.rows(~is_file[answers.annotators]).counts()
        is_free = ~self._in_hand(concept) & self.tags.model.frames.described
        is_free &= answers.corrected == NOT_JUDGED
        is_free[labels.denied_in_part] = is_free[labels.batches.photos] = False
        return np.flatnonzero((looks > 0) & (looks < _MOST_LOOKS) & is_free)
