"""A study's photos and concepts with their features: all that stays the same while people label."""

import functools
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Bools, Rows
from search_or_label.cache import Cache, digest
from search_or_label.errors import UnknownError
from search_or_label.features.duplicates import kept_web_rows
from search_or_label.features.names import concept_vectors, embeds_text
from search_or_label.features.shards import ShardedRegions, TileFiles, features_of, read_features
from search_or_label.files import stamp_of
from search_or_label.labels.placing import NO_CONCEPT, Placer
from search_or_label.layout import Layout, examples_shard, web_shard
from search_or_label.library.boxes import split_fragment
from search_or_label.library.library import Library
from search_or_label.models.evidence import SpaceView, WebImages
from search_or_label.models.from_names import Names
from search_or_label.models.spaces import ExamplePictures, FeatureSpace
from search_or_label.sampling import FEWEST_EXAMPLES, keys_of
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.study.inputs import Inputs
from search_or_label.study.outline import Outline, PlannedTiling
from search_or_label.study.search import Search
from search_or_label.study.vocabulary import Company


class Collection:
    """What one reading of a study's folder found.

    Attributes:
        space_names: The spaces in which the library has features.
        to_come: How many photos a first run has yet to describe.
        cache: Outlasts the collection, so that the next one redoes only what has changed.
    """

    def __init__(
        self,
        layout: Layout,
        inputs: Inputs,
        library: Library,
        space_names: Sequence[str],
        cache: Cache,
        to_come: int = 0,
    ) -> None:
        self.layout, self.inputs, self.library = layout, inputs, library
        self.space_names, self.cache, self.to_come = space_names, cache, to_come
        self.config, self.concepts = inputs.config, inputs.concepts
        self.relations = inputs.relations
        self.placer = Placer(
            library.finder,
            self.concepts,
            self.relations,
            inputs.listed,
            inputs.examples,
            inputs.strangers,
        )

    @cached_property
    def digest(self) -> str:
        numbers = range(len(self.concepts))
        pictures = [space.pictures_of(concept) for space in self.spaces for concept in numbers]
        features = [found.digest for found in (*self.spaces, *pictures) if found]
        # Whether `timings` is given decides more than its values do.
        given = self.config.model_fields_set
        return digest([self.inputs, given, self.library.digest, features, self.to_come])

    @cached_property
    def spaces(self) -> list[FeatureSpace]:
        return list(map(self._space, self.space_names))

    @cached_property
    def tilings(self) -> dict[str, PlannedTiling]:
        """Those in use. Until every photo has the planned tiles, any earlier ones stand in."""
        in_use = {}
        for space, planned in Outline.read(self.layout).tilings.items():
            for tiling in [*PlannedTiling.begun(self.layout, space, planned.model), planned]:
                if all(path.exists() for path in self._tile_files(space, tiling)):
                    in_use[space] = tiling
        return in_use

    @cached_property
    def search(self) -> Search:
        # The features that it holds are too large to read again for each new concept.
        device = self.config.device
        inputs = digest([self.library.digest, [space.digest for space in self.spaces], device])
        return self.cache.get(
            "search", inputs, partial(Search, self.layout, self.library, self.spaces, device)
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each concept's, by its key."""
        return {concept.key: number for number, concept in enumerate(self.concepts)}

    @cached_property
    def unsighted(self) -> frozenset[int]:
        """The concepts of a long list of which neither the name nor a free source finds a sign."""
        readers = [space for space in self.spaces if space.names]
        if not (readers and self.inputs.from_a_long_list):
            return frozenset()
        return frozenset(
            number
            for number in np.flatnonzero(~readers[0].sighted[: len(self.concepts)]).tolist()
            if self.concepts[number].frequency is None and not self._has_free_sources(number)
        )

    def concept_named(self, name: str) -> int:
        if (concept := self.placer.concept_number(name)) == NO_CONCEPT:
            names = [known.name for known in self.concepts]
            hint = f" Did you mean '{nearest(name[:200], names)}'?" if names else ""
            raise UnknownError(f"The study has no such concept.{hint}")
        return concept

    def photo_named(self, image: str) -> int:
        if image not in self.library.finder.places:
            raise UnknownError(f"The catalogue has no photo with the id '{image:.200}'.")
        return self.library.finder.places[image]

    def rough_tags(self, concept: int) -> Bools:
        """(photos,) Whether it, or an exact copy, has a rough tag that stands for the concept."""
        finder, key = self.library.finder, self.concepts[concept].key
        images = self.inputs.rough_tags.get(key)
        if not images:
            return self._untagged
        return self.cache.get(
            f"rough tags/{key}",
            digest([self.library.digest, self._rough_tags_digest]),
            lambda: finder.with_copies(finder.mask(images)),
        )

    def working_copy(self, frame: int) -> tuple[Path, int]:
        """The shard and the row that hold a frame's picture."""
        shard = self.library.shard_names[self.library.shards[frame]]
        return self.layout.working_copies(shard), int(self.library.rows[frame])

    def web_key(self, concept: int) -> str | None:
        """The key of its web images: that of a former name, until a run has followed a rename."""
        named = self.concepts[concept]
        keys = [named.key, *named.former_keys] if self.config.web else []
        return next((key for key in keys if self.layout.screened(key).exists()), None)

    def _has_free_sources(self, concept: int) -> bool:
        has_pictures = any(space.pictures_of(concept) for space in self.spaces)
        return has_pictures or self.concepts[concept].key in self.inputs.rough_tags

    @cached_property
    def _untagged(self) -> Bools:
        return np.zeros(len(self.library), dtype=bool)

    @cached_property
    def _rough_tags_digest(self) -> str:
        return digest(self.inputs.rough_tags)

    def _space(self, name: str) -> FeatureSpace:
        layout, library = self.layout, self.library
        features, keys = features_of(layout, library, name), library.frames.keys
        sources = [features.paths]
        if tiling := self.tilings.get(name):
            sources.append(self._tile_files(name, tiling))
        stamps = [list(map(stamp_of, paths)) for paths in sources]
        inputs = digest([stamps, library.shards, library.rows, keys])

        def find_regions() -> ShardedRegions | None:
            found = [files for paths in sources if (files := TileFiles.find(paths, library))]
            return ShardedRegions(found) if found else None

        regions = partial(self.cache.get, f"regions/{name}", inputs, find_regions)
        pictures = functools.cache(partial(self._pictures, name, features, regions))
        names = functools.cache(partial(self._names, name)) if embeds_text(layout, name) else None
        return FeatureSpace(name, features, keys, inputs, self.cache, names, pictures, regions)

    def _tile_files(self, space: str, tiling: PlannedTiling) -> list[Path]:
        return [self.layout.tiles(space, tiling.key, shard) for shard in self.library.shard_names]

    def _names(self, space: str) -> Names:
        company, listed = Company.of(self.config, self.concepts), self.inputs.from_a_long_list
        named = [*self.concepts, *company.others]
        vectors, everyday = concept_vectors(self.layout, space, named, self.config.device)
        listed |= company.kept | frozenset(range(len(self.concepts), len(named)))
        # The user's own parents would go in a circle with those of the list if they disagreed.
        of_the_list = {number for pair in company.parents for number in pair}
        own = [pair for pair in self.relations.parents if pair[0] not in of_the_list]
        bystanders = [term.key for term in company.others]
        typed = frozenset(n for n in self.inputs.from_a_long_list if not self.concepts[n].path)
        parents = [*own, *company.parents]
        return Names(vectors, everyday, listed, parents, company.kept, bystanders, typed)

    def _pictures(
        self, space: str, features: Rows, regions: Callable[[], object], concept: int
    ) -> ExamplePictures | None:
        """A concept's web images and examples in one space, as far as a run has described them."""
        layout, named = self.layout, self.concepts[concept]
        web_key = self.web_key(concept)
        parts = map(split_fragment, self.inputs.examples.get(named.key, ()))
        # The rest of a photo would mislead, but is better than nothing where no model has its part.
        examples = [
            image
            for image, box in parts
            if not (box and box.is_small and self.config.learner == "tuned" and regions())
        ]
        has_folder = named.key in self.inputs.with_example_pictures
        if not (web_key or examples or has_folder):
            return None
        photos = np.flatnonzero(self.library.finder.mask(examples) & self.library.described)
        frames = self.library.frames.first[photos]
        web = [
            key
            for key in (web_key, BACKGROUND)
            if key and self.config.web and layout.screened(key).exists()
            if layout.features(space, web_shard(key)).exists()
        ]
        keys = [named.key, *named.former_keys] if has_folder else []
        shards = [layout.features(space, examples_shard(key)) for key in keys]
        folder = next((path for path in shards if path.exists()), None)

        def read() -> SpaceView:
            found = {key: self._web_images(space, key) for key in web}
            view = SpaceView(features, found.get(web_key or ""), found.get(BACKGROUND))
            own_examples = features[frames]
            if folder:
                outside = read_features(folder).reshape(-1, own_examples.shape[1])
                own_examples = np.vstack([own_examples, outside])
            return view.with_examples(own_examples)

        files = [*map(layout.screened, web), *(layout.features(space, web_shard(k)) for k in web)]
        stamps = [stamp_of(file) for file in (*files, folder) if file]
        return ExamplePictures(digest([stamps, frames, self.config.seed]), read)

    def _web_images(self, space: str, key: str) -> WebImages | None:
        layout, shard = self.layout, web_shard(key)
        rows = kept_web_rows(layout, key)
        if len(rows) < FEWEST_EXAMPLES:
            return None
        # A web image's file name is an accident of the download, so its pixels stand in for an id.
        hashes = hdf5.read_arrays(layout.working_copies(shard), "hashes")["hashes"][rows]
        features = read_features(layout.features(space, shard))[rows]
        return WebImages(features, keys_of(hashes, self.config.seed))
