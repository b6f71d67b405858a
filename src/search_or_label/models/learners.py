"""The learners that the `learner` setting can name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from search_or_label.models import paper, tuned, tuned_fusion
from search_or_label.models.evidence import Evidence, Scores, SpaceView
from search_or_label.models.fitted import FittedModel


@dataclass(frozen=True)
class Learner:
    """Turns evidence into a model, first within each space and then across them."""

    train: Callable[[SpaceView, Evidence], Scores]
    """Scores every photo with each of `MODELS` that the evidence allows; see `parts`.

    `tag` and `annotation` are out-of-fold. With `search` come `web_held_out` and `web_is_result`:
    cross-validated scores of its training examples, and 1 for those that are search results.
    """
    fuse: Callable[[Sequence[Scores], Evidence], FittedModel]
    """Finds the weights that combine what `train` gave for each space."""

    def scores(self, views: Sequence[SpaceView], evidence: Evidence) -> Scores:
        """Train in every space, and score the collection with the result."""
        spaces = [self.train(view, evidence) for view in views]
        return self.fuse(spaces, evidence).score_collection(spaces, evidence)


LEARNERS = {
    "paper": Learner(paper.train, paper.fuse),
    "tuned": Learner(tuned.train, tuned_fusion.fuse),
}
