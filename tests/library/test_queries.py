"""The syntax of queries."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.errors import BadRequestError
from search_or_label.library.queries import (
    DEEPEST_NESTING,
    LONGEST_QUERY,
    And,
    Field,
    Name,
    Not,
    QueryError,
    parse,
    quoted,
)

PIECES = [*"()\"'\\:*.,“”‘’ \n\0\ud800", " and ", " or ", "not ", "dog", "date:", "2021", "犬"]  # noqa: RUF001
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


def outline(node):
    if isinstance(node, Name):
        return f"<{node.text}>"
    if isinstance(node, Field):
        return f"{node.name}=<{node.value}>"
    if isinstance(node, Not):
        return f"!{outline(node.part)}"
    return f"({(' & ' if isinstance(node, And) else ' | ').join(map(outline, node.parts))})"


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("a or b and not c", "(<a> | (<b> & !<c>))"),
        ("NOT(a Or b)AND c", "(!(<a> | <b>) & <c>)"),
        ("stop sign and orange and notebook", "(<stop sign> & <orange> & <notebook>)"),
        ("“black and white” or „or“ or 'a b'", "(<black and white> | <or> | <a b>)"),
        ("children's toy or men's shoe", "(<children's toy> | <men's shoe>)"),
        (
            "(crane (Birds)) and not crane (Big machines)",
            "(<crane (Birds)> & !<crane (Big machines)>)",
        ),
        ("Folder:2024/* and date:2021-06..2023", "(folder=<2024/*> & date=<2021-06..2023>)"),
        ('camera: Canon EOS R5 or name:"a (1).jpg"', "(camera=<Canon EOS R5> | name=<a (1).jpg>)"),
        (r'folder:2024/"a b" or folder:"a\b"', r"(folder=<2024/a b> | folder=<a\b>)"),
        ("near:48.8, 2.3, 5 km and name:not", "(near=<48.8, 2.3, 5 km> & name=<not>)"),
        ("cafe\u0301\n", "<café>"),
        (" ", "()"),
    ],
)
def test_a_query_is_read_as_people_type_it(query, meaning):
    assert outline(parse(query)) == meaning


@pytest.mark.parametrize(
    ("query", "carets", "problem"),
    [
        ("dog and", "       ^", "is missing"),
        ("dog and or cat", "        ^^", "is missing"),
        ("(dog or (cat)", "^", "never closed"),
        ("dog)", "   ^", "never opened"),
        ('犬 and "stop', "       ^", "quote is never closed"),
        ("dog not cat", "    ^^^", "Put `and` or `or`"),
        ("dog (cat or bus)", "    ^", "Put `and` or `or`"),
        ("dog date:2021", "    ^^^^^^^^^", "Put `and` or `or`"),
    ],
)
def test_a_mistake_is_pointed_at(query, carets, problem):
    with pytest.raises(QueryError, match=problem) as raised:
        parse(query)
    assert str(raised.value).splitlines()[1:] == [query, carets]


def test_length_and_nesting_are_limited():
    assert outline(parse("(" * DEEPEST_NESTING + "a" + ")" * DEEPEST_NESTING)) == "<a>"
    for query in ("(" * 900 + "a" + ")" * 900, "not " * 450 + "a", "a" * (LONGEST_QUERY + 1)):
        with pytest.raises(BadRequestError, match="at most") as raised:
            parse(query)
        assert len(str(raised.value)) < 300


@settings(max_examples=500, derandomize=True, deadline=None)
@given(NOISE)
def test_any_text_is_a_query_or_a_mistake_that_is_pointed_at(query):
    try:
        parse(query)
    except QueryError as error:
        _, _, carets = str(error).encode().decode().split("\n")
        assert set(carets.lstrip()) == {"^"}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab \"'\\():“”ornt", min_size=1))
def test_any_name_can_be_quoted(name):
    assert outline(parse(f"{quoted(name)} or folder:{quoted(name)}")) == (
        f"(<{name}> | folder=<{name}>)"
    )
