"""A sample of a study's photos, with all that must be fixed before its first answer."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints, Keys, States
from search_or_label.labels.settling import ConceptLabels
from search_or_label.labels.stacks import with_stacks
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.library import Library
from search_or_label.sampling import keys_of

Levels = NDArray[np.uint8]

_LOWEST_LOG_ODDS, _STEP = -9.0, 0.5
CHANCES = expit(_LOWEST_LOG_ODDS + _STEP * np.arange(29))
"""That of each level. A model's chances are frozen as levels, which take a byte each."""
KNOWN, NEW = len(CHANCES), len(CHANCES) + 1
"""Two further levels, which are never drawn: it had an answer, or it came after the sample."""


@dataclass(frozen=True)
class Sample:
    """Frozen chances, and what was drawn by them.

    Attributes:
        levels: (concepts, photos)
        weights: For each level, what it was drawn by. The least is 1, but for the last two.
        concepts, photos, chances: (draws,) What was drawn, in order, and its chance at that draw.
            Where a photo is drawn for all the concepts at once, the concept is 0.
    """

    levels: Levels
    weights: Floats
    concepts: Ints
    photos: Ints
    chances: Floats

    @property
    def heaviest_levels(self) -> Ints:
        """(photos,) That by which each was drawn, where that was for all the concepts at once."""
        concepts = self.weights[self.levels].argmax(axis=0)
        return np.take_along_axis(self.levels, concepts[None], axis=0)[0].astype(int)

    def moved(self, concepts: Ints, photos: Ints, shape: tuple[int, int]) -> Self:
        """In today's numbers, which are given for the frozen ones and are -1 for what is gone."""
        levels = np.full(shape, NEW, dtype=np.uint8)
        rows, columns = concepts >= 0, photos != NO_PHOTO
        levels[np.ix_(concepts[rows], photos[columns])] = self.levels[rows][:, columns]
        kept = rows[self.concepts] & columns[self.photos]
        return replace(
            self,
            levels=levels,
            concepts=concepts[self.concepts[kept]],
            photos=photos[self.photos[kept]],
            chances=self.chances[kept],
        )

    def without(self, concepts: Bools, photos: Bools) -> Self:
        """With the same numbers, but as if these had not been there."""
        rows, columns = (np.where(gone, -1, np.arange(len(gone))) for gone in (concepts, photos))
        return self.moved(rows, columns, (len(rows), len(columns)))

    def to_bytes(self) -> bytes:
        return as_npz(vars(self))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = np.load(io.BytesIO(content))
        return cls(*(arrays[field.name] for field in fields(cls)))


def as_npz(arrays: Mapping[str, Any]) -> bytes:
    """The content of an `.npz` file. The arrays may hold numbers, text or bytes."""
    stream = io.BytesIO()
    np.savez_compressed(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def levels_of(chances: Floats) -> Levels:
    steps = (logit(chances.clip(CHANCES[0], CHANCES[-1])) - _LOWEST_LOG_ODDS) / _STEP
    return steps.round().astype(np.uint8)


def level_weights(variances: Floats, blind_spot: float) -> Floats:
    """Each level is drawn by how much its answers should vary, and none is left out.

    Args:
        variances: For each of `CHANCES`.
        blind_spot: The variance that any photo is taken to have, whatever the model says.
    """
    return np.append(np.sqrt(1 + variances / blind_spot), [0, 0])


@dataclass(frozen=True)
class Known:
    """What people have said of one concept, as far as a sample can take it for the truth.

    A batch, or an answer about another shot of the burst, is not enough: it may be wrong for this
    photo, and then for many.

    Attributes:
        states: (photos,)
        is_asked: (photos,) Whether it has a state, or somebody has looked and could not tell.
    """

    states: States
    is_asked: Bools

    @classmethod
    def of(cls, labels: ConceptLabels, finder: PhotoFinder) -> Self:
        in_a_burst = with_stacks(finder.stacks != finder.firsts, finder.stacks)
        is_asked = finder.with_copies(labels.asked) | (labels.implied & ~in_a_burst)
        is_asked &= labels.decided == labels.states
        states = np.where(is_asked, labels.states, NOT_JUDGED).astype(np.int8)
        # An unsure answer leaves a batch or a burst's label standing, and must not be asked again.
        is_asked[labels.drawn] = True
        return cls(states, is_asked)

    def or_else(self, chances: Floats | float) -> Floats:
        return np.where(self.states == NOT_JUDGED, chances, self.states)


def picture_keys(library: Library) -> Keys:
    """Eight bytes that stand for each photo: for its pixels, or if those are unknown its id."""
    return keys_of(np.where(library.hashes == "", library.images, library.hashes), seed=0)


def places_today(pictures: Keys, library: Library) -> Ints:
    """Where each of some earlier `picture_keys` is now. Exact copies are matched in their order."""

    def with_copies_apart(keys: Keys) -> Keys:
        return (keys + pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)).astype("u8")

    today = pd.Index(with_copies_apart(picture_keys(library)))
    return today.get_indexer(pd.Index(with_copies_apart(pictures)))


def address_keys(library: Library) -> Keys:
    """(photos, 2) Eight bytes for each one's folder, and eight for its file's name."""
    folders, _, names = zip(*(image.rpartition("/") for image in library.images), strict=True)
    return np.column_stack([keys_of(folders, seed=0), keys_of(names, seed=0)])


def parts_of_split_folders(then: Keys, now: Keys) -> tuple[Bools, Bools]:
    """From the `address_keys` of the same photos: each such folder's largest part, and the rest.

    A folder that was renamed or merged as a whole is not split.
    """
    moves = pd.DataFrame({"from": then[:, 0], "to": now[:, 0], "renamed": then[:, 1] != now[:, 1]})
    parts = moves.groupby(["from", "to", "renamed"]).ngroup()
    sizes = parts.groupby(parts).transform("size")
    largest = parts.to_numpy()[sizes.groupby(moves["from"]).transform("idxmax")]
    is_apart = parts.to_numpy() != largest
    return np.isin(then[:, 0], then[is_apart, 0]) & ~is_apart, is_apart
