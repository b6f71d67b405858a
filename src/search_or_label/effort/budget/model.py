"""One concept's tuned model, kept up to date while its labels arrive."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Ints
from search_or_label.effort.budget.value import wrong_tags_avoided
from search_or_label.models import tuned
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.from_photos import PRIOR_LOG_ODDS
from search_or_label.models.linear import sigmoid
from search_or_label.models.parts import INFORMED
from search_or_label.models.tuned_fusion import fuse
from search_or_label.quality.annotators import Rates, anybody_errs
from search_or_label.quality.weighing import Belief
from search_or_label.study.answers import LABELS_FILE, Answers

_RETRAIN_AFTER = 0.2
"""The share by which the labels, or the positives, must change. It keeps the total cost linear."""
_MOST_LOOKS = 4


class LiveModel:
    """The `best` model of one concept.

    Attributes:
        log_odds: (photos,) As of the last training.
        chances: (photos,) Of presence, given the answers too, once somebody has been seen to err.
        open_to_doubt: The photos that may then be asked about again.
        may_be_stale: Set it when a label may have changed; `update` clears it.
    """

    def __init__(self, spaces: Sequence[MappedPhotos], free: Scores, unlabelled: Evidence) -> None:
        self._spaces, self._free = spaces, free
        self._evidence = unlabelled
        self._shares: Floats = np.full(len(spaces), 1 / len(spaces))
        self.log_odds = self._train()
        self.chances = sigmoid(self.log_odds)
        self.open_to_doubt: Ints = np.zeros(0, dtype=int)
        self.may_be_stale = False

    @property
    def labels_until_retraining(self) -> float:
        return _RETRAIN_AFTER * int((self._evidence.labels != NOT_JUDGED).sum())

    def update(self, answers: Answers, rates: Mapping[str, Rates]) -> bool:
        """Weigh the answers, retrain if enough has changed, and say whether it had."""
        self.may_be_stale, labels = False, answers.latest()
        self.open_to_doubt = self.open_to_doubt[:0]
        if anybody_errs(answers, rates):
            self.chances = Belief.of(answers, self.log_odds, rates).chance
            self.open_to_doubt = _open_to_doubt(answers)
            labels = np.where(labels == NOT_JUDGED, labels, self.chances > 0.5).astype(np.int8)
        known = self._evidence.labels
        new_positives = ((labels == PRESENT) != (known == PRESENT)).sum()
        if (labels != known).sum() <= self.labels_until_retraining and (
            new_positives <= _RETRAIN_AFTER * (known == PRESENT).sum()
        ):
            return False
        self._evidence = replace(self._evidence, labels=labels)
        self.log_odds = self._train()
        return True

    def tag_gains(self, chances: Floats, rates: Rates) -> Floats:
        """The F1 that an answer about photos with these chances adds through their own tags."""
        return wrong_tags_avoided(chances, rates) / (2 * max(self.chances.sum(), 1))

    def coordinates(self, photos: Ints) -> Floats:
        """Place photos in all the spaces at once, each as large as its share in the model."""
        scales = np.sqrt(self._shares).tolist()
        return np.hstack([s[photos] * scale for s, scale in zip(self._spaces, scales, strict=True)])

    def _train(self) -> Floats:
        labelled = [
            tuned.train_informed(space, self._evidence, self._free) for space in self._spaces
        ]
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
