"""The syntax of queries: concepts and fields, joined by `and`, `or`, `not` and brackets."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from search_or_label.errors import BadRequestError

LONGEST_QUERY = 2000
DEEPEST_NESTING = 30

# Phones and word processors curl quotes, each language in its own way. Within a word, a single
# quote is an apostrophe. In straight quotes, a backslash may come before a quote or a backslash.
_GRAMMAR = r"""
?either: both (_OR both)*
?both: term (_AND term)*
?term: _NOT term -> negation
    | OPEN either CLOSE -> brackets
    | (QUOTED | WORD+ (OPEN WORD+ CLOSE)?) -> name
    | FIELD (QUOTED | WORD*) -> field

_OR.3: /or(?![^\s()QUOTES])/i
_AND.3: /and(?![^\s()QUOTES])/i
_NOT.3: /not(?![^\s()QUOTES])/i
FIELD.2: /[^\W\d]\w*:(?:(?!['\u2018])[^\s()QUOTES]+)?/
QUOTED.2: /"(?:[^"\\]|\\.)*"|[QUOTES][^QUOTES]*[QUOTES]|['\u2018].*?['\u2019](?![^\s()])/s
WORD: /[^\s()QUOTES]+/
OPEN: "("
CLOSE: ")"
%ignore /\s+/
""".replace("QUOTES", '"\u201c\u201d\u201e\u00ab\u00bb')
_UNPRINTABLE = {"Cc", "Cs"}
_SHOWN_AROUND = 60


class Span(NamedTuple):
    """Where in a query something stands."""

    start: int
    end: int


@dataclass(frozen=True)
class Name:
    text: str
    span: Span


@dataclass(frozen=True)
class Field:
    """As in `folder:2024`. The name is in lower case, and may be none that exists."""

    name: str
    value: str
    span: Span

    @property
    def name_span(self) -> Span:
        return Span(self.span.start, self.span.start + len(self.name))

    @property
    def value_span(self) -> Span:
        return Span(self.name_span.end + 1, self.span.end)


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query = Name | Field | Not | And | Or


class QueryError(BadRequestError):
    """A mistake in a query. Its message ends in the query, and a line of carets below the place."""

    def __init__(self, problem: str, query: str, span: Span) -> None:
        start, end = span.start, min(span.end, span.start + _SHOWN_AROUND)
        before, marked, after = (
            printable(part) for part in (query[:start], query[start:end], query[end:])
        )
        if len(before) > _SHOWN_AROUND:
            before = f"...{before[-_SHOWN_AROUND:]}"
        if len(after) > _SHOWN_AROUND:
            after = f"{after[:_SHOWN_AROUND]}..."
        carets = " " * _width(before) + "^" * max(1, _width(marked))
        super().__init__(f"{printable(problem)}\n{before}{marked}{after}\n{carets}")


def parse(query: str) -> Query:
    """Raises `BadRequestError`. A blank query is an `And` of nothing, which all photos meet."""
    if len(query) > LONGEST_QUERY:
        raise BadRequestError(f"A query has at most {LONGEST_QUERY:,} characters.")
    for place, character in enumerate(query):
        if printable(character) != character and not character.isspace():
            raise QueryError("This is no printable character.", query, _at(place))
    if not query.strip():
        return And(())
    try:
        return _build(_parser().parse(query), query, depth=0)
    except UnexpectedCharacters as error:
        place = error.pos_in_stream or 0
        raise QueryError("This quote is never closed.", query, _at(place)) from None
    except UnexpectedToken as error:
        raise _explain(error.token, query) from None


def quoted(text: str) -> str:
    """A name or a value as a query must have it."""
    if re.fullmatch(r"\w[\w./-]*", text) and text.lower() not in {"and", "or", "not"}:
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def printable(text: str) -> str:
    return "".join(" " if unicodedata.category(each) in _UNPRINTABLE else each for each in text)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr", lexer="basic", propagate_positions=True)


def _build(tree: Tree[Token], query: str, depth: int) -> Query:
    span = Span(tree.meta.start_pos, tree.meta.end_pos)
    if depth > DEEPEST_NESTING:
        problem = f"Brackets and `not` go at most {DEEPEST_NESTING} deep."
        raise QueryError(problem, query, _at(span.start))
    if tree.data in {"name", "field"}:
        return _term(tree, query[span.start : span.end], span)
    depth += tree.data in {"brackets", "negation"}
    parts = tuple(_build(part, query, depth) for part in tree.children if isinstance(part, Tree))
    if tree.data == "negation":
        return Not(parts[0])
    if tree.data == "brackets":
        return parts[0]
    return (And if tree.data == "both" else Or)(parts)


def _term(tree: Tree[Token], typed: str, span: Span) -> Name | Field:
    name, _, text = typed.partition(":") if tree.data == "field" else ("", "", typed)
    last = tree.children[-1]
    if isinstance(last, Token) and last.type == "QUOTED":
        # Something may stand before the quotes, as in folder:2024/"Rome trip".
        inner = re.sub(r'\\(["\\])', r"\1", last[1:-1]) if last[0] == '"' else last[1:-1]
        text = text.removesuffix(last).strip() + inner
    else:
        text = text.strip()
    text = unicodedata.normalize("NFC", text)
    return Field(name.lower(), text, span) if name else Name(text, span)


def _explain(token: Token, query: str) -> QueryError:
    """Tell what is wrong with a token that cannot stand where it does."""
    is_last = token.type == "$END"
    start = len(query.rstrip()) if is_last else token.start_pos or 0
    span = Span(start, start if is_last else start + len(token))
    before = list(_parser().lex(query[:start]))
    unclosed = []
    for earlier in before:
        if earlier.type == "OPEN":
            unclosed.append(earlier.start_pos or 0)
        elif earlier.type == "CLOSE":
            unclosed.pop()
    if not before or before[-1].type in {"_AND", "_OR", "_NOT", "OPEN"}:
        return QueryError("A concept or a field is missing here.", query, span)
    if is_last:
        return QueryError("This bracket is never closed.", query, _at(unclosed[-1]))
    if token.type == "CLOSE" and not unclosed:
        return QueryError("This bracket was never opened.", query, span)
    advice = "Put `and` or `or` before this, or the whole name in quotes."
    # After a name, a bracket is taken for the rest of it, as in: crane (Birds).
    for opening, earlier in zip(before[1:], before, strict=False):
        if unclosed and opening.start_pos == unclosed[-1] and earlier.type == "WORD":
            span = _at(unclosed[-1])
    return QueryError(advice, query, span)


def _at(place: int) -> Span:
    return Span(place, place + 1)


def _width(text: str) -> int:
    """The columns that it takes in a terminal."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
