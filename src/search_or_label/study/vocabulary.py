"""The concepts that a study's settings name: the terms of its `vocabulary`, and its `concepts`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from search_or_label import settings
from search_or_label.errors import StudyError
from search_or_label.formats.keyword_list import Term, read_keyword_list
from search_or_label.labels.store import LabelStore
from search_or_label.labels.term_names import name_terms
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept, concept_numbers, name_key, path_key
from search_or_label.settings.study import StudyConfig
from search_or_label.terminal import enumerated

GENERAL = "general"
GENERAL_FILE = Path(settings.__file__).with_name("general.txt")

_MOST_NAMED = 3


def vocabulary_file(config: StudyConfig) -> Path | None:
    """From the study's folder."""
    if not config.vocabulary:
        return None
    return GENERAL_FILE if config.vocabulary.lower() == GENERAL else Path(config.vocabulary)


def read_keywords(file: Path) -> list[Term]:
    return [term for term in read_keyword_list(file) if term.is_keyword]


def terms_by_path(layout: Layout, config: StudyConfig) -> dict[tuple[str, ...], Term]:
    """The keywords of a study's vocabulary. A concept with such a `path_key` is that term."""
    file = vocabulary_file(config)
    return {path_key(term.path): term for term in read_keywords(layout.root / file)} if file else {}


def general_concepts() -> list[Concept]:
    """The built-in vocabulary, in the order of its file."""
    return list(_general_concepts())


@cache
def _general_concepts() -> list[Concept]:
    terms = read_keywords(GENERAL_FILE)
    return _as_concepts(terms, name_terms(terms), [])


class Company(NamedTuple):
    """What the kept suggestions of a study were found among.

    Alone, `twilight` would tag every dim photo. It was offered for those that `night` and `storm`
    did not match better, and so those terms go on competing for the photos.

    Attributes:
        kept: The numbers of the kept concepts.
        others: The terms of `general` that the study lacks. They are numbered after its concepts.
        parents: Pairs of a term of `general` and the one above it, by those numbers.
    """

    kept: frozenset[int] = frozenset()
    others: Sequence[Concept] = ()
    parents: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, config: StudyConfig, concepts: Sequence[Concept]) -> Self:
        entries = [entry for entry in config.concepts if entry.path]
        general = {name_key(term.name): term for term in _general_concepts()} if entries else {}
        numbers = concept_numbers(concepts)
        kept = frozenset(
            numbers[key]
            for entry in entries
            for key in entry.label_keys & general.keys() & numbers.keys()
            if entry.path[:-1] == general[key].path[:-1]
        )
        if not kept:
            return cls()
        others = [term for key, term in general.items() if key not in numbers]
        numbers |= {name_key(term.name): n for n, term in enumerate(others, len(concepts))}
        kinds = ((key, name_key(term.parent)) for key, term in general.items() if term.parent)
        return cls(kept, others, [[numbers[kind], numbers[parent]] for kind, parent in kinds])


def named_concepts(layout: Layout, config: StudyConfig) -> list[Concept]:
    """Each has the former names that the label store remembers for it."""
    terms, entries = list(terms_by_path(layout, config).values()), config.concepts
    if not layout.label_store.exists():
        return _as_concepts(terms, name_terms(terms, entries), entries)
    with LabelStore(layout.label_store) as store:
        known = store.identities.all()
        labelled = set(map(name_key, store.concept_names()))
        if config.labels:
            # The table is read by these names, so it may hold labels under any of them.
            labelled.update(key for identity in known for key in identity.keys)
        names = name_terms(terms, entries, known, labelled)
        of_terms = {name_key(name) for own in names for name in own}
        return _as_concepts(terms, names, store.identities.with_earlier_names(entries, of_terms))


def namesake_notices(concepts: Sequence[Concept]) -> list[str]:
    """An entry `crane` refines neither `crane (Birds)` nor `crane (Machines)`."""
    terms = defaultdict(list)
    for concept in concepts:
        if concept.path:
            terms[name_key(concept.path[-1])].append(concept.name)
    return [
        f"`concepts` has '{concept.name}', which is a concept of its own beside the terms "
        f"{enumerated(names, _MOST_NAMED)}. To refine one of those, give its whole name."
        for concept in concepts
        if not concept.path and len(names := terms[name_key(concept.name)]) > 1
    ]


def _as_concepts(
    terms: Sequence[Term], names: Sequence[list[str]], entries: Sequence[Concept]
) -> list[Concept]:
    """The terms, each with what its entry adds, and then the entries that refine none."""
    refining = _refining_entries(terms, names, entries)
    concepts: dict[tuple[str, ...], Concept] = {}
    for number, term in enumerate(terms):
        key = path_key(term.path)
        above = (concepts[key[:end]] for end in reversed(range(len(key))) if key[:end] in concepts)
        parent = next((concept.name for concept in above), None)
        concepts[key] = _as_concept(term, names[number], parent, refining.get(number))
    used = {entry.name for entry in refining.values()}
    return [*concepts.values(), *(entry for entry in entries if entry.name not in used)]


def _as_concept(term: Term, names: list[str], parent: str | None, entry: Concept | None) -> Concept:
    """The list alone says where a term belongs, and so what is exported for it."""
    given = {"name": names[-1], "description": term.description, "parent": parent}
    synonyms = term.synonyms
    if entry:
        given |= entry.settings
        if entry.path:
            # Its parent goes with that path, as a kept suggestion's does.
            given["parent"] = parent
        synonyms = list(dict.fromkeys([*synonyms, *entry.synonyms]))
        disowns = not entry.former_names and "former_names" in entry.model_fields_set
        names = [] if disowns else [*names, *entry.former_names]
    key, word = name_key(str(given["name"])), term.path[-1]
    formers = {name_key(name): name for name in names if name_key(name) != key}
    return Concept.model_validate(
        {"looks_for": "" if name_key(word) == key else word}
        | given
        | {"path": term.path, "synonyms": synonyms, "former_names": list(formers.values())}
    )


def _refining_entries(
    terms: Sequence[Term], names: Sequence[list[str]], entries: Sequence[Concept]
) -> dict[int, Concept]:
    """The entry that has a term's name or else its path, by the term's number."""
    by_name = {name_key(name): number for number, own in enumerate(names) for name in own}
    by_path = {path_key(term.path): number for number, term in enumerate(terms)}
    refining: dict[int, Concept] = {}
    for entry in entries:
        numbers = sorted({by_name[key] for key in entry.label_keys if key in by_name})
        if len(numbers) > 1:
            raise StudyError(
                f"`concepts`: '{entry.name}' has the names of two terms of the vocabulary, "
                f"'{names[numbers[0]][-1]}' and '{names[numbers[1]][-1]}'. Take one out of its "
                "`former_names`, or out of the vocabulary."
            )
        number = numbers[0] if numbers else by_path.get(path_key(entry.path))
        if number in refining:
            raise StudyError(
                f"`concepts`: '{refining[number].name}' and '{entry.name}' are both the "
                f"vocabulary's term '{' > '.join(terms[number].path)}'. Keep one."
            )
        if number is not None:
            refining[number] = entry
    return refining
