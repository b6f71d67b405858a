"""What the server knows of a study: the last run's photos, and the concepts as they are now."""

from collections.abc import Sequence
from functools import cached_property

from search_or_label.arrays import Bools
from search_or_label.errors import UnknownError
from search_or_label.labels.records import Photo
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from search_or_label.workbench.last_run import LastRun


class Collection:
    """The photos and concepts that policies know by number.

    Attributes:
        trained, scores: For each concept. Its scores are empty where it has no model.
    """

    def __init__(self, run: LastRun, config: StudyConfig, concepts: Sequence[Concept]) -> None:
        self.run, self.config, self.concepts = run, config, concepts
        self.photos, self.keys, self.finder = run.photos, run.catalogue.keys, run.catalogue.finder
        self.relations = Relations.of(config, concepts)
        self.trained = list(map(run.trained, concepts))
        self.scores = [own.scores for own in self.trained]
        self._numbers = {key: n for n, own in enumerate(concepts) for key in own.label_keys}

    @cached_property
    def ancestors(self) -> Bools:
        return self.relations.ancestors(len(self.concepts))

    def concept_number(self, name: str) -> int | None:
        """Find a concept by any spelling of its name, or of a former one."""
        return self._numbers.get(name_key(name))

    def photo_number(self, photo: Photo) -> int | None:
        return next(iter(self.finder.find(*photo)), None)

    def concept_named(self, name: str) -> int:
        if (concept := self.concept_number(name)) is None:
            raise UnknownError("The study has no such concept.")
        return concept

    def photo_named(self, image: str) -> int:
        if image not in self.finder.places:
            raise UnknownError(f"The catalogue has no photo with the id '{image:.200}'.")
        return self.finder.places[image]
