"""A study's photos, known by their content, and where the features of their frames lie."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import Arrays, Bools, Ints, Keys
from search_or_label.cache import digest
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import NO_PHOTO, Frames
from search_or_label.library.groups import first_of_equal
from search_or_label.sampling import keys_of

_BLANKS = {"camera": "", "is_timed": False, "is_read": False, "added": np.inf}
"""A photo that no run has seen has come later than anything else. Other numbers are NaN."""


class Photo(NamedTuple):
    """A photo as the label store knows it."""

    image: str
    pixels: str = ""
    """The hash by which the photo is found after a rename, if it is known."""


@dataclass(frozen=True)
class Library:
    """The photos, sorted by id. Every array about them has this order.

    Attributes:
        images: (photos,) Their ids.
        hashes: (photos,) Of their pixels, and "" where those are unknown.
        keys: (photos,) Near copies share one, and so a fold.
        frames: What the last run described of them.
        shard_names, shards, rows: Frame i is row `rows[i]` of the shard `shard_names[shards[i]]`.
        bursts: (photos,) The first photo of each one's burst, or its own number. None without any.
        metadata: A row a photo, as the last run read its own file: the fields of a `Capture`, when
            it was `added`, and whether it `is_read`. None if that run was an earlier release's.
        amend: Brings those up to date, and adds what sidecars say.
    """

    images: NDArray[Any]
    hashes: NDArray[Any]
    keys: Keys
    frames: Frames
    shard_names: list[str]
    shards: Ints
    rows: Ints
    bursts: Ints | None = None
    metadata: pd.DataFrame | None = None
    amend: Callable[["Library", pd.DataFrame], pd.DataFrame] | None = None

    @classmethod
    def from_catalogue(cls, catalogue: Arrays) -> Self:
        """The photos as a run found them. The catalogue lists further frames after the photos."""
        images, keys = catalogue["images"], catalogue["keys"]
        none = np.zeros(0, dtype=int)
        photos = np.append(np.arange(len(images)), catalogue.get("further_owners", none))
        times = catalogue.get("times", np.full(len(photos), np.nan))
        return cls(
            images,
            catalogue.get("hashes", np.full(len(images), "", dtype=object)),
            keys,
            Frames(len(images), photos, keys[photos], times),
            catalogue["shard_names"].tolist(),
            catalogue["shards"][photos],
            np.append(catalogue["rows"], catalogue.get("further_rows", none)),
            catalogue.get("bursts"),
            metadata_in(catalogue) if "taken" in catalogue else None,
        )

    def with_photos(self, hashes: Mapping[str, str], seed: int) -> Self:
        """The library with these photos, given as hashes by id, in place of its own.

        Frames follow the pixels. A renamed photo keeps its own, and a new or edited one has none.
        """
        images, pixels = list(hashes), list(hashes.values())
        if images == self.images.tolist() and pixels == self.hashes.tolist():
            return self
        places = self._follow(hashes)
        is_kept = places != NO_PHOTO
        keys = keys_of(images, seed).copy()
        keys[places[is_kept]] = self.keys[is_kept]
        frames = replace(self.frames, photo_count=len(images), photos=places[self.frames.photos])
        return replace(
            self,
            images=np.array(images, dtype=object),
            hashes=np.array(pixels, dtype=object),
            keys=keys,
            frames=frames,
            bursts=self._bursts_among(len(images), places),
            metadata=self._metadata_among(len(images), places),
        )

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def digest(self) -> str:
        photos = [self.images, self.hashes, self.keys, self.bursts, self.metadata]
        return digest([photos, self.frames.digest])

    @cached_property
    def finder(self) -> PhotoFinder:
        return PhotoFinder(self.images, self.hashes, self.bursts)

    @property
    def described(self) -> Bools:
        return self.frames.described

    def photo(self, place: int) -> Photo:
        return Photo(self.images[place], self.hashes[place])

    def current_metadata(self) -> pd.DataFrame | None:
        if self.metadata is None or self.amend is None:
            return self.metadata
        return self.amend(self, self.metadata)

    def _metadata_among(self, count: int, places: Ints) -> pd.DataFrame | None:
        if self.metadata is None:
            return None
        is_kept = places != NO_PHOTO
        kept = self.metadata[is_kept].set_index(places[is_kept])
        return with_blanks(kept.reindex(range(count)))

    def _bursts_among(self, count: int, places: Ints) -> Ints | None:
        """The bursts once its photos have gone to these places. A new photo is in none."""
        if self.bursts is None:
            return None
        is_kept = places != NO_PHOTO
        groups = len(self) + np.arange(count)
        groups[places[is_kept]] = self.bursts[is_kept]
        return first_of_equal(groups)

    def _follow(self, hashes: Mapping[str, str]) -> Ints:
        """Each photo's place among these: under its own name if it is there, else under any."""
        unclaimed = {Photo(*pair): place for place, pair in enumerate(hashes.items())}
        pairs = zip(self.images, self.hashes, strict=True)
        places = np.array([unclaimed.pop(Photo(*pair), NO_PHOTO) for pair in pairs], dtype=int)
        by_pixels = defaultdict(list)
        for photo, place in reversed(unclaimed.items()):
            if photo.pixels:
                by_pixels[photo.pixels].append(place)
        for missing in np.flatnonzero(places == NO_PHOTO):
            if renamed := by_pixels.get(self.hashes[missing]):
                places[missing] = renamed.pop()
        return places


def metadata_in(catalogue: Arrays) -> pd.DataFrame:
    names = ("taken", "is_timed", "latitude", "longitude", "added", "is_read")
    kinds = pd.CategoricalDtype(pd.Index(catalogue["camera_names"], dtype="str"))
    cameras = pd.Categorical.from_codes(catalogue["camera"], dtype=kinds)
    return pd.DataFrame({name: catalogue[name] for name in names} | {"camera": cameras})


def with_blanks(metadata: pd.DataFrame) -> pd.DataFrame:
    """Fill the rows that reindexing has left empty."""
    filled = metadata.astype({"camera": "str"}).fillna(_BLANKS)
    return filled.astype({"camera": "category", "is_timed": bool, "is_read": bool})
