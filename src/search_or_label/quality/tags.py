"""The tags that some photos, settings and answers give, how good they are, and what to do next.

The page, the export, a run and Python all read a `Tags`, and nothing else decides a tag. Each
figure is worked out when it is first needed, and comes from the cache if its inputs are the same.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, Bools, Keys
from search_or_label.cache import Cache, digest
from search_or_label.errors import StudyError
from search_or_label.labels.annotators import Rates, estimate_rates, typical_rates
from search_or_label.labels.labels import Labels
from search_or_label.labels.timing import Timings
from search_or_label.models.expectation import Expectation
from search_or_label.models.model import Column, Model
from search_or_label.models.sighting import LONG_LIST
from search_or_label.quality.calibration import is_checked
from search_or_label.quality.decisions import ConceptTags, decide
from search_or_label.quality.deliveries import (
    Delivery,
    describe_unaudited,
    describe_unproved,
    largest_delivery,
)
from search_or_label.quality.estimates import Quality
from search_or_label.quality.kinship import Kinship, no_belief, not_found, with_kinds
from search_or_label.quality.outlook import (
    Outlook,
    Step,
    labelling_outlook,
    within_budget,
)
from search_or_label.quality.overview import Overview, StudyStatus, quality_row
from search_or_label.quality.promises import Audits, PlacedAudit, Said
from search_or_label.quality.review import Doubts, error_advice, find_doubts
from search_or_label.quality.samples import Known
from search_or_label.quality.sharing import Surprise, with_shared_lead
from search_or_label.quality.steps import (
    audit_steps,
    by_the_stakes,
    first_to_label,
    review_if_better,
)
from search_or_label.quality.weighing import Belief, weigh
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import ExportSettings, Promise
from search_or_label.terminal import enumerated

_FEWEST_AUDITED = 5
"""The judged tags from which a concept's figures are said to rest on an audit."""
_MOST, _MOST_NAMED = 0.8, 10


class _Decided(NamedTuple):
    tags: ConceptTags
    digest: str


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
        unsighted: Gives the concepts of a long list of which no free source finds a sign.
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
    unsighted: Callable[[], frozenset[int]] = frozenset

    def __len__(self) -> int:
        return len(self.concepts)

    def __iter__(self) -> Iterator[ConceptTags]:
        """A `dormant` concept comes without scores, so that thousands of them cost nothing."""
        self.model.fit(self.awake)
        for concept in range(len(self)):
            is_dormant = concept in self.dormant
            yield not_found(self.labels[concept], self._blank) if is_dormant else self[concept]

    @cached_property
    def dormant(self) -> frozenset[int]:
        """The concepts that can have no tag, which is known without any of their scores."""
        if not self._not_found:
            return frozenset()
        kinship = self._kinship
        found = (c for c in range(len(self)) if c not in self._not_found)
        parents = {above for concept in found for above in kinship.above(concept)}
        # An audit's tags stay, even if their term is no longer sighted.
        promised = self.audits and self.settings.promise and self.audits.concepts_with_tags()
        return self._not_found - parents - (promised or set())

    @cached_property
    def awake(self) -> list[int]:
        """All the others."""
        return [concept for concept in range(len(self)) if concept not in self.dormant]

    def __getitem__(self, concept: int) -> ConceptTags:
        if self.delivery is None:
            return self.without_promise(concept)
        if concept not in self._delivered:
            self._delivered[concept] = self.delivery.applied(self.without_promise(concept), concept)
        return self._delivered[concept]

    def without_promise(self, concept: int) -> ConceptTags:
        return self._final(concept).tags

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
        group, relations = self._groups.get(concept, ([concept], Relations()))
        labels, scores = [self.labels[c] for c in group], [c.best for c in self.model.fit(group)]
        inputs = digest([self._evidence_digest(group), relations])
        find = partial(find_doubts, labels, scores, relations, self.rates)
        doubts = self.cache.get(f"doubts/{self.concepts[group[0]].key}", inputs, find)
        return doubts[group.index(concept)]

    def known(self, concept: int) -> Known:
        labels = self.labels[concept]
        name = "blank" if self.labels.is_blank(concept) else self.concepts[concept].key
        find = partial(Known.of, labels, self.labels.finder)
        return self.cache.get(f"known/{name}", digest([labels.digest, self._photos_digest]), find)

    @cached_property
    def _photos_digest(self) -> str:
        return digest([self.labels.finder.stacks, self.labels.finder.firsts])

    @property
    def said(self) -> Said:
        return Said(self._denied, self.known)

    @cached_property
    def placed_audits(self) -> list[PlacedAudit]:
        """Oldest first."""
        return self.audits.place(self.said) if self.audits else []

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
        unaimed = self.settings.model_copy(
            update=dict.fromkeys(["precision", "recall", "confidence"])
        )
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
        first = first_to_label(self._steps, self.outlooks) if self._is_a_long_list else []
        return StudyStatus(
            has_budget=self.seconds_left > 0,
            open_promise=self._open_promise,
            proved_promise=proved.promise if proved else None,
            proof=self.describe(proved) if proved else "",
            unproved=unproved,
            first_steps=[self.concepts[concept].name for concept in first],
        )

    def why_unproved(self, promise: Promise) -> str:
        """What stands in the way of a promise, and which audit it needs."""
        if begun := self.latest_audit(promise):
            return describe_unproved(begun.audit)
        return describe_unaudited(promise, [int(concept.tagged.sum()) for concept in self.usual])

    def outlook(self, concept: int) -> Outlook:
        """What a concept's next minutes of labelling should add, whatever the budget."""
        if concept in self._not_found:
            return Outlook()
        own, rates, timings = self._own(concept), self.expected_rates, self.timings
        find = partial(labelling_outlook, own.tags.bands, rates, timings)
        name = f"outlook/{self.concepts[concept].key}"
        return self.cache.get(name, digest([own.digest, rates, timings]), find)

    @cached_property
    def outlooks(self) -> list[Outlook]:
        self.model.fit(self.awake)
        outlooks = list(map(self.outlook, range(len(self))))
        if not self._is_a_long_list:
            return outlooks
        return by_the_stakes(outlooks, {c: self._own(c).tags.bands.wrong_tags for c in self.awake})

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Those of quality.csv."""
        judged = [placed.judged(len(self)) for placed in self.placed_audits]
        audited = np.sum([np.zeros(len(self)), *judged], axis=0)
        rows = []
        for number, (concept, step) in enumerate(zip(self.concepts, self._steps, strict=True)):
            if number in self.dormant:
                rows.append(quality_row(concept.name, 0, Quality(), "guess", step))
                continue
            tags = self[number]
            basis = "guess" if tags.is_guess else "labels"
            # An earlier audit does not vouch for a later batch.
            if audited[number] >= _FEWEST_AUDITED and not len(tags.to_check):
                basis = "audit"
            count = int(np.count_nonzero(tags.tagged))
            rows.append(quality_row(concept.name, count, tags.quality, basis, step))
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
        guesses = (c for c in self.awake if c not in self._not_found and self[c].is_guess)
        if names := [self.concepts[c].name for c in guesses if self[c].tagged.mean() > _MOST]:
            notices.append(
                "These tag nearly every photo, though no answer has checked that. If that is "
                f"wrong, label a page of each: {enumerated(names, _MOST_NAMED)}."
            )
        return notices + error_advice(labels, beliefs, weighs_answers=self.weighs_answers)

    @cached_property
    def _decided(self) -> dict[int, _Decided]:
        return {}

    @cached_property
    def _with_kinds(self) -> dict[int, _Decided]:
        return {}

    @cached_property
    def _delivered(self) -> dict[int, ConceptTags]:
        return {}

    @property
    def _is_a_long_list(self) -> bool:
        return len(self) >= LONG_LIST

    @cached_property
    def _kinship(self) -> Kinship:
        return Kinship(self.labels.relations)

    @cached_property
    def _not_found(self) -> frozenset[int]:
        """Those that tag nothing by their own scores. One yes, or the user's cut, ends that."""
        if not (unsighted := self.unsighted()):
            return unsighted
        confirmed = filter(self.labels.has_a_yes, unsighted)
        return unsighted - {*confirmed, *self._thresholds, *self._kinship.exclusive}

    @cached_property
    def _blank(self) -> Belief:
        return self.cache.get("no belief", str(len(self.keys)), partial(no_belief, len(self.keys)))

    @cached_property
    def _groups(self) -> dict[int, tuple[list[int], Relations]]:
        """For each concept that is weighed and cut together with others: all of them, related."""

        def is_bound(concept: int) -> bool:
            # Weighing may deny a parent that somebody has confirmed, and so its unlabelled kinds.
            is_labelled = self.weighs_answers or not self.labels.is_blank(concept)
            above = (self.labels[parent].batches for parent in self._kinship.above(concept))
            is_barred = any((batches.states == ABSENT).any() for batches in above)
            return (is_labelled or is_barred) and concept not in self.dormant

        return self._kinship.groups(self.labels.with_answers, is_bound)

    def _own(self, concept: int) -> _Decided:
        """Without the tags that its kinds outside its group bring."""
        if concept not in self._decided:
            group, relations = self._groups.get(concept, ([concept], Relations()))
            decided, inputs = self._decide(group, relations)
            for member, tags in zip(group, decided, strict=True):
                self._decided[member] = _Decided(tags, inputs)
        return self._decided[concept]

    def _final(self, concept: int) -> _Decided:
        below = [kind for kind in self._kinship.kinds(concept) if kind not in self.dormant]
        if not below or concept in self._kinship.exclusive:
            return self._own(concept)
        if concept not in self._with_kinds:
            own, kinds = self._own(concept), list(map(self._final, below))
            inputs = digest([own.digest, [kind.digest for kind in kinds]])
            bring = partial(with_kinds, own.tags, [kind.tags for kind in kinds])
            name = f"{self._slot} with kinds/{self.concepts[concept].key}"
            self._with_kinds[concept] = _Decided(self.cache.get(name, inputs, bring), inputs)
        return self._with_kinds[concept]

    @property
    def _slot(self) -> str:
        """A promise is described beside the usual tags, so the two must not displace each other."""
        return "precise tags" if self.settings.precision else "tags"

    def _decide(self, group: list[int], relations: Relations) -> tuple[list[ConceptTags], str]:
        """The tags of some related concepts, and their digest. Only the cuts go by the settings."""
        labels, columns = [self.labels[c] for c in group], self.model.fit(group)
        scores = [column.best for column in columns]
        elsewhere = [column.best_elsewhere for column in columns]
        expected = list(map(self.expectation, group))
        name = self.concepts[group[0]].key

        weighed_from = digest([self._evidence_digest(group), relations, expected])

        def believe() -> list[Belief]:
            unmoved = [column.unmoved for column in columns]
            rates = self._rates_of(group)
            return weigh(labels, scores, relations, rates, expected, unmoved, elsewhere)

        beliefs = self.cache.get(f"beliefs/{name}", weighed_from, believe)

        aims: dict[str, Any] = {
            "weighs_answers": self.weighs_answers,
            "precision": self.settings.precision,
            "thresholds": [
                np.inf if c in self._not_found else self._thresholds.get(c) for c in group
            ],
            "fills_sets": not (self.settings.precision or self.settings.thresholds),
        }
        cut = partial(decide, elsewhere, labels, beliefs, relations, **aims)
        inputs = digest([weighed_from, aims])
        return self.cache.get(f"{self._slot}/{name}", inputs, cut), inputs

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

    def _evidence_digest(self, group: list[int]) -> str:
        columns = [column.digest for column in self.model.fit(group)]
        rates = {name: rates.proven() for name, rates in self._rates_of(group).items()}
        return digest([columns, [self.labels[concept].digest for concept in group], rates])

    def _rates_of(self, group: list[int]) -> dict[str, Rates]:
        """Those of the people who answered. A concept with no answer waits for no other."""
        names = sorted({name for c in group for name in self.labels[c].answers.names})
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
            denied &= self.without_promise(concept).belief.chance <= 0.5
        if any(len(self.labels[c].batches) for c in self.labels.relations.family(concept)):
            batches = self.without_promise(concept).batches
            denied[batches.photos] = batches.states == ABSENT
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

    @cached_property
    def _steps(self) -> list[Step]:
        if self.delivery:
            # An audit's tags are frozen, so no label could add to them.
            return [Step()] * len(self)
        outlooks, bands = self.outlooks, {c: self._own(c).tags.bands for c in self.awake}
        steps = within_budget(bands, outlooks, self.expected_rates, self.timings, self.seconds_left)
        for concept in set(self.labels.with_answers) - self.dormant:
            steps[concept] = review_if_better(self[concept], steps[concept], self.timings)
        if (promise := self._open_promise) and all(step.kind == "done" for step in steps):
            counts = np.array([tags.tagged.sum() for tags in self])
            return audit_steps(promise, self.latest_audit(promise), counts, self.timings)
        return steps
