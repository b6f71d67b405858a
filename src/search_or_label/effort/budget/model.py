"""One concept's tuned model, kept up to date while its labels arrive."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys, Labels
from search_or_label.models import tuned
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.from_photos import PRIOR_LOG_ODDS
from search_or_label.models.parts import INFORMED
from search_or_label.models.tuned_fusion import fuse

_RETRAIN_AFTER = 0.2
"""The share by which the labels, or the positives, must change. It keeps the total cost linear."""


class LiveModel:
    """The `best` model of one concept.

    Attributes:
        log_odds: (photos,) As of the last training.
        may_be_stale: Set it when a label may have changed; `update` clears it.
    """

    def __init__(
        self, spaces: Sequence[MappedPhotos], keys: Keys, free: Scores, tagged: Bools
    ) -> None:
        self._spaces, self._free = spaces, free
        self._evidence = Evidence(keys, np.full(len(keys), NOT_JUDGED, dtype=np.int8), tagged)
        self._shares: Floats = np.full(len(spaces), 1 / len(spaces))
        self.log_odds = self._train()
        self.may_be_stale = False

    @property
    def labels_until_retraining(self) -> float:
        return _RETRAIN_AFTER * int((self._evidence.labels != NOT_JUDGED).sum())

    def update(self, labels: Labels) -> bool:
        """Retrain if enough has changed, and say whether it had."""
        self.may_be_stale = False
        known = self._evidence.labels
        new_positives = ((labels == PRESENT) != (known == PRESENT)).sum()
        if (labels != known).sum() <= self.labels_until_retraining and (
            new_positives <= _RETRAIN_AFTER * (known == PRESENT).sum()
        ):
            return False
        self._evidence = Evidence(self._evidence.keys, labels, self._evidence.tagged)
        self.log_odds = self._train()
        return True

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
