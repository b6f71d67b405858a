"""What a run keeps of its assessment besides quality.csv: for the verdict and the report."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from search_or_label.arrays import NOT_JUDGED, Floats, Keys
from search_or_label.files import read_json
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.layout import Layout
from search_or_label.project.assessment import Assessment
from search_or_label.quality.decisions import Decision
from search_or_label.quality.overview import Prospects
from search_or_label.quality.probe import uniform
from search_or_label.quality.weighing import Belief
from search_or_label.sampling import keys_of

SHOWN = 8


class Showcase(BaseModel):
    """Photos, by their places in the catalogue."""

    finds: list[int]
    above_cut: list[int]
    below_cut: list[int]
    misses: list[int]

    @classmethod
    def of(cls, scores: Floats, decision: Decision, belief: Belief, keys: Keys) -> Self:
        order = np.argsort(-np.nan_to_num(scores, nan=-np.inf), kind="stable")
        is_open = (decision.labels == NOT_JUDGED) & ~np.isnan(scores)
        tagged, above = (order[own[order]] for own in (decision.tagged, decision.tagged & is_open))
        below = order[(is_open & ~decision.tagged)[order]]
        # Drawn by their chances, so that they stand for all misses and not only for the nearest.
        further = below[SHOWN // 2 :]
        misses = further[
            np.sort(np.argsort(uniform(keys[further]) / belief.chance[further] ** 2)[:SHOWN])
        ]
        spread = np.unique(np.linspace(0, len(tagged) - 1, min(SHOWN, len(tagged))).astype(int))
        return cls(
            finds=tagged[spread].tolist(),
            above_cut=above[-SHOWN // 2 :].tolist(),
            below_cut=below[: SHOWN // 2].tolist(),
            misses=misses.tolist(),
        )


class AssessedConcept(BaseModel):
    positives: float
    """How many photos are expected to show it."""
    seconds_unanswered: float
    """The time to browse the photos that nobody has answered for."""
    showcase: Showcase


class Assessed(BaseModel):
    concepts: dict[str, AssessedConcept]
    """By name."""
    prospects: Prospects
    notices: list[str]

    @classmethod
    def of(cls, assessment: Assessment) -> Self:
        scored, concepts = assessment.scored, {}
        timings, keys = Timings(**dict(scored.config.timings)), keys_of(scored.images, 0)
        for n, (concept, belief) in enumerate(
            zip(scored.concepts, assessment.beliefs, strict=True)
        ):
            unanswered = belief.chance[~scored.settled[n].answered]
            concepts[concept.name] = AssessedConcept(
                positives=belief.chance.sum(),
                seconds_unanswered=browsing_seconds(len(unanswered), unanswered.sum(), timings),
                showcase=Showcase.of(scored.scores[n], assessment.decisions[n], belief, keys),
            )
        return cls(concepts=concepts, prospects=assessment.prospects, notices=assessment.notices)

    @classmethod
    def read(cls, layout: Layout) -> Self:
        return cls.model_validate(read_json(layout.assessed))
