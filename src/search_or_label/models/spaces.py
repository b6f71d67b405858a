"""A collection in one feature space, with each concept's name and example pictures in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import Arrays, Bools, Floats, Keys, Rows
from search_or_label.cache import Cache, code_digest, digest
from search_or_label.features.regions import RegionRows
from search_or_label.models.basis import MappedPhotos, map_photos
from search_or_label.models.evidence import SpaceView
from search_or_label.models.from_names import Names
from search_or_label.models.from_regions import RegionBasis, fit_region_basis
from search_or_label.models.sighting import sight


class ExamplePictures(NamedTuple):
    """A concept's web images and examples. They are read only if its models are not cached."""

    digest: str
    read: Callable[[], SpaceView]


@dataclass(frozen=True)
class FeatureSpace:
    """All that a `Model` needs of one space.

    Attributes:
        features, keys: A row and a key for each frame.
        digest: Of those two.
        cache: Keeps its basis.
        names: Gives the concepts' names, if the space embeds text too.
        pictures_of: Gives a concept's, if it has any.
        regions: Gives those of the frames, if the space has any.
    """

    name: str
    features: Rows
    keys: Keys
    digest: str
    cache: Cache = field(default_factory=Cache)
    names: Callable[[], Names] | None = None
    pictures_of: Callable[[int], ExamplePictures | None] = lambda _: None
    regions: Callable[[], RegionRows | None] = lambda: None

    @classmethod
    def of_views(
        cls,
        name: str,
        views: Sequence[SpaceView],
        keys: Keys,
        name_vectors: Sequence[Floats] = (),
        everyday: Floats | None = None,
    ) -> Self:
        """From a view for each concept, all of the same photos."""
        features = views[0].photos[np.arange(len(keys))]
        pictures = {
            concept: ExamplePictures(digest([view.web, view.background]), partial(replace, view))
            for concept, view in enumerate(views)
            if view.web
        }
        embedded = Names(name_vectors, everyday)
        names = (lambda: embedded) if len(name_vectors) else None
        return cls(name, features, keys, digest([features, keys]), Cache(), names, pictures.get)

    @cached_property
    def mapped(self) -> MappedPhotos:
        """The frames in the space's basis."""
        inputs = digest([self.digest, code_digest("models.basis")])

        def read() -> MappedPhotos:
            fit = partial(map_photos, self.features, self.keys)
            return MappedPhotos(self.cache.stored(f"bases/{self.name}", inputs, fit))

        return self.cache.get(f"mapped/{self.name}", inputs, read)

    @cached_property
    def region_basis(self) -> RegionBasis | None:
        if (regions := self.regions()) is None:
            return None
        inputs = digest([self.digest, code_digest("models.from_regions")])

        def read() -> RegionBasis:
            fit = partial(fit_region_basis, regions, self.keys)
            return RegionBasis.of(
                regions, self.cache.stored(f"bases/{self.name}.regions", inputs, fit)
            )

        return self.cache.get(f"mapped/{self.name}.regions", inputs, read)

    @cached_property
    def sighted(self) -> Bools:
        """(names,) All names but those of a long list that it finds in no photo."""
        assert self.names, "Only a space that embeds text can look for names."
        names = self.names()
        if not names.listed:
            return np.ones(len(names.vectors), dtype=bool)

        def look() -> Arrays:
            return {"sighted": sight(self.features, self.keys, names, self.regions())}

        inputs = digest([self.digest, names.digest, code_digest("models.sighting")])
        sighted = self.cache.stored(f"rivals/{self.name}.sighted", inputs, look)["sighted"]
        return sighted | ~np.isin(np.arange(len(sighted)), list(names.listed - names.kept))

    @cached_property
    def rivals(self) -> Floats:
        """The directions of the `sighted` names, as one array that all concepts share."""
        assert self.names
        directions = self.names().directions
        # With none sighted, a direction that matches nothing stands for them.
        return directions[self.sighted] if self.sighted.any() else 0 * directions[:1]

    def view(self, concept: int) -> SpaceView:
        pictures = self.pictures_of(concept)
        return (
            replace(pictures.read(), photos=self.features) if pictures else SpaceView(self.features)
        )
