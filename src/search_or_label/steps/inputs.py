"""Reading a study's intermediate files as the arrays that the science takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.arrays import Bools, Ints, Keys, Labels
from search_or_label.features.shards import ShardedFeatures, read_features
from search_or_label.files import read_json
from search_or_label.models.evidence import Evidence, SpaceView, WebImages
from search_or_label.models.sampling import FEWEST_EXAMPLES, keys_of
from search_or_label.study import layout
from search_or_label.study.concepts import BACKGROUND
from search_or_label.study.store_records import Photo
from search_or_label.study.votes import HumanLabels, PhotoFinder

KEPT = "kept"
"""The outcome of a web image that is fit to train on. Any other outcome is the reason why not."""


@dataclass(frozen=True)
class Catalogue:
    """The usable photos, sorted by id. Every array about the collection has this order."""

    images: NDArray[Any]
    keys: Keys
    shard_names: NDArray[Any]
    shards: Ints
    rows: Ints
    """Photo i is row `rows[i]` of the shard `shard_names[shards[i]]`."""
    hashes: NDArray[Any] | None = None
    """Of each photo's pixels; None for a collection that is known only by its features."""

    @classmethod
    def read(cls) -> Self:
        with hdf5.opened(layout.CATALOGUE) as file:
            names = [name for name in cls.__dataclass_fields__ if name in file]
        return cls(**hdf5.read_arrays(layout.CATALOGUE, *names))

    def __len__(self) -> int:
        return len(self.images)

    def mask(self, images: Iterable[str]) -> Bools:
        """Mark these photos. An id that is not in the catalogue was unreadable."""
        return self.finder.mask(images)

    def photo(self, place: int) -> Photo:
        """The photo as the label store knows it."""
        return Photo(self.images[place], "" if self.hashes is None else self.hashes[place])

    def features(self, space: str) -> ShardedFeatures:
        paths = [layout.features(space, shard) for shard in self.shard_names]
        return ShardedFeatures(paths, self.shards, self.rows)

    def labels(self, concept: str) -> Labels:
        """The human labels, from the labels file and the store."""
        return _planned_labels(concept).settle(self.finder, self.covered).labels

    def count_strays(self, concept: str) -> tuple[int, int]:
        return self.finder.count_strays(_planned_labels(concept).votes)

    def chosen_by_policy(self, concept: str) -> bool:
        """Whether the judged photos are a biased sample, because the labelling page chose them."""
        planned = _planned_labels(concept)
        return planned.has_chosen_photos and not (
            planned.settle(self.finder, self.covered).answered.all()
        )

    def chosen_by_model(self, concept: str) -> bool:
        """Whether even the photos that are judged for every concept may be a biased sample."""
        return _planned_labels(concept).has_ranked_photos and self.chosen_by_policy(concept)

    def tagged(self, concept: str) -> Bools:
        return self.mask(read_json(layout.concept_tags(concept)))

    def evidence(self, concept: str) -> Evidence:
        return Evidence(self.keys, self.labels(concept), self.tagged(concept))

    @cached_property
    def finder(self) -> PhotoFinder:
        return PhotoFinder(self.images, self.hashes)

    @cached_property
    def covered(self) -> Bools:
        """The photos that `labels_complete` is about."""
        return self.mask(read_json(layout.COVERED))


def read_view(catalogue: Catalogue, concept: str, space: str) -> SpaceView:
    """Gather the features of the collection, and of the concept's web images and name."""
    plan = read_json(layout.space_plan(space))
    web = background = name_vector = None
    if read_json(layout.HAS_WEB) and "file" not in plan:
        web, background = (_web_images(key, space) for key in (concept, BACKGROUND))
    if plan.get("embeds_text"):
        name_vector = hdf5.read_arrays(layout.name_vector(space, concept))["vector"]
    return SpaceView(catalogue.features(space), web, background, name_vector)


def kept_web_rows(concept: str) -> Ints:
    """The rows of a concept's web shard that passed screening."""
    return np.flatnonzero(hdf5.read_arrays(layout.screened(concept))["outcomes"] == KEPT)


def _planned_labels(concept: str) -> HumanLabels:
    return HumanLabels.from_json(read_json(layout.concept_labels(concept)))


def _web_images(concept: str, space: str) -> WebImages | None:
    rows = kept_web_rows(concept)
    if len(rows) < FEWEST_EXAMPLES:
        return None
    shard = layout.web_shard(concept)
    # A web image's file name is an accident of the download, so its pixels stand in for an id.
    hashes = hdf5.read_arrays(layout.working_copies(shard), "hashes")["hashes"][rows]
    keys = keys_of(hashes, read_json(layout.setting("seed")))
    return WebImages(read_features(layout.features(space, shard))[rows], keys)
