"""Changing the concepts, vocabulary or tiles in a study's file. Its comments and layout stay."""

import io
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.files import read_text, written_whole
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.loading import load_config, read_config, read_settings
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig

ConceptsOf = Callable[[StudyConfig], Sequence[Concept]]
"""Gives the concepts that a study would have with these settings."""


class ConceptList:
    """The `concepts` of a file, as the user wrote them."""

    def __init__(self, entries: CommentedSeq) -> None:
        self._entries = entries
        self._find_places()

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._places

    def add(self, name: str, **settings: object) -> None:
        self._refuse_taken(name)
        self._places[name_key(name)] = len(self._entries)
        self._entries.append(_as_text(name))
        self.change(name, **settings)

    def change(self, name: str, **settings: object) -> None:
        """Set some of a concept's settings. An empty one is removed."""
        place = self._place(name)
        entry = self._entries[place]
        if not isinstance(entry, dict):
            if not any(settings.values()):
                return
            entry = self._entries[place] = CommentedMap(name=entry)
            entry.fa.set_flow_style()
        for setting, value in settings.items():
            if value:
                entry[setting] = _as_text(value)
            else:
                entry.pop(setting, None)

    def rename(self, name: str, new_name: str, *, keeps_old_name: bool = True) -> None:
        """Rename a concept. The old name joins `former_names`, and so keeps its labels."""
        place = self._place(name)
        self._refuse_taken(new_name, but=place)
        concept = Concept.model_validate(self._entries[place])
        old_names = [*concept.former_names, *([concept.name] if keeps_old_name else [])]
        formers = [old for old in old_names if name_key(old) != name_key(new_name)]
        self.change(name, former_names=formers)
        entry = self._entries[place]
        # Braces around a name alone are left over from an earlier edit.
        if isinstance(entry, CommentedMap) and (len(entry) > 1 or not entry.fa.flow_style()):
            entry["name"] = _as_text(new_name)
        else:
            self._entries[place] = _as_text(new_name)
        self._find_places()

    def remove(self, *names: str) -> None:
        for place in sorted(map(self._place, names), reverse=True):
            del self._entries[place]
        self._find_places()

    def is_only_a_name(self, name: str) -> bool:
        entry = self._entries[self._place(name)]
        return not isinstance(entry, dict) or len(entry) == 1

    def _find_places(self) -> None:
        self._places = concept_numbers(list(map(Concept.model_validate, self._entries)))

    def _place(self, name: str) -> int:
        if name not in self:
            raise UnknownError("The study has no such concept.")
        return self._places[name_key(name)]

    def _refuse_taken(self, name: str, but: int | None = None) -> None:
        if name in self and self._place(name) != but:
            holder = Concept.model_validate(self._entries[self._place(name)])
            raise ConflictError(f"The study has that concept already, as '{holder.name}'.")


def edit_concepts(
    path: Path,
    current: Sequence[Concept],
    edit: Callable[[ConceptList], None],
    concepts_of: ConceptsOf = lambda config: config.concepts,
) -> None:
    """Apply an edit, unless the study would then be invalid.

    `current` are the study's concepts, which are written out first if the file lists none and
    has no vocabulary.
    """
    config = read_config(path)
    own = config.concepts if config.vocabulary else current

    def edit_the_list(block: CommentedMap) -> None:
        if not isinstance(block.get("concepts"), CommentedSeq) or not block["concepts"]:
            block["concepts"] = CommentedSeq(_as_text(concept.name) for concept in own)
        edit(ConceptList(block["concepts"]))

    _edit_setting(path, "concepts", edit_the_list, concepts_of)


def set_vocabulary(
    path: Path, current: Sequence[Concept], file: str | None, concepts_of: ConceptsOf
) -> None:
    """Set it or take it out. The `current` concepts that are no terms stay."""
    config = read_config(path)
    if current and not (config.concepts or config.vocabulary):
        edit_concepts(path, current, lambda _: None)

    def edit(block: CommentedMap) -> None:
        if file:
            block["vocabulary"] = _as_text(file)
        else:
            del block["vocabulary"]

    _edit_setting(path, "vocabulary", edit, concepts_of)


def set_tiles(path: Path, space: str, tiles: int) -> None:
    """Give one of the study's `spaces` so many tiles."""
    names = [listed.name for listed in read_config(path).spaces]

    def edit(block: CommentedMap) -> None:
        if not isinstance(block["spaces"], CommentedSeq):
            block["spaces"] = CommentedSeq(names)
        entries, place = block["spaces"], names.index(space)
        if not isinstance(entries[place], dict):
            entries[place] = CommentedMap(name=entries[place])
            entries[place].fa.set_flow_style()
        entries[place]["tiles"] = tiles

    _edit_setting(path, "spaces", edit)


def _edit_setting(
    path: Path,
    setting: str,
    edit: Callable[[CommentedMap], None],
    concepts_of: ConceptsOf | None = None,
) -> None:
    """`edit` gets a mapping that has the setting, and no other line is written anew."""
    lines = read_text(path).splitlines(keepends=True)
    lines[-1] = lines[-1].rstrip("\r\n") + "\n"
    span = _lines_of(setting, "".join(lines))
    round_trip = YAML()
    round_trip.preserve_quotes, round_trip.width = True, 4096
    block, indent, offset = load_yaml_guess_indent(
        "".join(lines[span]) or f"{setting}:", yaml=round_trip
    )
    round_trip.indent(sequence=indent or 2, offset=offset or 0)
    edit(block)
    round_trip.dump(block, edited := io.StringIO())
    lines[span] = [edited.getvalue()] if block else []
    with written_whole(path.resolve()) as partial:
        partial.write_text("".join(lines), encoding="utf-8")
        try:
            config = load_config(read_settings(partial), path.name)
            if concepts_of:
                Relations.of(config, concepts_of(config))
        except StudyError as error:
            raise BadRequestError(f"That would leave the study invalid. {error}") from None
        shutil.copymode(path, partial)


def _lines_of(setting: str, text: str) -> slice:
    """The lines of a setting, or without it the empty place at the end."""
    lines, root = text.splitlines(), yaml.compose(text, yaml.CSafeLoader)
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        return slice(0, len(lines))
    starts = [key.start_mark.line for key, _ in root.value] + [len(lines)]
    for (key, _), start, end in zip(root.value, starts, starts[1:], strict=False):
        if key.value == setting:
            # Blank lines and comments at its end introduce the next setting.
            while not lines[end - 1].strip() or lines[end - 1].lstrip().startswith("#"):
                end -= 1
            return slice(start, end)
    return slice(len(lines), None)


def _as_text(value: object) -> object:
    """Quote what the study's reader, which knows YAML 1.1, would not take for text."""
    if isinstance(value, list):
        return list(map(_as_text, value))
    if isinstance(value, float):
        return value
    is_plain = (
        re.fullmatch(r"[^\W\d][\w ./-]*\w", str(value)) and yaml.safe_load(str(value)) == value
    )
    return value if is_plain else DoubleQuotedScalarString(str(value))
