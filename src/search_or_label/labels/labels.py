"""All the answers about a study's photos, as one sparse table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import cast

import numpy as np
import pandas as pd

from search_or_label.arrays import PRESENT, Bools, Ints
from search_or_label.cache import Cache, digest
from search_or_label.labels.families import Family, settle_together
from search_or_label.labels.settling import REVIEWS, ConceptLabels, Votes, settle
from search_or_label.library.boxes import Box
from search_or_label.library.finder import PhotoFinder
from search_or_label.settings.relations import Relations

COLUMNS = ["concept", "photo", "state", "annotator", "purpose", "probability", *Box._fields]


class Labels:
    """Every concept's labels, by its number. Each is settled when it is first needed.

    Args:
        table: A row for each answer, oldest first, with the `COLUMNS`. The `concept` and `photo`
            are numbers, and `purpose` says how the photo was chosen.
        finder: The photos.
        concepts: How many concepts there are.
        relations: How they constrain each other.
        complete: For some concepts, the photos that are absent unless the labels file lists them.
        cache: Saves settling again what no answer has changed. It must serve these photos alone.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        finder: PhotoFinder,
        concepts: int,
        relations: Relations | None = None,
        complete: Mapping[int, Bools] | None = None,
        cache: Cache | None = None,
    ) -> None:
        self.table, self.finder, self.relations = table, finder, relations or Relations()
        self._concepts, self._complete, self._cache = concepts, complete or {}, cache or Cache()
        self._families: dict[int, Family] = {}

    def __len__(self) -> int:
        return self._concepts

    def __iter__(self) -> Iterator[ConceptLabels]:
        return (self[concept] for concept in range(len(self)))

    def __getitem__(self, concept: int) -> ConceptLabels:
        return self._family(concept).labels[concept]

    @cached_property
    def with_answers(self) -> list[int]:
        """The concepts that anybody has said anything of, or of one that may exclude them."""
        said = {*self._rows_of, *self._complete}
        for members in self.relations.exclusive:
            if not said.isdisjoint(family := self.relations.family(members[0])):
                said.update(family)
        return sorted(said)

    def has_a_yes(self, concept: int) -> bool:
        """Whether a person or a machine says of the concept itself that some photo shows it."""
        if concept not in self._rows_of:
            return False
        own = self._settle(concept)
        by_machine = any((said > 0.5).any() for said in own.machines.values())
        return by_machine or bool((own.decided == PRESENT).any())

    def is_blank(self, concept: int) -> bool:
        """Whether nothing has been said of it, and nothing follows for it."""
        return self[concept].digest == self._blank.digest

    @cached_property
    def finished(self) -> Bools:
        """(photos,) Whether it is answered for every concept."""
        distinct = {id(labels): labels.answered for labels in self}
        return reduce(np.logical_and, distinct.values(), self._everything)

    def contradiction_notice(self, names: Sequence[str]) -> list[str]:
        """Name the first photo whose labels do not fit the relations, if there is one."""
        clashing = {c: self._family(c).clashing.get(c, ()) for c in self.with_answers}
        if not (photos := set().union(*clashing.values())):
            return []
        first = min(photos)
        concepts = [names[concept] for concept, own in clashing.items() if first in own]
        return [
            f"The labels of {len(photos):,} photos do not fit `parent`, `one_of` or "
            f"`at_most_one_of`, such as those for {', '.join(concepts):.200} in "
            f"'{list(self.finder.places)[first]}'. Until a review settles them, they are left out "
            "of the labels."
        ]

    def reviewed_by(self, annotator: str, concept: int, skipped: int = 0) -> Bools:
        """The photos that a person has reviewed, but for the concept's first `skipped` answers."""
        votes = self._votes(concept).rows(slice(skipped, None))
        names = np.array([name.casefold() for name in votes.names], dtype=object)
        theirs = (names[votes.annotators] == annotator.casefold()) & np.isin(
            votes.purposes, REVIEWS
        )
        reviewed = np.zeros(len(self.finder), dtype=bool)
        reviewed[votes.photos[theirs]] = True
        return self.finder.with_copies(reviewed)

    def answer_count(self, concept: int) -> int:
        return len(self._rows_of.get(concept, ()))

    def _family(self, concept: int) -> Family:
        if concept not in self._families:
            family = self.relations.family(concept)
            alone = list(map(self._settle, family))
            if len(family) == 1 or all(labels is self._blank for labels in alone):
                settled = Family(dict(zip(family, alone, strict=True)), {})
            else:
                settled = self._settle_family(family, alone)
            self._families |= dict.fromkeys(family, settled)
        return self._families[concept]

    def _settle_family(self, family: list[int], alone: list[ConceptLabels]) -> Family:
        relations = self.relations.among(family)
        inputs = digest([[labels.digest for labels in alone], relations])
        settle_family = partial(settle_together, family, alone, relations)
        return self._cache.get(f"families/{family[0]}", inputs, settle_family)

    def _settle(self, concept: int) -> ConceptLabels:
        if concept not in self._rows_of and concept not in self._complete:
            return self._blank
        votes, covered = self._votes(concept), self._complete.get(concept)
        return self._settled(
            str(concept), digest([len(self.finder), votes, covered]), votes, covered
        )

    @cached_property
    def _blank(self) -> ConceptLabels:
        """Most of a thousand concepts have no answer, and can share these arrays."""
        none = self._all_votes.rows(slice(0)).with_own_names()
        return self._settled("blank", digest(len(self.finder)), none, None)

    def _settled(
        self, name: str, inputs: str, votes: Votes, covered: Bools | None
    ) -> ConceptLabels:
        def settled() -> ConceptLabels:
            return replace(settle(votes, self.finder, covered), digest=inputs)

        return self._cache.get(f"labels/{name}", inputs, settled)

    @cached_property
    def _everything(self) -> Bools:
        return np.ones(len(self.finder), dtype=bool)

    def _votes(self, concept: int) -> Votes:
        return self._all_votes.rows(self._rows_of.get(concept, slice(0))).with_own_names()

    @cached_property
    def _rows_of(self) -> dict[int, Ints]:
        groups = self.table.groupby("concept").indices
        return {cast(int, concept): np.asarray(rows) for concept, rows in groups.items()}

    @cached_property
    def _all_votes(self) -> Votes:
        table = self.table
        typed, spellings = pd.factorize(table["annotator"])
        # Ann and ann are one person, who goes by the spelling that sorts first.
        people = {name.casefold(): name for name in sorted(spellings, reverse=True)}
        names = sorted(people.values())
        numbers = {name.casefold(): number for number, name in enumerate(names)}
        annotators = np.array([numbers[name.casefold()] for name in spellings], dtype=int)[typed]
        kinds, purposes = pd.factorize(table["purpose"])
        return Votes(
            table["photo"].to_numpy(int),
            annotators,
            table["state"].to_numpy(np.int8),
            np.array(purposes, dtype=str)[kinds],
            table["probability"].to_numpy(float),
            table.reindex(columns=list(Box._fields)).to_numpy(np.float32),
            names,
        )
