"""The learners that the `learner` setting can name."""

from search_or_label.models import paper, tuned
from search_or_label.models.evidence import Learner

LEARNERS: dict[str, Learner] = {"paper": paper, "tuned": tuned}
