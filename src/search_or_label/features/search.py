"""Finding photos by text and by example."""

import os
import threading
from collections.abc import Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats, Ints
from search_or_label.errors import BadRequestError, StudyError
from search_or_label.features.decoding import UnreadablePhotoError
from search_or_label.features.describing import Describer, Picture, working_copies
from search_or_label.features.runtimes import load_embedder
from search_or_label.features.spaces import CLASSIC_SPACES
from search_or_label.features.weights import model_source
from search_or_label.files import read_json
from search_or_label.models.kernel import Standardiser
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.fitted import describe_space

LONGEST_TEXT = 500


class Search:
    """Keeps the features in memory once they have been needed. Safe to share between threads."""

    def __init__(self, catalogue: Catalogue, spaces: Sequence[str]) -> None:
        layout = catalogue.layout
        self._catalogue, self._lock = catalogue, threading.Lock()
        self._plans = {name: read_json(layout.space_plan(name)) for name in spaces}
        self.text_space = next(
            (n for n, plan in self._plans.items() if plan.get("embeds_text")), None
        )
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
        vector = self.name_vector(text)
        return self._best(self._index(self.text_space).cosines(vector), limit)

    def by_example(self, photo: Picture, limit: int) -> pd.DataFrame:
        """The same for a photo of the collection, by its id, or for any other picture."""
        if (
            isinstance(photo, str)
            and (place := self._catalogue.finder.places.get(photo)) is not None
        ):
            vectors = [self._index(name).features[place] for name in self._likeness]
        else:
            vectors = [features[0] for features in self._describe(photo)]
        pairs = zip(map(self._index, self._likeness), vectors, strict=True)
        return self._best(np.mean([index.cosines(own) for index, own in pairs], axis=0), limit)

    def name_vector(self, text: str) -> Floats:
        """A text in `text_space`, as the model of a concept with that name would place it."""
        with self._lock:
            weights = read_json(self._catalogue.layout.weights(str(self.text_space)))
            return load_embedder(weights, self._catalogue.layout.root).embed_name(text)

    def warm_up(self) -> None:
        for name in self._likeness:
            self._index(name)
        if self.text_space:
            self.by_text("dog", 1)

    def _index(self, space: str) -> "Index":
        with self._lock:
            if space not in self._indexes:
                frames = self._catalogue.features(space, by_frame=True)
                features = frames[np.arange(len(frames))]
                self._indexes[space] = Index(features, standardises=space in CLASSIC_SPACES)
        return self._indexes[space]

    def _describe(self, photo: Picture) -> list[Floats]:
        layout = self._catalogue.layout
        try:
            copies = working_copies(photo)
        except UnreadablePhotoError as error:
            name = f"'{photo}'" if isinstance(photo, str | os.PathLike) else "The example"
            raise StudyError(f"{name} is no photo id, nor a picture: {error}.") from None
        spaces = [describe_space(layout, name, self._plans[name]) for name in self._likeness]
        for space in spaces:
            if "model" in space:
                space["model"] = model_source(space, layout.root)
        return Describer(spaces).describe([copies[len(copies) // 2]])

    def _best(self, scores: Floats, limit: int) -> pd.DataFrame:
        if limit < 1:
            raise BadRequestError("The limit must be at least 1.")
        keyframes = self._catalogue.keyframes
        rows = highest(best := keyframes.highest(scores), limit)
        found = pd.DataFrame({"image": self._catalogue.images[rows], "score": best[rows]})
        if keyframes.has_clips:
            found["time"] = keyframes.times[keyframes.best(scores)[rows]]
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


def highest(scores: Floats, limit: int) -> Ints:
    """The rows of the best scores in order, found without sorting all of them."""
    rows = np.sort(np.argpartition(-scores, min(limit, len(scores)) - 1)[:limit])
    return rows[np.argsort(-scores[rows], kind="stable")]
