"""Concepts that constrain each other, and all that follows from some of their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, States
from search_or_label.errors import StudyError
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.study import StudyConfig

_MOST_FOR_A_DENSE_PRODUCT = 100
"""Among more concepts, each is related to few, and picking those out is quicker."""


@dataclass(frozen=True)
class Relations:
    """How concepts, given by their numbers, constrain each other. By default none does.

    Attributes:
        parents: Pairs of a concept and what it is a kind of.
        exclusive: Sets of which no photo shows two, those of `one_of` among them.
        one_of: Sets of which every photo shows exactly one.
    """

    parents: Sequence[Sequence[int]] = ()
    exclusive: Sequence[Sequence[int]] = ()
    one_of: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, config: StudyConfig, concepts: Sequence[Concept]) -> Self:
        """Read a study's relations.

        Raises `StudyError` for an unknown name, a cycle, or what no photo could show.
        """
        numbers = concept_numbers(concepts)
        names = [concept.name for concept in concepts]

        def number(name: str, setting: str) -> int:
            if name_key(name) not in numbers:
                raise StudyError(
                    f"`{setting}` names '{name}', which is not among the concepts. "
                    f"Add it to them, or did you mean '{nearest(name, names)}'?"
                )
            return numbers[name_key(name)]

        def sets(setting: str) -> list[list[int]]:
            groups = getattr(config, setting)
            found = [sorted({number(name, setting) for name in group}) for group in groups]
            if any(len(group) < 2 for group in found):
                raise StudyError(f"`{setting}`: a set needs two concepts, as in [[day, night]].")
            return found

        parents = [[n, number(c.parent, "parent")] for n, c in enumerate(concepts) if c.parent]
        try:
            TopologicalSorter({child: [parent] for child, parent in parents}).prepare()
        except CycleError as error:
            cycle = " is a ".join(f"'{names[n]}'" for n in reversed(error.args[1]))
            raise StudyError(f"`parent` goes in a circle: {cycle}. Remove one.") from None
        relations = cls(parents, sets("one_of") + sets("at_most_one_of"), sets("one_of"))
        for concept, lineage in sorted(relations._lineages.items()):
            if any(len(lineage.intersection(group)) > 1 for group in relations.exclusive):
                kinds = ", ".join(f"'{names[n]}'" for n in sorted(lineage))
                raise StudyError(
                    f"No photo could show '{names[concept]}': by `parent` it would be "
                    f"all of {kinds}, of which `one_of` or `at_most_one_of` allows only one."
                )
        return relations

    @cached_property
    def _lineages(self) -> dict[int, set[int]]:
        """Each concept that has a parent, with all that it is a kind of and itself."""
        parent_of, lineages = {pair[0]: pair[1] for pair in self.parents}, {}
        for concept in parent_of:
            lineage = [concept]
            while lineage[-1] in parent_of:
                lineage.append(parent_of[lineage[-1]])
            lineages[concept] = set(lineage)
        return lineages

    @cached_property
    def members(self) -> Ints:
        """The concepts that take part in any relation. The matrices below are about these."""
        return np.array(sorted(set().union(*self.parents, *self.exclusive)), dtype=int)

    @cached_property
    def implies(self) -> Bools:
        """Whether a photo that shows the row's concept shows the column's, itself included."""
        implies = np.eye(len(self.members), dtype=bool)
        for concept, lineage in self._lineages.items():
            implies[self.rows([concept]), self.rows(list(lineage))] = True
        return implies

    @cached_property
    def excludes(self) -> Bools:
        """Whether no photo shows both."""
        direct = np.zeros_like(self.implies)
        if not self.exclusive:
            return direct
        for rows in map(self.rows, self.exclusive):
            direct[np.ix_(rows, rows)] |= ~np.eye(len(rows), dtype=bool)
        return _reach(_reach(self.implies, direct), self.implies.T)

    def ancestors(self, concepts: int) -> Bools:
        """(concepts, concepts) Whether the row's concept is a kind of the column's."""
        ancestors = np.zeros((concepts, concepts), dtype=bool)
        ancestors[np.ix_(self.members, self.members)] = self.implies
        return ancestors & ~np.eye(concepts, dtype=bool)

    def rows(self, concepts: Sequence[int]) -> list[int]:
        """The places of these concepts among `members`."""
        return np.searchsorted(self.members, concepts).tolist()

    def family(self, concept: int) -> list[int]:
        """The concepts that a chain of relations links to this one, itself included."""
        return sorted(self._families.get(concept, {concept}))

    @cached_property
    def _families(self) -> dict[int, set[int]]:
        families: dict[int, set[int]] = {}
        for related in (*self.parents, *self.exclusive):
            # The largest takes in the others, so that no concept is moved often.
            *smaller, largest = sorted((families.setdefault(n, {n}) for n in related), key=len)
            for family in smaller:
                if family is not largest:
                    largest |= family
                    families |= dict.fromkeys(family, largest)
        return families

    def among(self, concepts: Sequence[int]) -> "Relations":
        """What still holds of some concepts, which are numbered by their places here."""
        places = {concept: place for place, concept in enumerate(concepts)}

        def whole(groups: Sequence[Sequence[int]]) -> list[list[int]]:
            return [[places[n] for n in group] for group in groups if places.keys() >= set(group)]

        parts = ([places[n] for n in group if n in places] for group in self.exclusive)
        exclusive = [part for part in parts if len(part) >= 2]
        return Relations(whole(self.parents), exclusive, whole(self.one_of))

    def close(self, labels: States) -> tuple[States, Bools]:
        """Add to labels (members, photos) all that follows from them.

        Also returns the cells that would be both present and absent. Those are left not judged.
        """
        present, absent = labels == PRESENT, labels == ABSENT
        has_grown = True
        while has_grown:
            known = present.sum() + absent.sum()
            present = _reach(self.implies.T, present)
            absent = _reach(self.implies, absent) | _reach(self.excludes, present)
            for rows in map(self.rows, self.one_of):
                left = len(rows) - absent[rows].sum(axis=0)
                present[rows] |= (left == 0) | ((left == 1) & ~absent[rows])
            has_grown = present.sum() + absent.sum() > known
        closed = np.select([present & ~absent, absent & ~present], [PRESENT, ABSENT], NOT_JUDGED)
        return closed.astype(np.int8), present & absent

    def imply(self, labels: States, asked: Bools) -> tuple[States, Bools]:
        """Keep the `asked` labels (members, photos), and derive the others from them afresh.

        Also returns the labels that are implied.
        """
        closed, _ = self.close(np.where(asked, labels, NOT_JUDGED))
        return np.where(asked, labels, closed), ~asked & (closed != NOT_JUDGED)

    def choose(self, wanted: Bools, strength: Floats, barred: Bools, *, fill: bool) -> Bools:
        """Return tags (members, photos) that fit together, taking the strongest `wanted` first.

        `strength` lies between 0 and 2. A tag brings its parents. With `fill`, a `one_of` set
        that has no tag gets its strongest.
        """
        possible = wanted.copy()
        if fill:
            for rows in map(self.rows, self.one_of):
                possible[rows] |= ~np.isnan(strength[rows])
        possible &= ~_reach(self.implies, barred)
        # Only those that exclude any other have to take turns. In a keyword list, few do.
        rivals = np.flatnonzero(self.excludes.any(axis=1))
        implies, excludes = (own[np.ix_(rivals, rivals)] for own in (self.implies, self.excludes))
        priority = np.nan_to_num(strength[rivals]) + 2 * wanted[rivals]
        candidates = possible[rivals]
        chosen = np.zeros_like(candidates)
        while candidates.any():
            best = np.where(candidates, priority, -np.inf).argmax(axis=0)
            chosen |= implies[best].T & candidates.any(axis=0)
            candidates &= ~chosen & ~excludes[best].T
        possible[rivals] = chosen
        return _reach(self.implies.T, possible)


def _reach(matrix: Bools, marked: Bools) -> Bools:
    """The product of two boolean matrices, which NumPy computes far faster in floats."""
    if len(matrix) <= _MOST_FOR_A_DENSE_PRODUCT:
        return matrix.astype(np.float32) @ marked.astype(np.float32) > 0
    return np.array([marked[row].any(axis=0) for row in matrix])
