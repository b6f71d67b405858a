"""What the server knows of a study. It is read once, so a workflow run cannot disturb it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from search_or_label.arrays import Bools, Keys
from search_or_label.models.evidence import Scores
from search_or_label.quality.annotators import Rates
from search_or_label.study.concepts import Concept, name_key
from search_or_label.study.finder import PhotoFinder
from search_or_label.study.relations import Relations
from search_or_label.study.store_records import Photo
from search_or_label.study.votes import HumanLabels


@dataclass(frozen=True)
class Collection:
    """The photos and concepts that policies know by number.

    Attributes:
        scores: For each concept, what the last run's models gave; empty where there are none.
        listed: For each concept, the labels from the labels file.
        tagged: For each concept, the photos that carry its rough tag.
        covered: The photos that `labels_complete` is about.
        rates: How often each person erred, by the last run.
    """

    photos: Sequence[Photo]
    keys: Keys
    concepts: Sequence[Concept]
    scores: Sequence[Scores]
    listed: Sequence[HumanLabels]
    tagged: Sequence[Bools]
    covered: Bools
    relations: Relations = field(default_factory=Relations)
    rates: Mapping[str, Rates] = field(default_factory=dict)

    @cached_property
    def finder(self) -> PhotoFinder:
        return PhotoFinder(*zip(*self.photos, strict=True))

    @cached_property
    def ancestors(self) -> Bools:
        return self.relations.ancestors(len(self.concepts))

    def concept_number(self, name: str) -> int | None:
        """Find a concept by any spelling of its name, or of a former one."""
        return self._concept_numbers.get(name_key(name))

    def photo_number(self, photo: Photo) -> int | None:
        return next(iter(self.finder.find(*photo)), None)

    @cached_property
    def _concept_numbers(self) -> dict[str, int]:
        return {key: n for n, concept in enumerate(self.concepts) for key in concept.label_keys}
