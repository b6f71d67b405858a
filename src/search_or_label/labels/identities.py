"""What makes a concept the same one under another name, or after it was gone for a while.

Answers are stored under the name of the day. So the label store remembers which names were one
concept's, and a concept that has any of them gets the labels of all.
"""

import json
from collections.abc import Iterable, Sequence

from search_or_label.labels.store_file import WITH_ACTIONS, StoreFile
from search_or_label.settings.concepts import Concept, name_key


class Identities:
    def __init__(self, file: StoreFile) -> None:
        self._file = file

    def last_listed(self) -> dict[str, Concept]:
        """For the key of each name that is remembered, its concept as that was last listed."""
        if self._file.format_version < WITH_ACTIONS:
            return {}
        rows = self._file.run("SELECT settings FROM definitions ORDER BY definition")
        concepts = (Concept.model_validate_json(settings) for (settings,) in rows)
        return {key: concept for concept in concepts for key in concept.label_keys}

    def with_earlier_names(self, concepts: Sequence[Concept]) -> list[Concept]:
        """Add to each one's `former_names` those that it had before, and no other has now.

        An empty list that is written out says that it is to have none.
        """
        known, completed = self.last_listed(), []
        taken = {key for concept in concepts for key in concept.label_keys}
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
        """Remember these. One that never had another name needs no row, unless it is to go."""
        known = self.last_listed()
        changed = [
            concept
            for concept in concepts
            if even_plain or concept.former_names or name_key(concept.name) in known
            if any(
                key not in known or known[key].settings != concept.settings
                for key in concept.label_keys
            )
        ]
        if changed:
            with self._file.transaction():
                self._file.upgrade(WITH_ACTIONS)
                for concept in changed:
                    settings = json.dumps(concept.settings)
                    self._file.run("INSERT INTO definitions (settings) VALUES (?)", settings)
