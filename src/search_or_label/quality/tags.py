"""The tags that some photos, settings and answers give, how good they are, and what to do next.

The page, the export, a run and Python all read a `Tags`, and nothing else decides a tag. Each
figure is worked out when it is first needed, and comes from the cache if its inputs are the same.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, Bools, Keys
from search_or_label.cache import Cache, digest
from search_or_label.errors import StudyError
from search_or_label.labels.annotators import Rates, estimate_rates, typical_rates
from search_or_label.labels.labels import Labels
from search_or_label.labels.timing import Timings
from search_or_label.models.expectation import Expectation
from search_or_label.models.model import Column, Model
from search_or_label.quality.calibration import is_checked
from search_or_label.quality.decisions import ConceptTags, decide
from search_or_label.quality.outlook import (
    Outlook,
    Step,
    labelling_outlook,
    review_outlook,
    within_budget,
)
from search_or_label.quality.overview import Overview, StudyStatus
from search_or_label.quality.presence import Estimate
from search_or_label.quality.promises import (
    Audits,
    Delivery,
    PlacedAudit,
    answers_for,
    audit_command,
    describe_unproved,
    largest_delivery,
)
from search_or_label.quality.review import Doubts, error_advice, find_doubts
from search_or_label.quality.sharing import Surprise, with_shared_lead
from search_or_label.quality.weighing import Belief, weigh
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.study import ExportSettings, Promise
from search_or_label.terminal import counted, enumerated

_FEWEST_AUDITED = 5
"""The judged tags from which a concept's figures are said to rest on an audit."""
_DIGITS = 4
_MOST, _MOST_NAMED = 0.8, 10


@dataclass(frozen=True)
class Tags:
    """An immutable snapshot. `tags[number]` is one concept's.

    Attributes:
        keys: (photos,) The library's.
        settings: What the cuts aim at. With a promise that an audit backs, the tags are that
            audit's. Until one does, they are those that its precision alone gives.
        weighs_answers: Whether `answers` is `weigh`.
        timings, seconds_left: The annotators' pace, and what is left of their budget.
        fixed_rates: Error rates to go by, for a simulation that cannot fit them each time.
    """

    concepts: Sequence[Concept]
    labels: Labels
    model: Model
    keys: Keys
    settings: ExportSettings = field(default_factory=ExportSettings)
    weighs_answers: bool = False
    timings: Timings = field(default_factory=Timings)
    seconds_left: float = math.inf
    audits: Audits | None = None
    cache: Cache = field(default_factory=Cache)
    fixed_rates: Mapping[str, Rates] | None = None

    def __len__(self) -> int:
        return len(self.concepts)

    def __iter__(self) -> Iterator[ConceptTags]:
        self.model.fit()
        return (self[concept] for concept in range(len(self)))

    def __getitem__(self, concept: int) -> ConceptTags:
        if self.delivery is None:
            return self.without_promise(concept)
        if concept not in self._delivered:
            self._delivered[concept] = self.delivery.applied(self.without_promise(concept), concept)
        return self._delivered[concept]

    def without_promise(self, concept: int) -> ConceptTags:
        if concept not in self._decided:
            family = self.labels.relations.family(concept)
            self._decided.update(zip(family, self._decide(family), strict=True))
        return self._decided[concept]

    def expectation(self, concept: int) -> Expectation:
        """How common it seems apart from its answers. The user's own `frequency` comes first."""
        named, column = self.concepts[concept], self.model[concept]
        if named.frequency is not None or column.expectation is None:
            return Expectation(named.expected_frequency)
        if not column.goes_by_its_name or is_checked(self.labels[concept].sample):
            return column.expectation
        return with_shared_lead(column.expectation, self._surprises)

    @cached_property
    def rates(self) -> Mapping[str, Rates]:
        """How often each annotator errs, from their answers about all concepts."""
        if self.fixed_rates is not None:
            return self.fixed_rates
        answered = self.labels.with_answers
        labels, columns = [self.labels[c] for c in answered], self.model.fit(answered)
        inputs = digest([[c.digest for c in labels], [c.digest for c in columns], len(self)])

        def estimate() -> dict[str, Rates]:
            cases = [(said.answers, fit.best) for said, fit in zip(labels, columns, strict=True)]
            return estimate_rates(cases, self.keys)

        return self.cache.get("rates", inputs, estimate)

    @cached_property
    def expected_rates(self) -> Rates:
        """How often the next answer should be wrong."""
        answers = [self.labels[concept].answers for concept in self.labels.with_answers]
        return typical_rates(answers, self.rates)

    def doubts(self, concept: int) -> Doubts:
        """Which of a concept's labels deserve a second look."""
        family = self.labels.relations.family(concept)
        labels, relations = [self.labels[c] for c in family], self.labels.relations.among(family)
        scores = [column.best for column in self.model.fit(family)]
        inputs = digest([self._evidence_digest(family), relations])
        find = partial(find_doubts, labels, scores, relations, self.rates)
        doubts = self.cache.get(f"doubts/{self.concepts[family[0]].key}", inputs, find)
        return doubts[family.index(concept)]

    @cached_property
    def placed_audits(self) -> list[PlacedAudit]:
        """Oldest first."""
        return self.audits.place(self._denied) if self.audits else []

    def latest_audit(self, promise: Promise) -> PlacedAudit | None:
        """The last one that was begun for exactly this promise."""
        begun = [placed for placed in self.placed_audits if placed.record.promise == promise]
        return begun[-1] if begun else None

    @cached_property
    def delivery(self) -> Delivery | None:
        """What an audit vouches for, if the settings make a promise and one backs it."""
        promise = self.settings.promise
        return largest_delivery(self.placed_audits, promise) if promise else None

    @cached_property
    def proved(self) -> Delivery | None:
        """The `delivery`, or else that of the latest promise which still holds."""
        promises = (placed.record.promise for placed in reversed(self.placed_audits))
        deliveries = (largest_delivery(self.placed_audits, promise) for promise in promises)
        return self.delivery or next(filter(None, deliveries), None)

    def describe(self, delivery: Delivery) -> str:
        """What a promise covers and leaves out, in the words that every place uses."""
        today = [tags.tagged for tags in self.usual]
        return delivery.describe([concept.name for concept in self.concepts], today)

    @cached_property
    def usual(self) -> "Tags":
        """The tags with no aim of precision. Those are what an audit begins with."""
        unaimed = self.settings.model_copy(update={"precision": None, "confidence": None})
        return self.with_settings(unaimed)

    def with_settings(self, settings: ExportSettings) -> "Tags":
        """The same answers under another aim."""
        return self if settings == self.settings else replace(self, settings=settings)

    @cached_property
    def status(self) -> StudyStatus:
        proved, unproved = self.proved, ""
        if self.placed_audits and not proved:
            last = self.placed_audits[-1].audit
            if last.outcome == "out_of_reach" or last.removed.any():
                unproved = self.why_unproved(last.promise)
        return StudyStatus(
            has_budget=self.seconds_left > 0,
            open_promise=self._open_promise,
            proved_promise=proved.promise if proved else None,
            proof=self.describe(proved) if proved else "",
            unproved=unproved,
        )

    def why_unproved(self, promise: Promise) -> str:
        """What stands in the way of a promise, and which audit it needs."""
        if begun := self.latest_audit(promise):
            return describe_unproved(begun.audit)
        answers = answers_for(promise, len(self))
        tags = sum(int(concept.tagged.sum()) for concept in self.usual)
        cost = f"which takes about {answers:,.0f} answers"
        if answers > tags:
            cost = f"but {counted(tags, 'tag')} may be too few to prove so much"
        return f"No audit backs this promise. Do {audit_command(promise)}, {cost}."

    def outlook(self, concept: int) -> Outlook:
        """What a concept's next minutes of labelling should add, whatever the budget."""
        bands = self.without_promise(concept).bands
        return labelling_outlook(bands, self.expected_rates, self.timings)

    @cached_property
    def outlooks(self) -> list[Outlook]:
        self.model.fit()
        return list(map(self.outlook, range(len(self))))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Those of quality.csv."""
        judged = [placed.judged(len(self)) for placed in self.placed_audits]
        audited = np.sum([np.zeros(len(self)), *judged], axis=0)
        rows = []
        for number, (tags, step) in enumerate(zip(self, self._next_steps(), strict=True)):
            basis = "guess" if tags.is_guess else "labels"
            if audited[number] >= _FEWEST_AUDITED:
                basis = "audit"
            rows.append(_quality_row(self.concepts[number].name, tags, basis, step))
        return rows

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    @cached_property
    def overview(self) -> Overview:
        return Overview.of(self.table, self.status)

    @cached_property
    def notices(self) -> list[str]:
        """What the user should know about the labels and the tags."""
        answered = [self.without_promise(concept) for concept in self.labels.with_answers]
        labels, beliefs = [tags.labels for tags in answered], [tags.belief for tags in answered]
        notices = self.labels.contradiction_notice([concept.name for concept in self.concepts])
        pairs = zip(self.concepts, self, strict=True)
        if names := [c.name for c, tags in pairs if tags.is_guess and tags.tagged.mean() > _MOST]:
            notices.append(
                "These tag nearly every photo, though no answer has checked that. If that is "
                f"wrong, label a page of each: {enumerated(names, _MOST_NAMED)}."
            )
        return notices + error_advice(labels, beliefs, weighs_answers=self.weighs_answers)

    @cached_property
    def _decided(self) -> dict[int, ConceptTags]:
        return {}

    @cached_property
    def _delivered(self) -> dict[int, ConceptTags]:
        return {}

    def _decide(self, family: list[int]) -> list[ConceptTags]:
        """The tags of some related concepts. Only the cuts depend on the settings."""
        labels, relations = [self.labels[c] for c in family], self.labels.relations.among(family)
        columns = self.model.fit(family)
        scores = [column.best for column in columns]
        elsewhere = [column.best_elsewhere for column in columns]
        expected = list(map(self.expectation, family))
        name = self.concepts[family[0]].key

        weighed_from = digest([self._evidence_digest(family), relations, expected])

        def believe() -> list[Belief]:
            unmoved = [column.unmoved for column in columns]
            rates = self._rates_of(family)
            return weigh(labels, scores, relations, rates, expected, unmoved, elsewhere)

        beliefs = self.cache.get(f"beliefs/{name}", weighed_from, believe)

        aims: dict[str, Any] = {
            "weighs_answers": self.weighs_answers,
            "precision": self.settings.precision,
            "thresholds": [self._thresholds.get(concept) for concept in family],
            "fills_sets": not (self.settings.precision or self.settings.thresholds),
        }
        cut = partial(decide, elsewhere, labels, beliefs, relations, **aims)
        # A promise is described beside the usual tags, so the two must not displace each other.
        kind = "precise tags" if self.settings.precision else "tags"
        return self.cache.get(f"{kind}/{name}", digest([weighed_from, aims]), cut)

    @cached_property
    def _surprises(self) -> list[Surprise]:
        """Of the names that answers have checked."""

        def surprise(concept: int, column: Column) -> list[Surprise]:
            sampled = self.labels[concept].sample
            if not (column.expectation and column.goes_by_its_name and is_checked(sampled)):
                return []
            return [Surprise.of(column.scores["zero_shot"], sampled, column.expectation)]

        answered, surprises = self.labels.with_answers, []
        for concept, column in zip(answered, self.model.fit(answered), strict=True):
            name, inputs = self.concepts[concept].key, column.digest + self.labels[concept].digest
            surprises += self.cache.get(
                f"surprise/{name}", inputs, partial(surprise, concept, column)
            )
        return surprises

    def _evidence_digest(self, family: list[int]) -> str:
        columns = [column.digest for column in self.model.fit(family)]
        rates = {name: rates.proven() for name, rates in self._rates_of(family).items()}
        return digest([columns, self.labels[family[0]].digest, rates])

    def _rates_of(self, family: list[int]) -> dict[str, Rates]:
        """Those of the people who answered. A concept with no answer waits for no other."""
        names = sorted({name for c in family for name in self.labels[c].answers.names})
        return {name: self.rates[name] for name in names if name in self.rates}

    @cached_property
    def _thresholds(self) -> dict[int, float]:
        numbers = concept_numbers(self.concepts)
        for name in self.settings.thresholds:
            if name_key(name) not in numbers:
                suggestion = nearest(name, [concept.name for concept in self.concepts])
                raise StudyError(f"A threshold is set for '{name}'; did you mean '{suggestion}'?")
        return {numbers[name_key(name)]: value for name, value in self.settings.thresholds.items()}

    def _denied(self, concept: int) -> Bools:
        """The photos that people say no to, unless weighing sets that aside."""
        denied = self.labels[concept].states == ABSENT
        if self.weighs_answers and denied.any():
            return denied & (self.without_promise(concept).belief.chance <= 0.5)
        return denied

    @property
    def _open_promise(self) -> Promise | None:
        """What an audit has yet to prove: the settings' promise, or that of an unfinished one."""
        if self.delivery:
            return None
        last = self.placed_audits[-1].audit if self.placed_audits else None
        if wanted := self.settings.promise:
            has_failed = last and last.promise == wanted and last.outcome == "out_of_reach"
            return None if has_failed else wanted
        return last.promise if last and last.outcome == "open" else None

    def _next_steps(self) -> list[Step]:
        if self.delivery:
            # An audit's tags are frozen, so no label could add to them.
            return [Step()] * len(self)
        bands = [tags.bands for tags in self]
        steps = within_budget(
            bands, self.outlooks, self.expected_rates, self.timings, self.seconds_left
        )
        for concept in self.labels.with_answers:
            steps[concept] = self._review_if_better(self[concept], steps[concept])
        if self._open_promise and all(step.kind == "done" for step in steps):
            return self._audit_steps(self._open_promise)
        return steps

    def _review_if_better(self, tags: ConceptTags, step: Step) -> Step:
        asked = (tags.labels.states != NOT_JUDGED) & ~tags.labels.implied
        wrong = np.abs(tags.tagged[asked] - tags.belief.chance[asked])
        review = review_outlook(tags.bands, wrong, tags.tagged[asked], self.timings)
        return Step("review", review) if review.pays and review.gain > step.outlook.gain else step

    def _audit_steps(self, promise: Promise) -> list[Step]:
        """An audit's time, shared out among the concepts by their numbers of tags."""
        begun = self.latest_audit(promise)
        answers = (begun and begun.audit.answers_left) or answers_for(promise, len(self))
        counts = np.array([tags.tagged.sum() for tags in self])
        shares = answers * self.timings.t_p * counts / max(counts.sum(), 1)
        return [Step("audit", Outlook(0.0, seconds)) if seconds else Step() for seconds in shares]


def _quality_row(name: str, tags: ConceptTags, basis: str, step: Step) -> dict[str, Any]:
    def columns(figure: str, digits: int) -> dict[str, float]:
        estimate: Estimate = getattr(tags.quality, figure)
        return {
            figure: round(estimate.value, digits),
            f"{figure}_low": round(estimate.low, digits),
            f"{figure}_high": round(estimate.high, digits),
        }

    return {
        "concept": name,
        "tagged": int(np.count_nonzero(tags.tagged)),
        **columns("precision", _DIGITS),
        **columns("recall", _DIGITS),
        "basis": basis,
        "next_step": step.kind,
        "minutes": round(step.outlook.seconds / 60, 2),
        "f1_gain": round(step.outlook.gain, _DIGITS),
        **columns("missed", 1),
    }
