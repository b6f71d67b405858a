"""The usable photos of the last run, with their features and evidence as arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.arrays import Bools, Floats, Ints, Keys, States
from search_or_label.features.cataloguing import catalogue_arrays
from search_or_label.features.shards import ShardedFeatures, read_features
from search_or_label.files import read_json
from search_or_label.labels.records import MachineVotes, Photo
from search_or_label.labels.settling import HumanLabels, Settled, machine_evidence, settle_together
from search_or_label.layout import Layout, Pattern, examples_shard, web_shard
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.regions import Keyframes
from search_or_label.models.evidence import Evidence, SpaceView, WebImages
from search_or_label.quality.weighing import labels_to_learn
from search_or_label.sampling import FEWEST_EXAMPLES, keys_of
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.settings.relations import Relations
from search_or_label.web.outcomes import Outcome


@dataclass(frozen=True)
class Catalogue:
    """The usable photos, sorted by id. Every array about the collection has this order."""

    layout: Layout
    images: NDArray[Any]
    keys: Keys
    shard_names: NDArray[Any]
    shards: Ints
    rows: Ints
    """Photo i is row `rows[i]` of the shard `shard_names[shards[i]]`."""
    hashes: NDArray[Any] | None = None
    """Of each photo's pixels; None for a collection that is known only by its features."""
    times: Floats | None = None
    further_owners: Ints = field(default_factory=lambda: np.zeros(0, int))
    further_rows: Ints = field(default_factory=lambda: np.zeros(0, int))
    """If there are clips, these three describe their `keyframes`. `rows` has each middle one."""
    for_learning: bool = False
    """Whether labels are those of `HumanLabels.for_learning`."""

    @classmethod
    def read(cls, layout: Layout, *, for_learning: bool = False) -> Self:
        with hdf5.opened(layout.catalogue) as file:
            names = [name for name in cls.__dataclass_fields__ if name in file]
        return cls(layout, **hdf5.read_arrays(layout.catalogue, *names), for_learning=for_learning)

    @classmethod
    def of_shards(cls, layout: Layout, shards: list[str], *, for_learning: bool = False) -> Self:
        """What a run would catalogue if these were all."""
        arrays = catalogue_arrays(layout, shards)
        own = {name: arrays[name] for name in cls.__dataclass_fields__ if name in arrays}
        return cls(layout, **own, for_learning=for_learning)

    def __len__(self) -> int:
        return len(self.images)

    def photo(self, place: int) -> Photo:
        """The photo as the label store knows it."""
        return Photo(self.images[place], "" if self.hashes is None else self.hashes[place])

    @cached_property
    def keyframes(self) -> Keyframes:
        owners = np.append(np.arange(len(self)), self.further_owners)
        times = np.full(len(self), np.nan) if self.times is None else self.times
        return Keyframes(len(self), owners, times)

    def working_copy(self, place: int, time: float = math.nan) -> tuple[Path, int]:
        """The shard and the row of a photo's working copy, or of a clip's keyframe near `time`."""
        row = self.rows[place]
        if not math.isnan(time):
            frames = self.keyframes.of(place)
            row = self._frame_rows[frames[np.argmin(np.abs(self.keyframes.times[frames] - time))]]
        return self._working_copies[self.shards[place]], int(row)

    def features(self, space: str, *, by_frame: bool = False) -> ShardedFeatures:
        """A row for each photo and each clip's middle keyframe, or for each of `keyframes`."""
        paths = [self.layout.features(space, shard) for shard in self.shard_names]
        if by_frame:
            return ShardedFeatures(paths, self.shards[self.keyframes.owners], self._frame_rows)
        return ShardedFeatures(paths, self.shards, self.rows)

    def settled(self, concept: str) -> Settled:
        """People's labels, with those that follow from the labels of related concepts."""
        if concept not in self._settled:
            family = self._planned(self.layout.concept_family, concept) or {"keys": [concept]}
            relations = Relations(**family.get("relations", {}))
            together, _ = self.settle_together(family["keys"], relations)
            self._settled.clear()
            self._settled.update(zip(family["keys"], together, strict=True))
        return self._settled[concept]

    def settle_together(
        self, concepts: Sequence[str], relations: Relations
    ) -> tuple[list[Settled], Bools]:
        alone = [self.planned_labels(key).settle(self.finder, self.covered) for key in concepts]
        return settle_together(alone, relations)

    def machines(self, concept: str) -> dict[str, Floats]:
        """Each machine's probability for each photo, or NaN."""
        votes = MachineVotes(**self._planned(self.layout.concept_machines, concept))
        return machine_evidence(votes, self.finder)

    def labels(self, concept: str) -> States:
        """The human labels, from the labels file and the store."""
        return self.settled(concept).labels

    def count_strays(self, concept: str) -> tuple[int, int]:
        return self.finder.count_strays(self.planned_labels(concept).votes)

    def chosen_by_policy(self, concept: str) -> bool:
        """Whether the judged photos are a biased sample, because the labelling page chose them."""
        chosen = self.planned_labels(concept).has_chosen_photos
        return chosen and not self.settled(concept).answered.all()

    def chosen_by_model(self, concept: str) -> bool:
        """Whether even the photos that are judged for every concept may be a biased sample."""
        return self.planned_labels(concept).has_ranked_photos and self.chosen_by_policy(concept)

    def tagged(self, concept: str) -> Bools:
        tagged = self.finder.mask(read_json(self.layout.concept_tags(concept)))
        return self.finder.with_copies(tagged)

    def evidence(self, concept: str) -> Evidence:
        """What the learners are given. Where people disagree, the more reliable ones prevail."""
        labels = labels_to_learn(self.settled(concept), self.keys)
        return Evidence(
            self.keys, labels, self.tagged(concept), tuple(self.machines(concept).values())
        )

    def frame_evidence(self, concept: str) -> Evidence:
        """The same for each of `keyframes`. What is said of a clip holds for all of its own."""
        return self.evidence(concept).among(self.keyframes.owners)

    def _planned(self, family: Pattern, concept: str) -> dict[str, Any]:
        """The first release planned no such file, and knew nothing that it could hold."""
        return read_json(family(concept)) if family(concept).exists() else {}

    @cached_property
    def _settled(self) -> dict[str, Settled]:
        """The last family that was read, as a job asks for its own concept many times."""
        return {}

    def planned_labels(self, concept: str) -> HumanLabels:
        labels = HumanLabels.from_json(read_json(self.layout.concept_labels(concept)))
        return labels.for_learning() if self.for_learning else labels

    @cached_property
    def _frame_rows(self) -> Ints:
        return np.append(self.rows, self.further_rows)

    @cached_property
    def _working_copies(self) -> list[Path]:
        return list(map(self.layout.working_copies, self.shard_names))

    @cached_property
    def finder(self) -> PhotoFinder:
        return PhotoFinder(self.images, self.hashes)

    @cached_property
    def covered(self) -> Bools:
        """The photos that `labels_complete` is about."""
        return self.finder.mask(read_json(self.layout.covered))


def read_view(
    catalogue: Catalogue, concept: str, space: str, *, by_frame: bool = False
) -> SpaceView:
    """Gather the features of the collection, and of the concept's web images, examples and name."""
    layout = catalogue.layout
    plan = read_json(layout.space_plan(space))
    web = background = name_vector = None
    if read_json(layout.has_web) and "file" not in plan:
        web, background = (_web_images(layout, key, space) for key in (concept, BACKGROUND))
    if plan.get("embeds_text"):
        name_vector = hdf5.read_arrays(layout.name_vector(space, concept))["vector"]
    view = SpaceView(catalogue.features(space, by_frame=by_frame), web, background, name_vector)
    examples = read_json(layout.concept_examples(concept))
    features = view.photos[np.flatnonzero(catalogue.finder.mask(examples["photos"]))]
    if examples["pictures"] and "file" not in plan:
        pictures = read_features(layout.features(space, examples_shard(concept)))
        features = np.vstack([features, pictures.reshape(-1, features.shape[1])])
    return view.with_examples(features)


def kept_web_rows(layout: Layout, concept: str) -> Ints:
    """The rows of a concept's web shard that passed screening."""
    return np.flatnonzero(
        hdf5.read_arrays(layout.screened(concept))["outcomes"] == Outcome.KEPT.value
    )


def _web_images(layout: Layout, concept: str, space: str) -> WebImages | None:
    rows = kept_web_rows(layout, concept)
    if len(rows) < FEWEST_EXAMPLES:
        return None
    shard = web_shard(concept)
    # A web image's file name is an accident of the download, so its pixels stand in for an id.
    hashes = hdf5.read_arrays(layout.working_copies(shard), "hashes")["hashes"][rows]
    keys = keys_of(hashes, read_json(layout.setting("seed")))
    return WebImages(read_features(layout.features(space, shard))[rows], keys)
