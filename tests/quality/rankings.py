"""Synthetic scores whose true average precision is known."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import NOT_JUDGED
from search_or_label.models.evidence import Evidence
from search_or_label.ranking import average_precision


@dataclass
class Ranked:
    present: np.ndarray
    keys: np.ndarray
    scores: dict

    @classmethod
    def draw(cls, seed, photos=4000, prevalence=0.05, **separations):
        rng = np.random.default_rng(seed)
        present = rng.random(photos) < prevalence
        scores = {name: rng.normal(size=photos) + d * present for name, d in separations.items()}
        return cls(present, rng.integers(2**64, size=photos, dtype=np.uint64), scores)

    def ap(self, model):
        return average_precision(self.present, self.scores[model])

    def evidence(self, judged=(), tagged=None):
        labels = np.full(len(self.keys), NOT_JUDGED, dtype=np.int8)
        labels[list(judged)] = self.present[list(judged)]
        return Evidence(
            self.keys, labels, np.zeros_like(self.present) if tagged is None else tagged
        )

    def tags(self, recall, precision):
        rng = np.random.default_rng(self.keys[0])
        odds = self.present.mean() / (1 - self.present.mean())
        wrong = recall * odds * (1 - precision) / precision
        return rng.random(len(self.keys)) < np.where(self.present, recall, wrong)
