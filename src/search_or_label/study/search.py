"""Finding photos by text and by example."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Floats, Ints, Keys
from search_or_label.errors import RUN_FIRST, BadRequestError, ConflictError, StudyError
from search_or_label.features.decoding import UnreadablePhotoError
from search_or_label.features.describing import Describer, Picture, describe_space, frame_copies
from search_or_label.features.names import EVERYDAY_WORDS, embeds_text, name_vectors
from search_or_label.features.regions import RegionRows, in_blocks
from search_or_label.features.runtimes import load_embedder
from search_or_label.features.spaces import CLASSIC_SPACES
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.library.boxes import (
    HOW_TO_NAME_A_PART,
    Box,
    closest,
    may_name_a_part,
    split_fragment,
)
from search_or_label.library.groups import one_a_stack
from search_or_label.library.library import Library
from search_or_label.models.cross_fitting import VERSIONS
from search_or_label.models.evidence import Evidence
from search_or_label.models.from_regions import most_looked_into
from search_or_label.models.kernel import Standardiser
from search_or_label.models.names_in_regions import Pooling, share_of_the_best
from search_or_label.models.pointing import Pointer
from search_or_label.models.spaces import FeatureSpace
from search_or_label.ranking import highest
from search_or_label.settings.inputs import Device

LONGEST_TEXT = 500
NEEDS_REGIONS = (
    "This study's features have no regions, so it cannot look at a part of a photo. Add `siglip` "
    "or `dinov2` to `spaces`, or give the one that is there `regions: true`, and run the study."
)


class Scope(NamedTuple):
    """Which photos a search may return.

    Attributes:
        within: (photos,) A selection, or None for all.
        is_stacked: Whether only the best photo of each stack counts.
    """

    within: Bools | None = None
    is_stacked: bool = False


_EVERYWHERE = Scope()


class Found(NamedTuple):
    """A search's results, best first.

    Attributes:
        table: `image` and `score`, and `time` if there are clips.
        photos: Their numbers.
        frames: The best of each photo.
        pointer: Tells where in those it is, if there are regions.
    """

    table: pd.DataFrame
    photos: Ints
    frames: Ints
    pointer: Pointer | None


class Search:
    """Keeps the features in memory once they have been needed. Safe to share between threads."""

    def __init__(
        self, layout: Layout, library: Library, spaces: Sequence[FeatureSpace], device: Device
    ) -> None:
        self._device, self._spaces = device, {space.name: space for space in spaces}
        self._layout, self._library, self._lock = layout, library, threading.Lock()
        names = list(self._spaces)
        self.text_space = next((name for name in names if embeds_text(layout, name)), None)
        # Beside a pretrained model, the classic spaces would only add noise.
        self._likeness = [name for name in names if name not in CLASSIC_SPACES] or names
        self._indexes: dict[str, Index] = {}

    def by_text(
        self, text: str, limit: int, scope: Scope = _EVERYWHERE, vector: Floats | None = None
    ) -> Found:
        """The score is a cosine. With regions, the mean cosine with everyday words is taken off.

        A `vector` stands in for the text's own.
        """
        if not 0 < len(text.strip()) <= LONGEST_TEXT:
            raise BadRequestError(f"A search has 1 to {LONGEST_TEXT} characters.")
        if self.text_space is None:
            raise BadRequestError(
                "Searching by text needs a model that reads it. Add `siglip` to `spaces`, with the "
                "`deep` extra installed, and run the study. Searching by example needs neither."
            )
        if vector is None:
            with self._lock:
                weights = read_json(self._layout.weights(self.text_space))
                vector = load_embedder(weights, self._layout.root, self._device).embed_names(
                    [text]
                )[0]
        index = self._index(self.text_space)
        if index.regions:
            # Some regions are close to every word, and would be the best for any text.
            vector = vector - self._everyday
        return self._best([(index, vector)], limit, scope)

    def by_example(self, photo: Picture, limit: int, scope: Scope = _EVERYWHERE) -> Found:
        """Like a photo of the collection, by its id, or like any other picture.

        An id may end in a `Box.fragment`, to search for that part of the photo.
        """
        library, indexes = self._library, list(map(self._index, self._likeness))
        image, box = split_fragment(photo) if isinstance(photo, str) else (None, None)
        if (place := library.finder.places.get(image or "")) is None:
            vectors = self._describe(photo)
        elif not library.described[place]:
            raise ConflictError(f"'{image}' has no features yet. {RUN_FIRST}")
        elif box is None:
            vectors = [index.features[library.frames.first[place]] for index in indexes]
        else:
            frame = library.frames.near(place, np.nan if box.time is None else box.time)
            return self._by_part(frame, box, limit, scope)
        pairs = zip(indexes, vectors, strict=True)
        queries = [(index, index.towards(vector)) for index, vector in pairs]
        return self._best(queries, limit, scope, is_a_part=False)

    def warm_up(self) -> None:
        for name in self._likeness:
            self._index(name)
        if self.text_space:
            self.by_text("dog", 1)

    def _index(self, space: str) -> "Index":
        with self._lock:
            if space not in self._indexes:
                stored = self._spaces[space]
                features = stored.features[np.arange(len(stored.features))]
                self._indexes[space] = Index(
                    features, stored.regions(), standardises=space in CLASSIC_SPACES
                )
        return self._indexes[space]

    @cached_property
    def _everyday(self) -> Floats:
        with self._lock:
            words = name_vectors(self._layout, str(self.text_space), EVERYDAY_WORDS, self._device)
        return np.mean(words, axis=0)

    def _by_part(self, frame: int, box: Box, limit: int, scope: Scope) -> Found:
        """Whitening keeps what sets that region apart, and drops what it shares with most."""
        queries = []
        for name in self._likeness:
            if basis := self._spaces[name].region_basis:
                regions = basis.regions[np.array([frame])]
                (vector,) = regions.vectors(np.array([closest(regions.boxes, np.array(box[:4]))]))
                direction = basis.axes @ ((vector - basis.mean) @ basis.axes)
                queries.append((self._index(name), direction / (direction @ (vector - basis.mean))))
        if not queries:
            raise BadRequestError(NEEDS_REGIONS)
        return self._best(queries, limit, scope)

    def _describe(self, photo: Picture) -> list[Floats]:
        try:
            copies = frame_copies(photo)
        except UnreadablePhotoError as error:
            name = f"'{photo}'" if isinstance(photo, str | os.PathLike) else "The example"
            advice = f" {HOW_TO_NAME_A_PART}" if may_name_a_part(photo) else ""
            raise StudyError(f"{name} is no photo id, nor a picture: {error}.{advice}") from None
        spaces = [describe_space(self._layout, name) for name in self._likeness]
        described = Describer(spaces, self._device).describe([copies[len(copies) // 2]])
        return [features[0] for features, _ in described]

    def _best(
        self,
        queries: Sequence[tuple["Index", Floats]],
        limit: int,
        scope: Scope,
        *,
        is_a_part: bool = True,
    ) -> Found:
        if limit < 1:
            raise BadRequestError("The limit must be at least 1.")
        library, frames = self._library, self._library.frames
        is_eligible = (
            library.described if scope.within is None else library.described & scope.within
        )
        eligible, among = np.flatnonzero(is_eligible), frames.spread(is_eligible, False)
        # Enough to fill the limit even if the best of all are the largest stacks.
        count = limit
        if scope.is_stacked:
            sizes = np.bincount(library.finder.stacks[eligible])
            count += int(np.sort(sizes[sizes > 1] - 1)[-limit:].sum())
        scores = np.mean(
            [index.scores(vector, count, among, is_a_part=is_a_part) for index, vector in queries],
            axis=0,
        )
        best = frames.highest(scores)
        photos: Ints = eligible[highest(best[eligible], count)]
        if scope.is_stacked:
            photos = one_a_stack(photos, library.finder.stacks)[:limit]
        found = pd.DataFrame({"image": library.images[photos], "score": best[photos]})
        best_frames = frames.best(scores)[photos]
        if frames.has_clips:
            found["time"] = frames.times[best_frames]
        pointers = (index.pointer(vector, scores, frames.keys) for index, vector in queries)
        return Found(found, photos, best_frames, next(filter(None, pointers), None))


class Index:
    """One space's features. A classic space's columns differ in scale, so it `standardises`."""

    def __init__(self, features: Floats, regions: RegionRows | None, *, standardises: bool) -> None:
        self.features, self.regions = features, regions
        self._scale = Standardiser.fit(features) if standardises else lambda rows: rows
        self._scaled = self._scale(features)
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._scaled, self._scaled)).clip(min=1e-9)

    def towards(self, example: Floats) -> Floats:
        """The direction in which that row scores 1. Without regions, scores are cosines."""
        scaled = self._scale(example[None])[0]
        scaled = scaled / max(np.linalg.norm(scaled), 1e-9)
        if self.regions is None:
            return scaled
        # What all photos have in common would otherwise decide which region is the best.
        own = scaled - self._mean
        return own / max(own @ scaled, 1e-9)

    @cached_property
    def _mean(self) -> Floats:
        return self.features.mean(axis=0)

    def scores(
        self, direction: Floats, limit: int, among: Bools | None = None, *, is_a_part: bool = True
    ) -> Floats:
        """(frames,) The highest `limit` `among` some will be shown. A text too may mean a part."""
        scores = self._scaled @ direction.astype(np.float32) / self._lengths
        if self.regions is None:
            return scores
        count = max(most_looked_into(len(scores)), limit)
        if is_a_part and self.regions.counts.max() > 1:
            # Tiles are for things that the whole photo does not show, so it cannot rule any out.
            count = len(scores)
        usual = likeliest = np.sort(highest(scores, count))
        if among is not None and among.any():
            frames = np.flatnonzero(among)
            likeliest = np.union1d(usual, frames[highest(scores[frames], count)])
        blocks, direction = in_blocks(self.regions, likeliest), direction[:, None]
        best = np.concatenate([block.highest(block.products(direction))[:, 0] for block in blocks])
        # The pooling is that of the whole collection, so that a selection changes no score.
        is_usual = np.isin(likeliest, usual)
        pooling = Pooling.fit(scores[usual], best[is_usual], share_of_the_best(self.regions))
        pooled = pooling(scores[likeliest], best)
        # Those that were not looked into must not pass one that was, and has lost by it.
        scores += (pooled - scores[likeliest]).min()
        scores[likeliest] = pooled
        return scores

    def pointer(self, direction: Floats, scores: Floats, keys: Keys) -> Pointer | None:
        if self.regions is None:
            return None
        directions = np.tile(share_of_the_best(self.regions) * direction[:, None], VERSIONS)
        return Pointer(self.regions, directions, Evidence.blank(keys), scores)
