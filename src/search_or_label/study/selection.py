"""The photos that a query selects, by their tags and their fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from search_or_label.arrays import PRESENT, Bools
from search_or_label.errors import BadRequestError
from search_or_label.library.fields import BadValueError, Fields
from search_or_label.library.queries import (
    And,
    Field,
    Name,
    Not,
    Or,
    Query,
    QueryError,
    Span,
    parse,
    quoted,
)
from search_or_label.quality.tags import Tags
from search_or_label.settings.base import nearest
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.study.exported import last_export_time
from search_or_label.study.search import Found, Scope
from search_or_label.study.snapshot import Snapshot
from search_or_label.terminal import enumerated

FIELDS = ("folder", "name", "date", "camera", "near", "added", "source")
_SOURCES = ("person", "model")
_MOST_NAMED = 5
_MOST_COUNTED = 4


def select(snapshot: Snapshot, query: str, tags: Tags | None = None) -> Bools:
    """(photos,) Whether each matches, by the study's own tags or by these. "" selects all.

    A mistake raises `BadRequestError`. Only the concepts that it names are worked out.
    """
    return _Evaluation(snapshot, query, tags).photos(parse(query))


def truth_table(snapshot: Snapshot, query: str) -> tuple[list[int], Bools]:
    """The query's concepts, and for each combination of them whether it would select each photo.

    The first concept is the lowest bit of a combination.
    """
    parsed, supposing = parse(query), _Supposition(snapshot, query, None)
    supposing.photos(parsed)
    if len(concepts := sorted(supposing.named)) > _MOST_COUNTED:
        raise BadRequestError(f"A count can be about {_MOST_COUNTED} concepts at most.")
    rows = []
    for combination in range(2 ** len(concepts)):
        supposing.shown = {c for bit, c in enumerate(concepts) if combination >> bit & 1}
        rows.append(supposing.photos(parsed))
    return concepts, np.array(rows)


def selected(
    snapshot: Snapshot, images: Iterable[str] | None, where: str | None, but: Iterable[str] = ()
) -> Bools:
    """(photos,) What is picked in the page: some ids, or all that it shows for a query."""
    library = snapshot.library
    if images is None:
        chosen = select(snapshot, where or "") & library.described
    else:
        chosen = np.zeros(len(library), dtype=bool)
        chosen[list(map(snapshot.collection.photo_named, images))] = True
    return chosen & ~library.finder.mask(but)


def search_by_text(snapshot: Snapshot, text: str, limit: int, scope: Scope) -> Found:
    """A concept's synonym finds what its name does, even if the model does not know the word."""
    collection, key, vector = snapshot.collection, name_key(text), None
    meant = concepts_by_word(snapshot.concepts).get(key, [])
    if len(meant) == 1 and key in map(name_key, snapshot.concepts[meant[0]].synonyms):
        for space in collection.spaces:
            if space.names and space.name == collection.search.text_space:
                vector = space.names().vectors[meant[0]]
    return collection.search.by_text(text, limit, scope, vector)


def fields_of(snapshot: Snapshot) -> Fields:
    library = snapshot.library
    return snapshot.collection.cache.get("fields", library.digest, partial(Fields, library))


def concepts_by_word(concepts: Sequence[Concept]) -> dict[str, list[int]]:
    """The concepts that each `name_key` may mean.

    A name comes first, then a keyword, a former name and a synonym. So `crane` does not go on
    meaning the bird, once the list has the machine too.
    """
    meanings: dict[str, list[int]] = {}
    for words_of in (
        lambda concept: concept.synonyms,
        lambda concept: concept.former_names,
        lambda concept: concept.path[-1:],
        lambda concept: [concept.name],
    ):
        found = defaultdict(list)
        for number, concept in enumerate(concepts):
            for key in dict.fromkeys(map(name_key, words_of(concept))):
                found[key].append(number)
        meanings |= found
    return meanings


class _Evaluation:
    """One query's."""

    def __init__(self, snapshot: Snapshot, query: str, tags: Tags | None) -> None:
        self._snapshot, self._query, self._given_tags = snapshot, query, tags

    def photos(self, node: Query, beside: Sequence[Name] = ()) -> Bools:
        """`beside` are the concepts that a `source` in it is about."""
        match node:
            case Name():
                return self._tagged(node)
            case Field():
                return self._field(node, beside)
            case Not(part):
                return ~self.photos(part, beside)
            case And(parts):
                beside = [own for own in _wanted(node) if isinstance(own, Name)] or beside
                chosen = np.ones(len(self._snapshot.library), dtype=bool)
                for part in parts:
                    chosen &= self.photos(part, beside)
                return chosen
            case Or(parts):
                chosen = np.zeros(len(self._snapshot.library), dtype=bool)
                for part in parts:
                    chosen |= self.photos(part, beside)
                return chosen

    @property
    def _tags(self) -> Tags:
        return self._snapshot.tags if self._given_tags is None else self._given_tags

    @cached_property
    def _meanings(self) -> dict[str, list[int]]:
        return concepts_by_word(self._snapshot.concepts)

    def _tagged(self, name: Name, source: str | None = None) -> Bools:
        if (concept := self._concept(name)) in self._tags.dormant:
            return np.zeros(len(self._snapshot.library), dtype=bool)
        tags = self._tags[concept]
        if source is None:
            return tags.tagged.copy()
        return tags.tagged & (tags.by_person == (source == "person"))

    def _concept(self, name: Name) -> int:
        meant = self._meanings.get(name_key(name.text), [])
        if len(meant) == 1:
            return meant[0]
        if not meant:
            problem = f"The study has no such concept.{self._hint(name)}"
            raise QueryError(problem, self._query, name.span)
        choices = enumerated([quoted(self._snapshot.concepts[n].name) for n in meant], _MOST_NAMED)
        raise QueryError(f"This may mean {choices}. Say which.", self._query, name.span)

    def _hint(self, name: Name) -> str:
        concepts, meanings, key = self._snapshot.concepts, self._meanings, name_key(name.text)
        words = name.text.replace(",", " ").split()
        if len(words) > 1 and all(name_key(word) in meanings for word in words):
            return f" Did you mean {' and '.join(words)}?"
        if words and (field := words[0].lower()) in FIELDS:
            return f" A field takes a colon, as in {field}:{' '.join(words[1:]).lstrip(': ')}"
        if re.fullmatch(r"\d{4}([-.\d]*)", name.text):
            return f" Did you mean date:{name.text}?"
        if name.text.startswith(("-", "!")) and name_key(name.text[1:]) in meanings:
            return f" Did you mean not {quoted(name.text[1:])}?"
        if not meanings:
            return ""
        # `black and white` was read as two names.
        typed = name_key(self._query)
        longer = [other for other in meanings if key in other and other in typed]
        meant = meanings[max(longer, key=len) if longer else nearest(key[:200], list(meanings))]
        return (
            f" Did you mean {' or '.join(quoted(concepts[n].name) for n in meant[:_MOST_NAMED])}?"
        )

    def _field(self, field: Field, beside: Sequence[Name]) -> Bools:
        if field.name not in FIELDS:
            whole = Name(self._query[slice(*field.span)], field.span)
            if name_key(whole.text) in self._meanings:
                return self.photos(whole)
            problem = (
                f"There is no such field. Did you mean {nearest(field.name[:200], list(FIELDS))}? "
                f"The fields are {enumerated(FIELDS, len(FIELDS))}."
            )
            raise QueryError(problem, self._query, field.name_span)
        fields = fields_of(self._snapshot)
        try:
            if not field.value:
                raise BadValueError("A value is missing here.")
            if field.name == "source":
                return self._from_source(field.value.lower(), beside)
            if _is_the_last_export(field):
                return fields.added_after(last_export_time(self._snapshot.collection.layout) or 0)
            chosen: Bools = getattr(fields, field.name)(field.value)
        except BadValueError as error:
            self._refuse_a_missing_and(field)
            raise QueryError(str(error), self._query, field.value_span) from None
        if not chosen.any():
            self._refuse_a_missing_and(field)
        return chosen

    def _refuse_a_missing_and(self, field: Field) -> None:
        """A value may have spaces, so in `folder:2024/* dog` it has taken in the concept."""
        start, end = field.value_span
        for gap in re.finditer(r"(?<=\S)\s+", self._query[start:end]):
            if name_key(self._query[start + gap.end() : end]) in self._meanings:
                advice = "Put `and` or `or` before this, or the whole value in quotes."
                raise QueryError(advice, self._query, Span(start + gap.end(), end))

    def _from_source(self, source: str, names: Sequence[Name]) -> Bools:
        if source not in _SOURCES:
            raise BadValueError("A tag's source is person or model.")
        if not names and source == "model":
            example = quoted(self._snapshot.concepts[0].name) if self._snapshot.concepts else "dog"
            raise BadValueError(f"Say which concept's tags, as in: {example} and source:model")
        chosen = np.zeros(len(self._snapshot.library), dtype=bool)
        for name in names:
            chosen |= self._tagged(name, source)
        if not names:
            # What people have said is known without any model.
            labels = self._snapshot.labels
            for concept in labels.with_answers:
                chosen |= labels[concept].decided == PRESENT
        return chosen


class _Supposition(_Evaluation):
    """As if every photo showed the concepts in `shown`, and no others."""

    def __init__(self, snapshot: Snapshot, query: str, tags: Tags | None) -> None:
        super().__init__(snapshot, query, tags)
        self.named, self.shown = set[int](), set[int]()

    def _tagged(self, name: Name, source: str | None = None) -> Bools:
        self.named.add(concept := self._concept(name))
        return np.full(len(self._snapshot.library), concept in self.shown)

    def _from_source(self, source: str, names: Sequence[Name]) -> Bools:
        raise BadValueError("A count is of what the photos show, and not of who has tagged them.")


def asks_since_the_last_export(query: str) -> bool:
    return any(map(_is_the_last_export, _wanted(parse(query))))


def _is_the_last_export(node: Query) -> bool:
    return isinstance(node, Field) and (node.name, name_key(node.value)) == ("added", "last_export")


def _wanted(node: Query, *, is_negated: bool = False) -> Iterator[Name | Field]:
    """What it asks for, rather than rules out."""
    match node:
        case Name() | Field() if not is_negated:
            yield node
        case Not(part):
            yield from _wanted(part, is_negated=not is_negated)
        case And(parts) | Or(parts):
            for part in parts:
                yield from _wanted(part, is_negated=is_negated)
