"""The tags that would be exported, how good they are, and each concept's next step.

A run writes `Assessment.table` as quality.csv. `export` and `Study.quality` make the same table
from today's labels, and the labelling page makes its rows with the same functions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints, States
from search_or_label.errors import StudyError
from search_or_label.labels.annotators import Rates, estimate_rates, typical_rates
from search_or_label.labels.timing import Timings
from search_or_label.project.audits import VOID, largest_delivery, standing_audits
from search_or_label.project.scored import Scored
from search_or_label.quality.audit import usual_answers
from search_or_label.quality.calibration import is_calibrated
from search_or_label.quality.decisions import Decision, decide, weighed_labels
from search_or_label.quality.estimates import Bands, Quality, estimate_quality
from search_or_label.quality.outlook import Outlook, Step, review_outlook, within_budget
from search_or_label.quality.overview import Prospects
from search_or_label.quality.thresholds import Cut, cut_scores, was_sought_in_vain
from search_or_label.quality.weighing import Belief, weigh
from search_or_label.sampling import keys_of
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.study import ExportSettings, Promise

_FEWEST_AUDITED = 5
_DIGITS = 4


class Assessment:
    """Each list has an item a concept.

    Attributes:
        audits: Those that still hold.
        delivery: The tags of the promise in `settings`, if it has one and an audit backs it.
            Until then, the tags are those that its precision alone would give.
    """

    def __init__(
        self, scored: Scored, settings: ExportSettings, rates: Mapping[str, Rates] | None = None
    ) -> None:
        """`rates` are needed where `scored` has only some of the study's concepts."""
        self.scored, self.settings = scored, settings
        concepts, settled, scores = scored.concepts, scored.settled, scored.scores
        pairs = [(own.answers, best) for own, best in zip(settled, scores, strict=True)]
        if rates is None:
            rates = estimate_rates(pairs, keys_of(scored.images, scored.config.seed))
        self.rates = rates
        frequencies = [concept.expected_frequency for concept in concepts]
        self.beliefs = weigh(settled, scores, scored.relations, self.rates, frequencies)
        self.labels = [own.labels for own in settled]
        if scored.config.answers == "weigh":
            self.labels = weighed_labels(
                settled, self.beliefs, scored.relations, settings.precision
            )
        fixed = _by_key(settings.thresholds, concepts)
        self.cuts = [
            cut_scores(
                scores[n], self.labels[n], self.beliefs[n], settings.precision, fixed.get(key)
            )
            for n, key in enumerate(concept.key for concept in concepts)
        ]
        self.audits = standing_audits(scored)
        self.delivery = settings.promise and largest_delivery(scored, self.audits, settings.promise)

    @cached_property
    def decisions(self) -> list[Decision]:
        scored, fill = self.scored, not (self.settings.precision or self.settings.thresholds)
        found = decide(
            scored.scores, self.labels, self.beliefs, self.cuts, scored.relations, fill=fill
        )
        if not (delivery := self.delivery):
            return found
        return [
            _as_delivered(own, scored.scores[n], delivery.tagged(scored, n), delivery.promise)
            for n, own in enumerate(found)
        ]

    @cached_property
    def bands(self) -> list[Bands]:
        scored = self.scored
        parts = zip(scored.scores, self.decisions, scored.settled, self.beliefs, strict=True)
        return [
            Bands.of(scores, decision.tagged, own.labels != NOT_JUDGED, belief)
            for scores, decision, own, belief in parts
        ]

    @cached_property
    def qualities(self) -> list[Quality]:
        return list(map(estimate_quality, self.bands))

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        scored, rows = self.scored, []
        for number, step in enumerate(self._next_steps()):
            basis = basis_of(scored.settled[number].labels, self.beliefs[number])
            if self._audited[number] >= _FEWEST_AUDITED:
                basis = "audit"
            tagged, quality = self.decisions[number].tagged, self.qualities[number]
            rows.append(quality_row(scored.concepts[number].name, tagged, quality, basis, step))
        return rows

    @property
    def prospects(self) -> Prospects:
        return Prospects(self.scored.seconds_left > 0, self._open_promise, self._proved_promise)

    @property
    def _open_promise(self) -> Promise | None:
        """What an audit has yet to prove: the settings' promise, or that of an unfinished one."""
        last = self.audits[-1][1] if self.audits else None
        if (wanted := self.settings.promise) and not self.delivery:
            has_failed = last and last.promise == wanted and last.outcome == "out_of_reach"
            return None if has_failed else wanted
        return last.promise if last and last.outcome == "open" and not self.delivery else None

    @property
    def _proved_promise(self) -> Promise | None:
        proved = (audit.promise for _, audit in reversed(self.audits) if audit.outcome == "proved")
        return self.delivery.promise if self.delivery else next(proved, None)

    @property
    def notices(self) -> list[str]:
        records = self.scored.audits
        return [VOID.format(at=records[-1].at)] if records and not self.audits else []

    @cached_property
    def _audited(self) -> Ints:
        counts = np.zeros(len(self.scored.concepts), dtype=int)
        for _, audit in self.audits[-1:]:
            np.add.at(counts, audit.tags.concepts[audit.verdicts != NOT_JUDGED], 1)
        return counts

    def _next_steps(self) -> list[Step]:
        scored, timings = self.scored, Timings(**dict(self.scored.config.timings))
        concepts, promise = len(scored.concepts), self._open_promise
        steps = [Step()] * concepts
        # More labels would change the scores, and so void an audit that is under way or has held.
        if not any(audit.outcome != "out_of_reach" for _, audit in self.audits):
            rates = typical_rates([own.answers for own in scored.settled], self.rates)
            steps = within_budget(self.bands, rates, timings, scored.seconds_left)
            steps = [self._or_review(n, step, timings) for n, step in enumerate(steps)]
        if promise and all(step.kind == "done" for step in steps):
            under_way = [audit for _, audit in self.audits if audit.promise == promise][-1:]
            answers = sum(proof.answers_left() for audit in under_way for proof in audit.proofs)
            answers = answers or usual_answers(promise) * (concepts if promise.each_concept else 1)
            tags = np.array([decision.tagged.sum() for decision in self.decisions])
            seconds = answers * timings.t_p * tags / max(tags.sum(), 1)
            steps = [Step("audit", Outlook(0.0, own)) if own else Step() for own in seconds]
        return steps

    def _or_review(self, concept: int, step: Step, timings: Timings) -> Step:
        """Going over doubtful labels takes the place of a step that would gain less."""
        own, tagged = self.scored.settled[concept], self.decisions[concept].tagged
        asked = (own.labels != NOT_JUDGED) & ~own.implied
        wrong = np.abs(tagged - self.beliefs[concept].chance)[asked]
        review = review_outlook(self.bands[concept], wrong, tagged[asked], timings)
        return Step("review", review) if review.pays and review.gain > step.outlook.gain else step


def basis_of(labels: States, belief: Belief) -> str:
    is_known = (labels != NOT_JUDGED).all() or was_sought_in_vain(labels, belief)
    return "labels" if is_known or is_calibrated(belief.sampled) else "guess"


def quality_row(
    name: str, tagged: Bools, quality: Quality, basis: str, step: Step
) -> dict[str, Any]:
    def columns(figure: str, digits: int) -> dict[str, float]:
        names = (figure, f"{figure}_low", f"{figure}_high")
        return dict(zip(names, np.round(astuple(getattr(quality, figure)), digits), strict=True))

    return {
        "concept": name,
        "tagged": int(tagged.sum()),
        **columns("precision", _DIGITS),
        **columns("recall", _DIGITS),
        "basis": basis,
        "next_step": step.kind,
        "minutes": round(step.outlook.seconds / 60, 2),
        "f1_gain": round(step.outlook.gain, _DIGITS),
        **columns("missed", 1),
    }


def _as_delivered(decision: Decision, scores: Floats, tagged: Bools, promise: Promise) -> Decision:
    lowest = scores[tagged & (decision.labels == NOT_JUDGED)].min(initial=np.inf)
    return replace(decision, cut=Cut(lowest, f"promise {promise.precision:g}"), tagged=tagged)


def _by_key(thresholds: Mapping[str, float], concepts: Sequence[Concept]) -> dict[str, float]:
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    for name in thresholds:
        if name_key(name) not in key_of:
            suggestion = nearest(name, [concept.name for concept in concepts])
            raise StudyError(f"A threshold is set for '{name}'; did you mean '{suggestion}'?")
    return {key_of[name_key(name)]: value for name, value in thresholds.items()}
