"""One concept's tuned model, kept up to date while its labels arrive."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Ints, States
from search_or_label.labels.annotators import Rates, anybody_errs
from search_or_label.labels.answers import LABELS_FILE, Answers
from search_or_label.models import tuned
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores
from search_or_label.models.from_photos import PRIOR_LOG_ODDS
from search_or_label.models.parts import INFORMED
from search_or_label.models.tuned_fusion import fuse
from search_or_label.quality.estimates import Bands
from search_or_label.quality.outlook import Stakes
from search_or_label.quality.thresholds import best_threshold, final_tags
from search_or_label.quality.weighing import Belief

_RETRAIN_AFTER = 0.2
"""The share by which the labels, or the positives, must change. It keeps the total cost linear."""
_MOST_LOOKS = 4


class LiveModel:
    """The `best` model of one concept, and the tags that it gives.

    Attributes:
        log_odds: (photos,) As of the last training.
        labels, belief, tagged, bands, stakes: As of the last answer.
        open_to_doubt: The photos that may be asked about again, once somebody has been seen to err.
    """

    def __init__(
        self,
        spaces: Callable[[], Sequence[MappedPhotos]],
        scores: Scores,
        learnt: Evidence,
        frequency: float | None = None,
    ) -> None:
        """`scores` has the free models, and may have the `best` that was made from `learnt`."""
        self._spaces, self._frequency = spaces, frequency
        self._free = {model: scores[model] for model in FREE_MODELS if model in scores}
        self._evidence, self.keys = learnt, learnt.keys
        self._shares: Floats | None = None
        self.log_odds = scores["best"] if "best" in scores else self._train()
        self.open_to_doubt: Ints = np.zeros(0, dtype=int)

    @property
    def labels_until_retraining(self) -> float:
        return _RETRAIN_AFTER * int((self._evidence.labels != NOT_JUDGED).sum())

    def update(self, answers: Answers, rates: Mapping[str, Rates], *, now: bool = False) -> bool:
        """Weigh the answers, retrain `now` or if enough has changed, and say whether it did."""
        labels = answers.latest()
        self.open_to_doubt = self.open_to_doubt[:0]
        self.belief = Belief.of(answers, self.log_odds, rates, frequency=self._frequency)
        if anybody_errs(answers, rates):
            self.open_to_doubt = _open_to_doubt(answers)
            labels = np.where(labels == NOT_JUDGED, labels, self.belief.chance > 0.5)
        if is_due := now or self._has_changed_enough(labels):
            self._evidence = replace(self._evidence, labels=labels.astype(np.int8))
            self.log_odds = self._train()
            self.belief = Belief.of(answers, self.log_odds, rates, frequency=self._frequency)
        threshold = best_threshold(self.log_odds, labels, self.belief)
        self.labels, self.tagged = labels, final_tags(self.log_odds, labels, threshold)
        self.bands = Bands.of(self.log_odds, self.tagged, labels != NOT_JUDGED, self.belief)
        self.stakes = Stakes.of(self.bands)
        return is_due

    def _has_changed_enough(self, labels: States) -> bool:
        known = self._evidence.labels
        new_positives = ((labels == PRESENT) != (known == PRESENT)).sum()
        return bool(
            (labels != known).sum() > self.labels_until_retraining
            or new_positives > _RETRAIN_AFTER * (known == PRESENT).sum()
        )

    def coordinates(self, photos: Ints) -> Floats:
        """Place photos in all the spaces at once, each as large as its share in the model."""
        spaces = self._spaces()
        shares = np.full(len(spaces), 1 / len(spaces)) if self._shares is None else self._shares
        pairs = zip(spaces, np.sqrt(shares).tolist(), strict=True)
        return np.hstack([space[photos] * scale for space, scale in pairs])

    def _train(self) -> Floats:
        mapped = self._spaces() if (self._evidence.labels != NOT_JUDGED).any() else ()
        labelled = [tuned.train_informed(space, self._evidence, self._free) for space in mapped]
        spaces = [self._free, *labelled]
        model = fuse(spaces, self._evidence)
        if INFORMED in model.shares:
            self._shares = model.shares[INFORMED][WHOLE]
        no_model = np.full(len(self._evidence.keys), PRIOR_LOG_ODDS, dtype=np.float32)
        return model.score_collection(spaces, self._evidence).get("best", no_model)


def _open_to_doubt(answers: Answers) -> Ints:
    """The labels file is corrected in review, and an implied answer through its source."""
    in_file = np.array([name == LABELS_FILE for name in answers.names], dtype=bool)
    looks = answers.rows(~answers.implied & ~in_file[answers.annotators]).counts()
    return np.flatnonzero((looks > 0) & (looks < _MOST_LOOKS) & (answers.corrected == NOT_JUDGED))
