"""Giving a study a keyword list from the page, as an action that can be undone."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from search_or_label.errors import BadRequestError, ConflictError, StudyError
from search_or_label.formats.sheets import TABLE_SUFFIXES
from search_or_label.labels.actions import Action, Sender
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.editing import set_vocabulary
from search_or_label.settings.loading import read_config
from search_or_label.study.vocabulary import named_concepts, read_keywords
from search_or_label.workbench.concepts import editing

_LONGEST_STEM = 50


class VocabularyEditor:
    """For one thread at a time. `listed` gives the study's concepts as they are now."""

    def __init__(
        self, file: Path, store: LabelStore, listed: Callable[[], Sequence[Concept]]
    ) -> None:
        self._file, self._store, self._listed = file, store, listed
        self._concepts_of = partial(named_concepts, Layout(file.parent))

    def upload(self, sender: Sender, name: str, content: bytes) -> str:
        """The list takes the place of any earlier one, whose file stays."""
        name = _safe_name(name)
        terms = _count_terms(name, content)
        with editing(self._listed):
            before = read_config(self._file).vocabulary
            saved = _save_beside_others(self._file.with_name(name), content)
            try:
                set_vocabulary(self._file, self._listed(), saved.name, self._concepts_of)
            except (StudyError, OSError):
                saved.unlink()
                raise
        details = {"before": before, "after": saved.name, "terms": terms}
        return self._store.actions.record("vocabulary", sender, details)

    def reverse(self, action: Action, *, undo: bool) -> None:
        """Only the setting changes, so that the file is there to be redone."""
        now, wanted = action.details["after"], action.details["before"]
        if not undo:
            now, wanted = wanted, now
        with editing(self._listed):
            config = read_config(self._file)
            if config.vocabulary != now:
                raise ConflictError("The keyword list has been changed since. Undo that first.")
            if undo:
                left = self._concepts_of(config.model_copy(update={"vocabulary": wanted}))
                going = concept_numbers(self._listed()).keys() - concept_numbers(left).keys()
                for who, name in self._store.actions.labelled_since(action):
                    if name_key(name) in going:
                        raise ConflictError(f"{who} has labelled '{name}' since. Undo that first.")
            set_vocabulary(self._file, self._listed(), wanted, self._concepts_of)


def _safe_name(given: str) -> str:
    """It is never hidden, in another folder, or of a kind that anything would run."""
    path = PureWindowsPath(given)
    stem = re.sub(r"[^\w-]+", "-", path.stem)[:_LONGEST_STEM].strip("-") or "keywords"
    return stem + (path.suffix.lower() if path.suffix.lower() in TABLE_SUFFIXES else ".txt")


def _count_terms(name: str, content: bytes) -> int:
    with TemporaryDirectory() as folder:
        (file := Path(folder, name)).write_bytes(content)
        try:
            return len(read_keywords(file))
        except StudyError as error:
            raise BadRequestError(str(error).replace(str(file), name)) from None


def _save_beside_others(wanted: Path, content: bytes) -> Path:
    file = wanted
    for number in count(2):
        with suppress(FileExistsError), file.open("xb") as stream:
            stream.write(content)
            break
        file = wanted.with_stem(f"{wanted.stem}-{number}")
    return file
