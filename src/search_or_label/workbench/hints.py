"""What helps a person with a task: keywords to suggest, and examples of a concept."""

import base64
from functools import cached_property
from itertools import chain, islice

import numpy as np

from search_or_label.arrays import PRESENT, Floats
from search_or_label.ranking import normalise
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.pictures import EXAMPLES, Pictures, stored_copy

SUGGESTIONS = 6

_LOG_ODDS_PER_DEVIATION = 1.5
"""Only the order of the suggestions matters, so a rough calibration will do."""


class Hints:
    def __init__(self, collection: Collection, live: LiveLabels, pictures: Pictures) -> None:
        self._collection, self._live, self._pictures = collection, live, pictures

    @cached_property
    def _deviations(self) -> Floats:
        deviations = np.zeros(self._live.labels.shape, dtype=np.float16)
        for concept, scores in enumerate(self._collection.scores):
            if (best := scores.get("best")) is not None:
                known = ~np.isnan(best)
                deviations[concept, known] = normalise(best[known])
        return deviations

    def suggestions(self, photo: int) -> list[str]:
        """The likeliest concepts that are still open, by their frequency and the last models."""
        live = self._live
        frequency = np.log(live.found + 1) - np.log(live.seen - live.found + 10)
        odds = frequency + _LOG_ODDS_PER_DEVIATION * self._deviations[:, photo]
        order = np.argsort(-odds, kind="stable")
        likeliest = order[~live.answered[order, photo]][:SUGGESTIONS]
        return [self._collection.concepts[concept].name for concept in likeliest]

    def examples(self, concept: int) -> list[dict[str, str]]:
        """A concept's own examples and its clearest labelled photos, filled up with web images."""
        present = np.flatnonzero(self._live.labels[concept] == PRESENT)
        collection = self._collection
        if (best := collection.scores[concept].get("best")) is not None:
            present = present[np.argsort(-best[present])]
        clearest = (collection.photos[photo].image for photo in present[:EXAMPLES])
        own = map(
            self._pictures.jpeg, dict.fromkeys([*collection.concepts[concept].examples, *clearest])
        )
        found = chain(
            (("labelled", jpeg) for jpeg in own if jpeg),
            (("web", jpeg) for jpeg in map(stored_copy, collection.trained[concept].web) if jpeg),
        )
        return [
            {"source": source, "uri": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
            for source, jpeg in islice(found, EXAMPLES)
        ]
