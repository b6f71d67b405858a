"""The tags that an audit is about, with all that must be fixed before its first answer."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.settings.relations import Relations

_LEAST_CHANCE = 0.25
"""A promise may have room for more than the usual tags, but not for what is likely just wrong."""


@dataclass(frozen=True)
class FrozenTags:
    """Each array has an entry a tag. The usual tags come first, and of those the likeliest.

    Attributes:
        usual: Whether an export with no promise would have it.
        draws: Its turn in the random sample.
    """

    concepts: Ints
    photos: Ints
    chances: Floats
    usual: Bools
    draws: Ints

    @classmethod
    def of(
        cls,
        tagged: Sequence[Bools],
        chances: Sequence[Floats],
        undecided: Sequence[Bools],
        relations: Relations,
        rng: np.random.Generator,
    ) -> Self:
        """Each sequence has an array a concept. A further tag needs an `undecided` photo."""
        ranks = [own + chance for own, chance in zip(tagged, chances, strict=True)]
        members = relations.members
        for member, kinds in zip(members, relations.implies.T, strict=True):
            # A parent goes ahead of its kinds, so that no start of the list has one without it.
            highest = np.max([tagged[c] + chances[c] for c in members[kinds]], axis=0)
            ranks[member] = (highest + 1e-9 * kinds.sum()) * tagged[member]
        listed = [
            np.flatnonzero(own | (is_open & (rank >= _LEAST_CHANCE)))
            for own, is_open, rank in zip(tagged, undecided, ranks, strict=True)
        ]

        def of_listed(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
            return np.concatenate([own[photos] for own, photos in zip(arrays, listed, strict=True)])

        rank, chance, usual = of_listed(ranks), of_listed(chances), of_listed(tagged)
        concepts = np.repeat(np.arange(len(listed)), list(map(len, listed)))
        order, photos = np.argsort(-rank, kind="stable"), np.concatenate(listed)
        draws = rng.permutation(len(order))
        return cls(concepts[order], photos[order], chance[order], usual[order], draws)

    def __len__(self) -> int:
        return len(self.photos)

    def rows(self, kept: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[kept] for field in fields(self)))

    def to_bytes(self, **further: Ints) -> bytes:
        np.savez_compressed(stream := io.BytesIO(), allow_pickle=False, **vars(self), **further)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> tuple[Self, dict[str, Ints]]:
        """Also returns the further arrays."""
        arrays = dict(np.load(io.BytesIO(content)))
        return cls(*(arrays.pop(field.name) for field in fields(cls))), arrays
