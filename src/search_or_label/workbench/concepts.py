"""Adding, changing and removing concepts as actions, which can be undone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.formats.keyword_list import Term
from search_or_label.labels.actions import Action, Sender
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept, name_key, path_key
from search_or_label.settings.editing import ConceptList, edit_concepts
from search_or_label.settings.loading import read_config
from search_or_label.study.vocabulary import (
    GENERAL,
    general_concepts,
    named_concepts,
    terms_by_path,
)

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
        (details,) = self._add_anew([given])
        with self._store.actions.recording("add", sender, details) as action:
            along(action)
        return action

    def keep(self, sender: Sender, names: Sequence[str]) -> str | None:
        """Add terms of the general vocabulary. There is no action if the study has them all."""
        general = {name_key(term.name): term for term in general_concepts()}
        holders, paths = self._holders(), {path_key(own.path) for own in self._listed()}
        new = {}
        for name in names:
            if (key := name_key(name)) not in holders:
                if key not in general:
                    raise BadRequestError(f"'{name:.100}' is no suggestion. Add it as a concept.")
                if path_key(general[key].path) not in paths:
                    new[key] = general[key]
        if not new:
            return None
        there = holders | new

        def parent_of(term: Concept) -> str | None:
            key = name_key(term.parent or "")
            return key and (there[key].name if key in there else parent_of(general[key]))

        kept = self._add_anew(
            [term.settings | {"parent": parent_of(term)} for term in new.values()]
        )
        return self._store.actions.record("add", sender, {"kept": kept})

    def change(self, sender: Sender, name: str, given: Settings) -> str:
        """A new name leaves what the model looks for as it is, unless that is given too."""
        concept = self._named(name)
        wanted = {"name": concept.name, "looks_for": concept.spoken_name, **given}
        implied = {name_key(wanted["name"])}
        if term := self._term(concept):
            wanted["looks_for"] = wanted["looks_for"] or term.path[-1]
            implied &= {name_key(term.path[-1])}
            if term.description and given.get("description") == "":
                raise self._refusal_of_a_term(concept, "its description")
        if name_key(wanted["looks_for"]) in implied:
            wanted["looks_for"] = ""
        after = {key: value for key, value in wanted.items() if value != getattr(concept, key)}
        before = {key: getattr(concept, key) for key in after}
        self._change(concept, after)
        details = {"concept": wanted["name"], "before": before, "after": after}
        return self._store.actions.record("edit", sender, details)

    def remove(self, sender: Sender, name: str) -> str:
        concept = self._named(name)
        if self._term(concept):
            raise self._refusal_of_a_term(concept, "it")
        details = {"before": concept.settings, "children": self._remove([concept])}
        return self._store.actions.record("remove", sender, details)

    def reverse(self, action: Action, *, undo: bool) -> None:
        """Raises `ConflictError` where that would cost something that was done later."""
        details = action.details
        if action.kind == "add":
            additions = details.get("kept", [details])
            if undo:
                self._take_back(additions, action)
            else:
                self._add([addition["after"] for addition in additions])
        elif action.kind == "remove":
            if undo:
                self._add([details["before"]], details.get("children", ()))
            else:
                self._remove([_unchanged(self._holders(), details["before"])])
        elif action.kind == "edit" and details["after"]:
            now, wanted = details["after"], details["before"]
            if not undo:
                now, wanted = wanted, now
            concept = _unchanged(self._holders(), now, now.get("name", details["concept"]))
            self._change(concept, wanted, keeps_old_name=self._has_labels({name_key(concept.name)}))

    def _add_anew(self, given: Sequence[Settings]) -> list[Settings]:
        """Return for each its settings `after`, and those of them that were `remembered`."""
        known, holders = self._store.identities.last_listed(), self._holders()
        keys = [name_key(settings["name"]) for settings in given]
        remembered = [
            known[key].settings if key in known and key not in holders else {} for key in keys
        ]
        added = self._add(
            [
                earlier | {key: value for key, value in settings.items() if value}
                for earlier, settings in zip(remembered, given, strict=True)
            ]
        )
        return [
            {"after": concept.settings, "remembered": earlier}
            for concept, earlier in zip(added, remembered, strict=True)
        ]

    def _take_back(self, additions: Sequence[Settings], adding: Action) -> None:
        """Whoever adds one again must not get the settings that were taken back."""
        holders = self._holders()
        concepts = [_unchanged(holders, addition["after"]) for addition in additions]
        names = {key: concept.name for concept in concepts for key in concept.label_keys}
        for who, labelled in self._store.actions.labelled_since(adding):
            if name := names.get(name_key(labelled)):
                raise ConflictError(f"{who} has labelled '{name}' since. Remove it instead.")
        self._remove(concepts)
        self._store.identities.note(
            Concept.model_validate(
                addition["remembered"] | {"name": own.name, "former_names": own.former_names}
            )
            for addition, own in zip(additions, concepts, strict=True)
        )

    def _add(self, given: Sequence[Settings], children: Sequence[str] = ()) -> list[Concept]:
        """Each gets all the names that it has had, and no parent that is gone.

        Any `children` are put back below the first.
        """
        known, holders = self._store.identities.last_listed(), self._holders()
        taken = holders.keys() | {name_key(settings["name"]) for settings in given}
        additions = [dict(settings) for settings in given]
        for settings in additions:
            if holder := holders.get(key := name_key(settings["name"])):
                self._refuse_to_take(key, holder)
            elif earlier := known.get(key):
                had = (*earlier.former_names, earlier.name)
                settings["former_names"] = [name for name in had if name_key(name) not in taken]
                taken.update(map(name_key, had))
                if "parent" in settings and name_key(settings["parent"]) not in taken:
                    del settings["parent"]

        def edit(listed: ConceptList) -> None:
            for settings in additions:
                listed.add(**settings)
            for child in filter(listed.__contains__, children):
                listed.change(child, parent=additions[0]["name"])

        self._edit(edit)
        return list(map(Concept.model_validate, additions))

    def _change(self, concept: Concept, settings: Settings, *, keeps_old_name: bool = True) -> None:
        others = {key: value for key, value in settings.items() if key != "name"}
        name, term = settings.get("name", concept.name), self._term(concept)
        if (key := name_key(name)) not in concept.label_keys:
            gone = self._store.identities.last_listed().get(key)
            if holder := self._holders().get(key):
                self._refuse_to_take(key, holder)
            elif self._has_labels(
                ({key} | (gone.label_keys if gone else set())) - concept.label_keys
            ):
                raise ConflictError(
                    f"'{name}' has labels of its own, which would mix with these. "
                    "Add it as a concept, or choose another name."
                )
        if term:
            # What the list says is not repeated, so that a later edit of the list still counts.
            of_the_list = {"description": term.description, "looks_for": term.path[-1]}
            others = {key: "" if own == of_the_list[key] else own for key, own in others.items()}
        elif concept.path[-1:] == (concept.name,):
            others["path"] = [*concept.path[:-1], name]

        def edit(listed: ConceptList) -> None:
            if term and concept.name not in listed:
                listed.add(concept.name)
            listed.change(concept.name, **others)
            if "name" in settings:
                listed.rename(concept.name, name, keeps_old_name=keeps_old_name)
            is_the_lists = term and name.partition(" (")[0] == term.path[-1]
            if is_the_lists and listed.is_only_a_name(name):
                listed.remove(name)

        self._edit(edit)

    def _remove(self, concepts: Sequence[Concept]) -> list[str]:
        """Return the names of the kept suggestions that were below them, and have moved up.

        Nobody chose those parents, and the page has no other way to change one.
        """
        going = {key: concept for concept in concepts for key in concept.label_keys}
        children = {}
        for child in self._listed():
            parent = child.parent
            while parent and name_key(parent) in going:
                parent = going[name_key(parent)].parent
            if child.path and parent != child.parent and name_key(child.name) not in going:
                children[child.name] = parent

        def edit(listed: ConceptList) -> None:
            for child in filter(listed.__contains__, children):
                listed.change(child, parent=children[child])
            listed.remove(*(concept.name for concept in concepts))

        self._store.identities.note(concepts, even_plain=True)
        self._edit(edit)
        return list(children)

    def _edit(self, change: Callable[[ConceptList], None]) -> None:
        with editing(self._listed):
            edit_concepts(self._file, self._listed(), change, partial(named_concepts, self._layout))

    def _term(self, concept: Concept) -> Term | None:
        if not concept.path:
            return None
        with editing(self._listed):
            return terms_by_path(self._layout, read_config(self._file)).get(path_key(concept.path))

    def _refusal_of_a_term(self, concept: Concept, unwanted: str) -> ConflictError:
        file = read_config(self._file).vocabulary or ""
        cure = f"Take {unwanted} out of that file."
        if file.lower() == GENERAL:
            cure = f"Take `vocabulary` out of {self._file.name}, and keep the suggestions you want."
        return ConflictError(f"'{concept.name}' is a term of the keyword list {file}. {cure}")

    def _refuse_to_take(self, key: str, holder: Concept) -> None:
        """A name that only the store remembers is free again if nothing was said under it."""
        if self._has_labels({key}) or self._term(holder):
            raise ConflictError(f"The study has that concept already, as '{holder.name}'.")

    def _named(self, name: str) -> Concept:
        if (concept := self._holders().get(name_key(name))) is None:
            raise UnknownError("The study has no such concept.")
        return concept

    def _holders(self) -> dict[str, Concept]:
        return {key: concept for concept in self._listed() for key in concept.label_keys}

    def _has_labels(self, keys: set[str]) -> bool:
        return not keys.isdisjoint(map(name_key, self._store.concept_names()))


@contextmanager
def editing(listed: Callable[[], Sequence[Concept]]) -> Iterator[None]:
    """Goes around a change of the study's file."""
    try:
        yield
    except (BadRequestError, UnknownError):
        raise
    except StudyError as error:
        # Sending it again would not help, as it does where a disk is busy.
        raise ConflictError(str(error)) from None
    # Reading them has the store note their names, before another edit can drop those.
    listed()


def _unchanged(holders: Mapping[str, Concept], left: Settings, edited: str = "") -> Concept:
    """Return the concept that an action has `left` so. Of an edit, only its changes count."""
    name = edited or left["name"]
    if (concept := holders.get(name_key(name))) is None:
        raise ConflictError(f"'{name}' has been removed since.")
    compared = left if edited else ("name", "description", "looks_for")
    if any(getattr(concept, key) != left.get(key, "") for key in compared):
        raise ConflictError(f"'{name}' has been changed again since. Undo that first.")
    return concept
