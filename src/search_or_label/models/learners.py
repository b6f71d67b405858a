"""The learners that the `learner` setting can name."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from search_or_label.arrays import held_if_small
from search_or_label.models import paper, tuned, tuned_fusion
from search_or_label.models.concept_model import ConceptModel
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.spaces import FeatureSpace


class Learner(ABC):
    """Trains a concept's parts within each space, and then finds the weights that combine them.

    A training method returns each part's scores and parameters, as `parts` describes. A part that
    the evidence does not allow is left out. Those that learn from the photos are out-of-fold.
    """

    name: str
    gives_log_odds: bool
    """Whether `best` is on that scale."""

    @abstractmethod
    def train_free(self, space: FeatureSpace, concept: int, evidence: Evidence) -> Scores:
        """The `search` and `tag` models, which no label affects.

        With `search` come `web_held_out` and `web_is_result`: cross-validated scores of its
        training examples, and 1 for those that are search results.
        """

    @abstractmethod
    def train_labelled(self, space: FeatureSpace, evidence: Evidence, free: Scores) -> Scores:
        """What `best` learns from the labels."""

    @abstractmethod
    def train_compared(self, space: FeatureSpace, evidence: Evidence, trained: Scores) -> Scores:
        """What the papers' tables need besides."""

    @abstractmethod
    def fuse(self, spaces: Sequence[Scores], evidence: Evidence) -> ConceptModel:
        """Combine what was trained in each space."""


class PaperLearner(Learner):
    name, gives_log_odds = "paper", False

    def train_free(self, space: FeatureSpace, concept: int, evidence: Evidence) -> Scores:
        view = space.view(concept)
        return paper.train_free(replace(view, photos=held_if_small(view.photos)), evidence)

    def train_labelled(self, space: FeatureSpace, evidence: Evidence, free: Scores) -> Scores:
        return paper.train_annotation(held_if_small(space.features), evidence)

    def train_compared(self, space: FeatureSpace, evidence: Evidence, trained: Scores) -> Scores:
        return {}

    def fuse(self, spaces: Sequence[Scores], evidence: Evidence) -> ConceptModel:
        return paper.fuse(spaces, evidence)


class TunedLearner(Learner):
    name, gives_log_odds = "tuned", True

    def train_free(self, space: FeatureSpace, concept: int, evidence: Evidence) -> Scores:
        return tuned.train_free(space.mapped, space.view(concept), evidence)

    def train_labelled(self, space: FeatureSpace, evidence: Evidence, free: Scores) -> Scores:
        informed = tuned.train_informed(space.mapped, evidence, free)
        regional = tuned.train_regional(space, evidence, free | informed)
        trained = informed | regional
        return trained | tuned.train_handpicked(space.mapped, evidence, free | trained)

    def train_compared(self, space: FeatureSpace, evidence: Evidence, trained: Scores) -> Scores:
        return tuned.train_annotation(space.mapped, evidence, trained)

    def fuse(self, spaces: Sequence[Scores], evidence: Evidence) -> ConceptModel:
        return tuned_fusion.fuse(spaces, evidence)


LEARNERS = {learner.name: learner for learner in (PaperLearner(), TunedLearner())}
