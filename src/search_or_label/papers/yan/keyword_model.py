"""The chance that an image has a keyword, given its features and what is known of its others.

The log-odds are the keyword's frequency, plus a network's correction times the trust that such
corrections have earned on images that the network had not yet seen. With useless features the
trust falls to zero, and the frequencies alone decide.
"""

import numpy as np
from scipy.special import betaln

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.models.linear import sigmoid
from search_or_label.papers.yan.keyword_network import KeywordNetwork
from search_or_label.papers.yan.policy import Cells

_FIRST_GUESS_OF_KEYWORDS = 2.0
_STEPS_PER_ROUND = 40
_SMALLEST_BATCH = 64
_DRAWS_PER_NEW_IMAGE = 8
_FIRST_TRUST = 0.5
_EVIDENCE_KEPT = 0.7
_MOST_SHOWN = 4.0


def keyword_frequencies(positives: Ints, judged: Ints) -> Floats:
    """Estimate how common each keyword is from (concepts,) counts, by empirical Bayes.

    A keyword seen once in ten images is worth browsing for only if keywords differ widely in
    frequency. So all are drawn towards their mean, as strongly as fits the counts best.
    """
    first_guess = min(_FIRST_GUESS_OF_KEYWORDS, len(judged) / 2)
    mean = (positives.sum() + first_guess / 2) / (judged.sum() + len(judged) / 2)
    strengths = np.geomspace(1, 1e4, 25)[:, None]
    alpha, beta = strengths * mean, strengths * (1 - mean)
    fit = (betaln(alpha + positives, beta + judged - positives) - betaln(alpha, beta)).sum(axis=1)
    weights = np.exp(fit - fit.max())
    return weights @ ((alpha + positives) / (strengths + judged)) / weights.sum()


class KeywordModel:
    """The chances of all keywords.

    It learns from finished images only, as the judged cells of the others were chosen as likely.

    Attributes:
        trust: The factor on the network's corrections; near 1 where they are well calibrated.
    """

    def __init__(self, features: Floats, cells: Cells, seed: int) -> None:
        concepts = cells.open.shape[1]
        self.trust = _FIRST_TRUST
        self._evidence = 1.0
        self._features, self._cells = features, cells
        self._rng = np.random.default_rng([seed, 1])
        self._network = KeywordNetwork(features.shape[1], concepts, self._rng)
        self._examples: Ints = np.empty(0, dtype=int)
        self._positives = np.zeros(concepts, dtype=int)
        self._judged = np.zeros(concepts, dtype=int)
        self._update_prior()

    @property
    def examples(self) -> int:
        """How many images it has learned from."""
        return len(self._examples)

    def chances(self, images: Ints) -> Floats:
        """Return (len(images), concepts) probabilities, meaningful for the unjudged cells."""
        corrections = self._corrections(images, self._cells.judged[images])
        return sigmoid(self._prior + self.trust * corrections)

    def learn(self, images: Ints) -> None:
        """Test the network on newly finished images, then train it on them and the earlier ones."""
        self._update_trust(images)
        self.remember(images)
        steps = min(_STEPS_PER_ROUND, len(images))
        size = max(_SMALLEST_BATCH, len(images) * _DRAWS_PER_NEW_IMAGE // steps)
        for batch in self._rng.choice(self._examples, (steps, size)):
            shown, guessed = self._split(batch)
            present = self._cells.present[batch]
            self._network.train(self._features[batch], present, shown, guessed, self._prior)

    def remember(self, images: Ints) -> None:
        """Count finished images, and keep them for the network's later training."""
        self._examples = np.concatenate([self._examples, images])
        self._positives += self._cells.present[images].sum(axis=0)
        self._judged += self._cells.judged[images].sum(axis=0)
        self._update_prior()

    def _corrections(self, images: Ints, shown: Bools) -> Floats:
        return self._network.corrections(self._features[images], self._cells.present[images], shown)

    def _update_prior(self) -> None:
        self._frequencies = keyword_frequencies(self._positives, self._judged).astype(np.float32)
        self._prior = np.log(self._frequencies) - np.log1p(-self._frequencies.clip(max=1 - 1e-6))

    def _split(self, images: Ints) -> tuple[Bools, Bools]:
        """Split judged cells at random into shown and guessed, like an image part way through.

        Common keywords are shown more often, since they are browsed first. The choice ignores
        the labels, so the network learns true conditional probabilities.
        """
        judged = self._cells.judged[images]
        progress = _MOST_SHOWN * self._rng.random((len(images), 1), np.float32)
        hidden_share = np.exp(-progress * np.sqrt(self._frequencies))
        hidden = self._rng.random(judged.shape, np.float32) < hidden_share
        return judged & ~hidden, judged & hidden

    def _update_trust(self, images: Ints) -> None:
        """Fit the trust by Newton's method, with its last value as the prior."""
        shown, guessed = self._split(images)
        corrections = self._corrections(images, shown) * guessed
        present = self._cells.present[images]
        last, evidence = self.trust, max(1.0, _EVIDENCE_KEPT * self._evidence)
        for _ in range(5):
            p = sigmoid(self._prior + self.trust * corrections)
            slope = float(np.sum(corrections * (p - present))) + evidence * (self.trust - last)
            self._evidence = float(np.sum(np.square(corrections) * p * (1 - p))) + evidence
            self.trust = min(max(self.trust - slope / self._evidence, 0.0), 1.0)
