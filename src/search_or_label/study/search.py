"""Finding photos by text and by example."""

import os
import threading
from collections.abc import Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats
from search_or_label.errors import RUN_FIRST, BadRequestError, ConflictError, StudyError
from search_or_label.features.decoding import UnreadablePhotoError
from search_or_label.features.describing import Describer, Picture, describe_space, working_copies
from search_or_label.features.names import embeds_text
from search_or_label.features.runtimes import load_embedder
from search_or_label.features.shards import features_of
from search_or_label.features.spaces import CLASSIC_SPACES
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.models.kernel import Standardiser
from search_or_label.ranking import highest
from search_or_label.settings.inputs import Device

LONGEST_TEXT = 500


class Search:
    """Keeps the features in memory once they have been needed. Safe to share between threads."""

    def __init__(
        self, layout: Layout, library: Library, spaces: Sequence[str], device: Device
    ) -> None:
        self._device = device
        self._layout, self._library, self._lock = layout, library, threading.Lock()
        self.text_space = next((name for name in spaces if embeds_text(layout, name)), None)
        # Beside a pretrained model, the classic spaces would only add noise.
        self._likeness = [name for name in spaces if name not in CLASSIC_SPACES] or list(spaces)
        self._indexes: dict[str, Index] = {}

    def by_text(self, text: str, limit: int) -> pd.DataFrame:
        """Return `image` and `score`, best first. The score is a cosine. Clips add `time`."""
        if not 0 < len(text.strip()) <= LONGEST_TEXT:
            raise BadRequestError(f"A search has 1 to {LONGEST_TEXT} characters.")
        if self.text_space is None:
            raise BadRequestError(
                "Searching by text needs a model that reads it. Add `siglip` to `spaces`, with the "
                "`deep` extra installed, and run the study. Searching by example needs neither."
            )
        with self._lock:
            weights = read_json(self._layout.weights(self.text_space))
            (vector,) = load_embedder(weights, self._layout.root, self._device).embed_names([text])
        return self._best(self._index(self.text_space).cosines(vector), limit)

    def by_example(self, photo: Picture, limit: int) -> pd.DataFrame:
        """The same for a photo of the collection, by its id, or for any other picture."""
        library = self._library
        place = library.finder.places.get(photo) if isinstance(photo, str) else None
        if place is None:
            vectors = [features[0] for features in self._describe(photo)]
        elif library.described[place]:
            frame = library.frames.first[place]
            vectors = [self._index(name).features[frame] for name in self._likeness]
        else:
            raise ConflictError(f"'{photo}' has no features yet. {RUN_FIRST}")
        pairs = zip(map(self._index, self._likeness), vectors, strict=True)
        return self._best(np.mean([index.cosines(row) for index, row in pairs], axis=0), limit)

    def warm_up(self) -> None:
        for name in self._likeness:
            self._index(name)
        if self.text_space:
            self.by_text("dog", 1)

    def _index(self, space: str) -> "Index":
        with self._lock:
            if space not in self._indexes:
                stored = features_of(self._layout, self._library, space)
                features = stored[np.arange(len(stored))]
                self._indexes[space] = Index(features, standardises=space in CLASSIC_SPACES)
        return self._indexes[space]

    def _describe(self, photo: Picture) -> list[Floats]:
        try:
            copies = working_copies(photo)
        except UnreadablePhotoError as error:
            name = f"'{photo}'" if isinstance(photo, str | os.PathLike) else "The example"
            raise StudyError(f"{name} is no photo id, nor a picture: {error}.") from None
        spaces = [describe_space(self._layout, name) for name in self._likeness]
        return Describer(spaces, self._device).describe([copies[len(copies) // 2]])

    def _best(self, scores: Floats, limit: int) -> pd.DataFrame:
        if limit < 1:
            raise BadRequestError("The limit must be at least 1.")
        library, frames = self._library, self._library.frames
        best = frames.highest(scores)
        photos = highest(best, limit)
        photos = photos[library.described[photos]]
        found = pd.DataFrame({"image": library.images[photos], "score": best[photos]})
        if frames.has_clips:
            found["time"] = frames.times[frames.best(scores)[photos]]
        return found


class Index:
    """One space's features. A classic space's columns differ in scale, so it `standardises`."""

    def __init__(self, features: Floats, *, standardises: bool) -> None:
        self.features = features
        self._scale = Standardiser.fit(features) if standardises else lambda rows: rows
        self._scaled = self._scale(features)
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._scaled, self._scaled)).clip(min=1e-9)

    def cosines(self, vector: Floats) -> Floats:
        scaled = self._scale(vector[None])[0]
        return self._scaled @ (scaled / max(np.linalg.norm(scaled), 1e-9)) / self._lengths
