"""Adding, changing and removing concepts as actions, which can be undone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.labels.actions import Action, Sender
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.editing import ConceptList, edit_concepts
from search_or_label.study.vocabulary import named_concepts

Settings = Mapping[str, Any]


class ConceptEditor:
    """For one thread at a time. `listed` gives the study's concepts as they are now."""

    def __init__(
        self, file: Path, store: LabelStore, listed: Callable[[], Sequence[Concept]]
    ) -> None:
        self._file, self._store, self._listed = file, store, listed
        self._layout = Layout(file.parent)

    def add(
        self, sender: Sender, given: Settings, along: Callable[[str], None] = lambda _: None
    ) -> str:
        """One that the study had before comes back as it was, but for what is given anew.

        `along` gets the action's id, and may store answers as part of it.
        """
        earlier = self._store.identities.last_listed().get(name_key(given["name"]))
        remembered = earlier.settings if earlier and not self._holder(given["name"]) else {}
        concept = self._add(remembered | {key: value for key, value in given.items() if value})
        details = {"after": concept.settings, "remembered": remembered}
        with self._store.actions.recording("add", sender, details) as action:
            along(action)
        return action

    def change(self, sender: Sender, name: str, given: Settings) -> str:
        """A new name leaves what the model looks for as it is, unless that is given too."""
        concept = self._named(name)
        wanted = {"name": concept.name, "looks_for": concept.spoken_name, **given}
        if name_key(wanted["looks_for"]) == name_key(wanted["name"]):
            wanted["looks_for"] = ""
        after = {key: value for key, value in wanted.items() if value != getattr(concept, key)}
        before = {key: getattr(concept, key) for key in after}
        self._change(concept, after)
        details = {"concept": wanted["name"], "before": before, "after": after}
        return self._store.actions.record("edit", sender, details)

    def remove(self, sender: Sender, name: str) -> str:
        self._remove(concept := self._named(name))
        return self._store.actions.record("remove", sender, {"before": concept.settings})

    def reverse(self, action: Action, *, undo: bool) -> None:
        """Raises `ConflictError` where that would cost something that was done later."""
        now, wanted = (action.details.get(side, {}) for side in ("after", "before"))
        if not undo:
            now, wanted = wanted, now
        if not (now or wanted):
            return
        if not now:
            self._add(wanted)
            return
        name = action.details.get("concept") or now["name"]
        if (concept := self._holder(name)) is None:
            raise ConflictError(f"'{name}' has been removed since.")
        compared = ("name", "description", "looks_for") if not wanted else now
        if any(getattr(concept, key) != now.get(key, "") for key in compared):
            raise ConflictError(f"'{name}' has been changed again since. Undo that first.")
        if wanted:
            self._change(concept, wanted, keeps_old_name=self._has_labels({name_key(concept.name)}))
        elif undo:
            self._take_back(concept, action)
        else:
            self._remove(concept)

    def _take_back(self, concept: Concept, adding: Action) -> None:
        """Whoever adds it again must not get the settings that were taken back."""
        for who, name in self._store.actions.labelled_since(adding):
            if name_key(name) in concept.label_keys:
                raise ConflictError(
                    f"{who} has labelled '{concept.name}' since. Remove it instead."
                )
        self._remove(concept)
        names = {"name": concept.name, "former_names": concept.former_names}
        self._store.identities.note([Concept.model_validate(adding.details["remembered"] | names)])

    def _add(self, given: Settings) -> Concept:
        """It gets all the names that it has had, and no parent that is gone."""
        key, settings = name_key(given["name"]), dict(given)
        if holder := self._holder(key):
            self._refuse_to_take(key, holder)
        elif earlier := self._store.identities.last_listed().get(key):
            taken = {own for concept in self._listed() for own in concept.label_keys} | {key}
            had = (*earlier.former_names, earlier.name)
            settings["former_names"] = [name for name in had if name_key(name) not in taken]
            if "parent" in settings and name_key(settings["parent"]) not in taken:
                del settings["parent"]
        self._edit(lambda listed: listed.add(**settings))
        return Concept.model_validate(settings)

    def _change(self, concept: Concept, settings: Settings, *, keeps_old_name: bool = True) -> None:
        others = {key: value for key, value in settings.items() if key != "name"}
        key = name_key(settings.get("name", concept.name))
        if key not in concept.label_keys:
            gone = self._store.identities.last_listed().get(key)
            if holder := self._holder(key):
                self._refuse_to_take(key, holder)
            elif self._has_labels(
                ({key} | (gone.label_keys if gone else set())) - concept.label_keys
            ):
                raise ConflictError(
                    f"'{settings['name']}' has labels of its own, which would mix with these. "
                    "Add it as a concept, or choose another name."
                )

        def edit(listed: ConceptList) -> None:
            listed.change(concept.name, **others)
            if "name" in settings:
                listed.rename(concept.name, settings["name"], keeps_old_name=keeps_old_name)

        self._edit(edit)

    def _remove(self, concept: Concept) -> None:
        self._store.identities.note([concept], even_plain=True)
        self._edit(lambda listed: listed.remove(concept.name))

    def _edit(self, change: Callable[[ConceptList], None]) -> None:
        try:
            edit_concepts(self._file, self._listed(), change, partial(named_concepts, self._layout))
        except (BadRequestError, UnknownError):
            raise
        except StudyError as error:
            # Sending it again would not help, as it does where a disk is busy.
            raise ConflictError(str(error)) from None
        # Reading them has the store note their names, before another edit can drop those.
        self._listed()

    def _refuse_to_take(self, key: str, holder: Concept) -> None:
        """A name that only the store remembers is free again if nothing was said under it."""
        if self._has_labels({key}):
            raise ConflictError(f"The study has that concept already, as '{holder.name}'.")

    def _named(self, name: str) -> Concept:
        if (concept := self._holder(name)) is None:
            raise UnknownError("The study has no such concept.")
        return concept

    def _holder(self, name: str) -> Concept | None:
        return next((own for own in self._listed() if name_key(name) in own.label_keys), None)

    def _has_labels(self, keys: set[str]) -> bool:
        return not keys.isdisjoint(map(name_key, self._store.concept_names()))
