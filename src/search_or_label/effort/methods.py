"""The registry of policies that have a person settle every label."""

from collections.abc import Callable

from search_or_label.effort.baselines import Browsing, Tagging
from search_or_label.effort.hybrid import Hybrid
from search_or_label.effort.hybrid_paper import PaperHybrid
from search_or_label.effort.job import Job
from search_or_label.effort.policy import Policy

METHODS: dict[str, Callable[[Job], Policy]] = {
    "tag": Tagging,
    "browse": Browsing,
    "hybrid_paper": PaperHybrid,
    "hybrid": Hybrid,
}
