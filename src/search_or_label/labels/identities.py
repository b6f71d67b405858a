"""What makes a concept the same one under another name, or after it was gone for a while.

Answers are stored under the name of the day. So the label store remembers which names were one
concept's, and a concept that has any of them gets the labels of all. It also remembers where each
term of a keyword list was, and whether it is still there.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from search_or_label.labels.store_file import WITH_ACTIONS, StoreFile
from search_or_label.settings.concepts import Concept, name_key

_IS_GONE = "is_gone"
"""Stands among the settings of a term that has left the study."""


class Identity(NamedTuple):
    """A concept as it was last listed, with those of its names that no other has taken since."""

    concept: Concept
    names: list[str]
    is_gone: bool

    @property
    def keys(self) -> set[str]:
        return set(map(name_key, self.names))


class Identities:
    def __init__(self, file: StoreFile) -> None:
        self._file = file

    def last_listed(self) -> dict[str, Concept]:
        """For the key of each name that is remembered, its concept as that was last listed."""
        return {key: identity.concept for identity in self.all() for key in identity.keys}

    def all(self) -> list[Identity]:
        """The latest first."""
        if self._file.format_version < WITH_ACTIONS:
            return []
        identities, taken = [], set[str]()
        for (row,) in self._file.run("SELECT settings FROM definitions ORDER BY definition DESC"):
            concept, is_gone = _parsed(row)
            had = (*concept.former_names, concept.name)
            if names := [name for name in had if name_key(name) not in taken]:
                identities.append(Identity(concept, names, is_gone))
                taken |= concept.label_keys
        return identities

    def with_earlier_names(
        self, concepts: Sequence[Concept], reserved: Collection[str] = ()
    ) -> list[Concept]:
        """Add to each one's `former_names` those that it had before, and no other has now.

        An empty list that is written out says that it is to have none. The keys that are
        `reserved` are other concepts'.
        """
        known, completed = self.last_listed(), []
        taken = {key for concept in concepts for key in concept.label_keys}.union(reserved)
        for concept in concepts:
            names = list(concept.former_names)
            disowns = not names and "former_names" in concept.model_fields_set
            for earlier in filter(
                None, map(known.get, () if disowns else sorted(concept.label_keys))
            ):
                for name in (*earlier.former_names, earlier.name):
                    if known[name_key(name)] is earlier and name_key(name) not in taken:
                        taken.add(name_key(name))
                        names.append(name)
            is_same = len(names) == len(concept.former_names)
            completed.append(
                concept if is_same else concept.model_copy(update={"former_names": tuple(names)})
            )
        return completed

    def note(self, concepts: Iterable[Concept], *, even_plain: bool = False) -> None:
        """Remember these. One with neither a path nor a former name needs no row until it goes."""
        known = {key: identity for identity in self.all() for key in identity.keys}

        def is_as_noted(concept: Concept) -> bool:
            noted = map(known.get, concept.label_keys)
            return all(
                own and not own.is_gone and own.concept.settings == concept.settings
                for own in noted
            )

        self._insert(
            concept.settings
            for concept in concepts
            if even_plain or concept.path or concept.former_names or name_key(concept.name) in known
            if not is_as_noted(concept)
        )

    def note_listed(self, concepts: Sequence[Concept]) -> None:
        """Remember all of a study's concepts, and that any other term has left it."""
        self.note(concepts)
        listed = {key for concept in concepts for key in concept.label_keys}
        self._insert(
            own.concept.settings
            | {"name": own.names[-1], "former_names": own.names[:-1], _IS_GONE: True}
            for own in self.all()
            if own.concept.path and not own.is_gone and listed.isdisjoint(own.keys)
        )

    def _insert(self, definitions: Iterable[dict[str, object]]) -> None:
        if rows := list(map(json.dumps, definitions)):
            with self._file.transaction():
                self._file.upgrade(WITH_ACTIONS)
                for row in rows:
                    self._file.run("INSERT INTO definitions (settings) VALUES (?)", row)


@lru_cache(2**15)
def _parsed(row: str) -> tuple[Concept, bool]:
    """The page reads all rows again after each edit."""
    settings = json.loads(row)
    is_gone = settings.pop(_IS_GONE, False)
    return Concept.model_validate(settings), is_gone
