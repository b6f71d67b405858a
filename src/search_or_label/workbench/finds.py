"""Each concept's tags as they stand, by the export's own functions."""

import threading
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints
from search_or_label.labels.settling import Settled
from search_or_label.project.assessment import Assessment
from search_or_label.project.scored import Scored
from search_or_label.quality.decisions import Decision
from search_or_label.settings.concepts import name_key
from search_or_label.settings.effort import TimingSettings
from search_or_label.workbench.dispatcher import Dispatcher

View = Literal["finds", "cut", "misses", "said", "all"]

_AT_THE_CUT = 24
_LEAST_LIKELY = 0.02


@dataclass(frozen=True)
class Found:
    """One concept's tags. The arrays cover all photos."""

    revision: int
    scores: Floats
    decision: Decision
    settled: Settled
    chances: Floats
    quality: dict[str, Any]
    """As a row of quality.csv."""

    @cached_property
    def order(self) -> Ints:
        return np.argsort(-np.nan_to_num(self.scores, nan=np.inf), kind="stable")

    @cached_property
    def by_person(self) -> Bools:
        return self.decision.by_person(self.settled)

    def view(self, name: View) -> Ints:
        """The photos of a view, the best scores first."""
        order, tagged = self.order, self.decision.tagged
        is_open = (self.decision.labels == NOT_JUDGED) & ~np.isnan(self.scores)
        finds, above, below, said = (
            order[own[order]]
            for own in (tagged, tagged & is_open, ~tagged & is_open, self.settled.answered)
        )
        cut = np.append(above[-_AT_THE_CUT:], below[:_AT_THE_CUT])
        misses = below[self.chances[below] >= _LEAST_LIKELY]
        return {"finds": finds, "cut": cut, "misses": misses, "said": said, "all": order}[name]


class Finds:
    """A concept keeps the last run's scores until somebody answers for it here."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._catching_up = threading.Lock()
        self._found: dict[int, Found] = {}

    def of(self, concept: int) -> Found:
        """It waits until the model has taken in every answer."""
        found = self._found.get(concept)
        if found is None or found.revision != self._dispatcher.revisions[concept]:
            self._assess(concept)
        return self._found[concept]

    def quality(self, concept: int, *, waits: bool = True) -> dict[str, Any] | None:
        """Its row of quality.csv while that holds. Unless it `waits`, the last one known."""
        row = self._dispatcher.collection.trained[concept].quality
        if row and concept not in self._dispatcher.live.changed:
            return row | {"concept": self._dispatcher.collection.concepts[concept].name}
        if waits:
            return self.of(concept).quality
        return self._found[concept].quality if concept in self._found else row

    def catch_up(self) -> None:
        """Work out the rows that are behind, unless tagging puts all of them behind at once."""
        if self._dispatcher.goal.name != "complete" and self._catching_up.acquire(blocking=False):
            try:
                for concept in range(len(self._dispatcher.revisions)):
                    self.quality(concept)
            finally:
                self._catching_up.release()

    def _assess(self, concept: int) -> None:
        dispatcher, collection = self._dispatcher, self._dispatcher.collection
        revisions, family = dispatcher.revisions.copy(), dispatcher.live.read(concept)
        config, numbers = collection.config, list(family)
        concepts = [collection.concepts[n] for n in numbers]
        pace = dispatcher.timesheet.pace_of_team(dispatcher.people())
        scored = Scored(
            config.model_copy(update={"timings": TimingSettings(**asdict(pace))}),
            concepts,
            collection.relations.among(numbers),
            collection.finder,
            collection.keys,
            list(map(self._scores, numbers)),
            list(family.values()),
            votes=(),
            audits=(),
            seconds_left=dispatcher.seconds_left,
        )
        keys = {key for own in concepts for key in own.label_keys}
        thresholds = {n: t for n, t in config.export.thresholds.items() if name_key(n) in keys}
        settings = config.export.model_copy(update={"confidence": None, "thresholds": thresholds})
        assessment = Assessment(scored, settings, collection.run.rates)
        for place, (number, row) in enumerate(zip(numbers, assessment.rows, strict=True)):
            decision, chances = assessment.decisions[place], assessment.beliefs[place].chance
            self._found[number] = Found(
                revisions[number], scored.scores[place], decision, family[number], chances, row
            )

    def _scores(self, concept: int) -> Floats:
        dispatcher, collection = self._dispatcher, self._dispatcher.collection
        scores = collection.scores[concept].get("best", np.full(len(collection.photos), np.nan))
        own = collection.concepts[concept]
        if own.key in collection.run.answered_since or not collection.run.has_trained(own):
            live = dispatcher.planner.call(partial(dispatcher.goal.scores, concept))
            scores = scores if live is None else np.where(np.isnan(live), scores, live)
        return scores.astype(float)
