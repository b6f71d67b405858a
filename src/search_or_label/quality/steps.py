"""Next steps other than labelling by the budget: reviews, audits, and the first of a long list."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Ints
from search_or_label.labels.timing import Timings
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.deliveries import answers_for
from search_or_label.quality.outlook import LONGEST_STEP_SECONDS, Outlook, Step, review_outlook
from search_or_label.quality.promises import PlacedAudit
from search_or_label.settings.study import Promise

_USUAL_FOR_RECALL = 1000
"""Answers, for the minutes of an audit that has not begun."""


def by_the_stakes(outlooks: Sequence[Outlook], wrong_tags: Mapping[int, float]) -> list[Outlook]:
    """Nobody checks every term of a long list, so there a minute counts by the wrong tags."""
    usual = max(float(np.mean([1, *wrong_tags.values()])), 1)
    return [
        outlook._replace(first_rate=outlook.first_rate * wrong_tags.get(concept, 0) / usual)
        for concept, outlook in enumerate(outlooks)
    ]


def first_to_label(steps: Sequence[Step], outlooks: Sequence[Outlook]) -> list[int]:
    """The concepts for the next ten minutes or so, the most urgent first."""
    due = [concept for concept, step in enumerate(steps) if step.kind == "label"]
    due.sort(key=lambda concept: -outlooks[concept].first_rate)
    ends = np.cumsum([steps[concept].outlook.seconds for concept in due])
    return due[: max(int(np.searchsorted(ends, LONGEST_STEP_SECONDS)), 1)]


def review_if_better(tags: ConceptTags, step: Step, timings: Timings) -> Step:
    asked = (tags.labels.states != NOT_JUDGED) & tags.labels.asked
    wrong = np.abs(tags.tagged[asked] - tags.belief.chance[asked])
    review = review_outlook(tags.bands, wrong, tags.tagged[asked], timings)
    return Step("review", review) if review.pays and review.gain > step.outlook.gain else step


def audit_steps(
    promise: Promise, begun: PlacedAudit | None, counts: Ints, timings: Timings
) -> list[Step]:
    """An audit's time, shared out among the concepts by their `counts` of tags."""
    answers = begun.audit.answers_left if begun else math.inf
    if not 0 < answers < math.inf:
        answers = answers_for(promise, len(counts)) or _USUAL_FOR_RECALL
    shares = answers * timings.t_p * counts / max(counts.sum(), 1)
    return [Step("audit", Outlook(0.0, seconds)) if seconds else Step() for seconds in shares]
