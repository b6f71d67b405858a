"""Batches: selections that somebody has tagged or untagged without looking at each photo.

A batch decides tags, and is no evidence. So it is kept beside the labels, and whatever estimates
or asks goes by those alone. How right it is shows only in answers about some of its photos.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Ints, States
from search_or_label.labels.records import BATCH, by_people_only
from search_or_label.labels.stacks import no_photos
from search_or_label.settings.relations import Relations

NO_LOT = -1

_FEWEST_IN_A_LOT = 50


@dataclass(frozen=True)
class BatchRows:
    """Some photos that are in batches, each once.

    Attributes:
        lots: The photos of one lot are checked together, and taken to be about equally right.
    """

    photos: Ints = field(default_factory=no_photos)
    states: States = field(default_factory=lambda: np.zeros(0, dtype=np.int8))
    lots: Ints = field(default_factory=no_photos)
    authors: NDArray[Any] = field(default_factory=lambda: np.zeros(0, dtype=object))

    def __len__(self) -> int:
        return len(self.photos)

    def rows(self, kept: Bools) -> Self:
        return type(self)(*(column[kept] for column in vars(self).values()))

    def over(self, labels: States) -> States:
        """Return the labels of all photos, with these in their place."""
        if not len(self):
            return labels
        labels = labels.copy()
        labels[self.photos] = self.states
        return labels


def lots_of(batches: NDArray[np.str_], states: States) -> Ints:
    """Number each row's lot. That is its batch, but the small batches of each state share one."""
    _, numbers, sizes = np.unique(batches, return_inverse=True, return_counts=True)
    return np.where(sizes[numbers] < _FEWEST_IN_A_LOT, states, numbers + PRESENT + 1)


def with_implied(batches: Sequence[BatchRows], relations: Relations) -> list[BatchRows]:
    """Add to related concepts' batches what follows from the others'. That belongs to no lot."""
    members, closed = relations.members.tolist(), list(batches)
    photos = np.unique(np.concatenate([no_photos(), *(batches[c].photos for c in members)]))
    if not len(photos):
        return closed
    given = np.full((len(members), len(photos)), NOT_JUDGED, dtype=np.int8)
    for states, concept in zip(given, members, strict=True):
        states[np.searchsorted(photos, batches[concept].photos)] = batches[concept].states
    for concept, own, states in zip(members, given, relations.close(given)[0], strict=True):
        implied = np.flatnonzero((own == NOT_JUDGED) & (states != NOT_JUDGED))
        rows = batches[concept]
        closed[concept] = BatchRows(
            np.append(rows.photos, photos[implied]),
            np.append(rows.states, states[implied]),
            np.append(rows.lots, np.full(len(implied), NO_LOT)),
            np.append(rows.authors, np.full(len(implied), "", dtype=object)),
        )
    return closed


def told_apart(table: pd.DataFrame, relations: Relations) -> pd.DataFrame:
    """Number the batches among placed answers, as in the purpose "batch 7".

    It also drops their rows that a later answer about a related concept contradicts. Settling sees
    one concept at a time, and could not tell which came first.
    """
    if not (is_batch := table["purpose"] == BATCH).any():
        return table
    related = by_people_only(table[table["concept"].isin(relations.members)])
    denies_a_crop = related["x"].notna() & (related["state"] == ABSENT)
    related = related[(related["state"] != NOT_JUDGED) & ~denies_a_crop]
    said = related[["photo", "answer"]].assign(
        row=related.index,
        member=np.searchsorted(relations.members, related["concept"]),
        present=related["state"] == PRESENT,
    )
    pairs = said[related["purpose"] == BATCH].merge(said, on="photo", suffixes=("", "_later"))
    pairs = pairs[
        (pairs["answer_later"] > pairs["answer"]) & (pairs["member_later"] != pairs["member"])
    ]
    first, later = pairs["member"].to_numpy(), pairs["member_later"].to_numpy()
    is_contradicted = np.where(
        pairs["present_later"],
        np.where(
            pairs["present"], relations.excludes[first, later], relations.implies[later, first]
        ),
        pairs["present"] & relations.implies[first, later],
    )
    numbered = table["purpose"].mask(is_batch, f"{BATCH} " + table["answer"][is_batch].astype(str))
    return table.assign(purpose=numbered).drop(index=pairs["row"][is_contradicted].unique())
