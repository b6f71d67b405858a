"""The tags that an audit is about, with all that must be fixed before its first answer."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.quality.drawing import draw
from search_or_label.quality.samples import as_npz
from search_or_label.settings.relations import Relations

_LEAST_CHANCE = 0.25
"""A promise may have room for more than the usual tags, but not for what is likely just wrong."""
_STEP, _STEPS_DOWN, _SMALLEST_CANDIDATE = 1.15, 24, 20
"""These fix the candidates. To change one is to change every stored audit."""
_TIE_BREAK = 1e-9
"""Puts a parent ahead of its kind, and is too small to move it past any other tag."""


@dataclass(frozen=True)
class FrozenTags:
    """A ranked list of tags: the usual ones first, and within each group the likeliest.

    Attributes:
        concepts: (tags,)
        photos: (tags,)
        chances: (tags,) The model's chance that the tag is right.
        usual: (tags,) Whether an export with no promise would have it.
        draws: (tags,) Its turn in the random sample.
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
        undecided: Iterable[Bools],
        relations: Relations,
        rng: np.random.Generator,
        for_recall_from: float | None = None,
    ) -> Self:
        """Rank the usual tags and the likeliest further ones, and draw their random order.

        Args:
            tagged: (concepts, photos) The usual tags.
            chances: (concepts, photos)
            undecided: (concepts, photos) Where a further tag may be added.
            relations: Says which concepts are kinds of others.
            rng: Draws the order, which nobody may know beforehand.
            for_recall_from: For a promise of recall, the least chance of a further tag. It may
                then have tags that exclude each other.
        """
        related = set() if for_recall_from else set(relations.members.tolist())
        least = for_recall_from or _LEAST_CHANCE
        listed = [
            np.flatnonzero(usual if concept in related else usual | (free & (chance >= least)))
            for concept, (usual, chance, free) in enumerate(
                zip(tagged, chances, undecided, strict=True)
            )
        ]
        for concept, is_kind in zip(relations.members, relations.implies.T, strict=True):
            if for_recall_from and is_kind.sum() > 1:
                of_kinds = [listed[kind] for kind in relations.members[is_kind]]
                listed[concept] = np.unique(np.concatenate(of_kinds))

        def of_listed(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
            return np.concatenate([arrays[c][photos] for c, photos in enumerate(listed)])

        order = np.argsort(-_priorities(listed, tagged, chances, relations), kind="stable")
        return cls(
            concepts=np.repeat(np.arange(len(listed)), [len(photos) for photos in listed])[order],
            photos=np.concatenate(listed)[order],
            chances=of_listed(chances)[order],
            usual=of_listed(tagged)[order],
            draws=np.argsort(draw(np.ones(len(order)), rng.random(len(order))).items),
        )

    def __len__(self) -> int:
        return len(self.photos)

    def candidate_ends(self, steps_up: int, parts: int = 1) -> Ints:
        """The lengths of the starts that could be delivered, from a thirtieth of the usual tags."""
        steps = np.arange(-_STEPS_DOWN * parts, steps_up * parts + 1) / parts
        sizes = (max(self.usual.sum(), 1) * _STEP**steps).round()
        return np.unique(sizes.clip(min=_SMALLEST_CANDIDATE).clip(max=len(self))).astype(int)

    def rows(self, kept: Ints) -> Self:
        """A part of the list."""
        return type(self)(*(getattr(self, field.name)[kept] for field in fields(self)))

    def to_bytes(self, **further: NDArray[Any]) -> bytes:
        return as_npz(vars(self) | further)

    @classmethod
    def from_bytes(cls, content: bytes) -> tuple[Self, dict[str, NDArray[Any]]]:
        """The tags and the further arrays that `to_bytes` stored."""
        arrays = dict(np.load(io.BytesIO(content)))
        tags = cls(*(arrays.pop(field.name) for field in fields(cls)))
        return tags, arrays


def _priorities(
    listed: Sequence[Ints], tagged: Sequence[Bools], chances: Sequence[Floats], relations: Relations
) -> Floats:
    """For each concept's listed photos, what they are sorted by: the chance, plus one if usual."""

    def own(concept: int, photos: Ints) -> Floats:
        return np.add(chances[concept][photos], tagged[concept][photos], dtype=float)

    priorities = [own(concept, photos) for concept, photos in enumerate(listed)]
    for concept, is_kind in zip(relations.members, relations.implies.T, strict=True):
        # A parent goes ahead of its kinds, so that no start of the list has one without it.
        for kind in relations.members[is_kind]:
            priorities[concept] = np.maximum(priorities[concept], own(kind, listed[concept]))
        priorities[concept] += _TIE_BREAK * is_kind.sum()
    return np.concatenate(priorities)
