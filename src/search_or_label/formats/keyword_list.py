"""Reading a keyword list: as Lightroom exports it, as people type it, or as a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_text, require_file
from search_or_label.formats.sheets import TABLE_SUFFIXES, NoHeaderError, read_sheet
from search_or_label.formats.tables import LIST_SEPARATOR
from search_or_label.settings.concepts import BACKGROUND, name_key, path_key

MOST_TERMS = 10_000
MOST_LEVELS = 12
MOST_LETTERS = 100
MOST_SYNONYMS = 50
MOST_LINES = 100_000
MOST_BYTES = 5 * 10**6

_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_SYNONYMS = re.compile(r"\{([^{}]*)\}")
_BETWEEN_LEVELS = re.compile(r"\||(?<!\S)-?>+(?!\S)|(?<=[^\W\d])>(?=[^\W\d])")
_FENCE = re.compile(r"```\w*")
"""Comes along with a list that is pasted from Markdown."""
_BULLET = re.compile(r"^[-*•] +")
_HEADINGS = {
    "keyword": r"(keyword|term|name|concept|tag|label|subject)s?|pref(erred)?_?(term|label|name)",
    "path": r"(keyword_?|full_?)?path|hierarchy|hierarchical_?(subject|keyword)s?",
    "parent": r"parent(_?(keyword|term|name|concept))?|broader(_?term)?|bt|category|group",
    "level": r"(level|tier)_?\d+|(sub_?)+category",
    "synonyms": r"synonyms?|alias(es)?|alt_?labels?|used?_?for|uf",
    "description": r"description|definition|(scope_?)?notes?",
    "lightroom": r"include_on_export",
}


@dataclass
class Term:
    """One level of a keyword list.

    Attributes:
        path: The levels above it, and last its own word.
        is_keyword: False for a heading, which only groups others.
    """

    path: tuple[str, ...]
    is_keyword: bool = True
    synonyms: list[str] = field(default_factory=list)
    description: str = ""


def read_keyword_list(path: Path) -> list[Term]:
    """Return each term once, in the file's order, and after the levels that are above it."""
    require_file(path)
    if path.stat().st_size > MOST_BYTES:
        raise StudyError(f"{path}: a keyword list may have {MOST_BYTES // 10**6} MB at most.")
    tree = _Tree(path)
    lines = None if path.suffix.lower() in TABLE_SUFFIXES else read_text(path).splitlines()
    if lines is not None and not _starts_with_a_header(lines):
        _read_outline(lines, tree)
    elif _role(str((table := _read_sheet(path)).columns[0])) == "lightroom":
        _read_outline(_outline_in(table), tree, first_line=min(table.index, default=1))
    else:
        _read_table(table, tree)
    if not any(term.is_keyword for term in tree.terms.values()):
        raise StudyError(f"{path}: has no keyword. Write one on each line.")
    return list(tree.terms.values())


class _BadEntryError(Exception):
    """What is wrong with one line or row."""


class _Tree:
    """The terms so far. The same path twice is one term, in its first spelling."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.terms: dict[tuple[str, ...], Term] = {}

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        try:
            yield
        except _BadEntryError as error:
            raise StudyError(f"{self.file}, {place}: {error}") from None

    def add(self, text: str, above: Term | None = None) -> Term:
        """Add a keyword, a `[heading]` or a path of them, with any `{synonyms}` of the last."""
        first, *further = _levels(text) or [""]
        term = self._add_level(first, above)
        for level in further:
            term = self._add_level(level, term)
        _add_synonyms(term, _SYNONYMS.findall(text))
        return term

    def _add_level(self, level: str, above: Term | None) -> Term:
        heading = re.fullmatch(r"\[([^\[\]]*)\]", level)
        word = _checked(heading[1].strip() if heading else level)
        path = (*(above.path if above else ()), word)
        if len(path) > MOST_LEVELS:
            raise _BadEntryError(f"a keyword list may have {MOST_LEVELS} levels at most.")
        term = self.terms.setdefault(path_key(path), Term(path, is_keyword=not heading))
        if len(self.terms) > MOST_TERMS:
            raise _BadEntryError(
                f"a keyword list may have {MOST_TERMS:,} terms at most. Keep the branches that "
                "these photos may need."
            )
        term.is_keyword |= not heading
        return term


def _refuse_too_long(lines: int, file: Path) -> None:
    if lines > MOST_LINES:
        raise StudyError(
            f"{file}: a keyword list may have {MOST_TERMS:,} terms on {MOST_LINES:,} lines at most."
        )


def _levels(text: str) -> list[str]:
    levels = _BETWEEN_LEVELS.split(_SYNONYMS.sub("", text))
    return [" ".join(level.split()) for level in levels if level.strip()]


def _add_synonyms(term: Term, lists: Iterable[str]) -> None:
    known = set(map(name_key, (term.path[-1], *term.synonyms)))
    for listed in lists:
        for synonym in re.split(LIST_SEPARATOR, listed.strip()):
            if synonym and name_key(synonym) not in known:
                known.add(name_key(synonym))
                term.synonyms.append(_checked(" ".join(synonym.split())))
            if len(term.synonyms) > MOST_SYNONYMS:
                raise _BadEntryError(f"a keyword may have {MOST_SYNONYMS} synonyms at most.")


def _checked(word: str) -> str:
    if len(word) > MOST_LETTERS:
        raise _BadEntryError(
            f"'{word:.40}...' is longer than {MOST_LETTERS} characters. Is it one keyword?"
        )
    if re.search(_CONTROL, word):
        raise _BadEntryError("has a control character. Save the list as plain UTF-8 text.")
    if re.search(r"[{}]", word) or word.count("[") != word.count("]"):
        raise _BadEntryError(
            f"'{word}' has a bracket without its partner. Write {{synonym}} or [heading]."
        )
    if name_key(word) in {"", "_", BACKGROUND}:
        raise _BadEntryError(f"'{word}' cannot be a keyword." if word else "lacks its keyword.")
    return word


def _read_outline(lines: Sequence[str], tree: _Tree, first_line: int = 1) -> None:
    """A line is below the nearest earlier one that is indented less."""
    _refuse_too_long(len(lines), tree.file)
    numbered = enumerate(lines, first_line)
    entries = [(number, *_split(line)) for number, line in numbered if line.strip()]
    entries = [
        (number, indent, cells)
        for number, indent, cells in entries
        if cells and not _FENCE.match(cells[0])
    ]
    by_tabs = any("\t" in indent for _, indent, _ in entries)
    branch: list[tuple[int, Term]] = []
    for number, indent, cells in entries:
        with tree.reading(f"line {number}"):
            depth, text = _depth(indent, by_tabs=by_tabs), " ".join(cells)
            words = [cell for cell in cells if _levels(cell)]
            if len(words) > 1 or (len(entries) == 1 and re.search("[,;]", _SYNONYMS.sub("", text))):
                raise _BadEntryError(
                    "has several entries. Give each keyword a line of its own, or give the table "
                    "a header such as keyword, parent, synonyms."
                )
            if not words:
                _add_synonyms(_owner_of_synonyms(branch, depth), _SYNONYMS.findall(text))
                continue
            is_shallower = bool(branch) and depth < branch[-1][0]
            if is_shallower and all(depth != earlier for earlier, _ in branch):
                raise _BadEntryError(f"'{words[0]}' is indented like none of the levels above it.")
            branch = [level for level in branch if level[0] < depth]
            if branch and not by_tabs and depth == branch[-1][0] + 1:
                raise _BadEntryError(
                    f"is '{words[0]}' below '{branch[-1][1].path[-1]}'? Indent it by a tab or "
                    "two spaces if so, or else remove the one space."
                )
            branch.append((depth, tree.add(text, branch[-1][1] if branch else None)))


def _outline_in(table: pd.DataFrame) -> list[str]:
    """Lightroom's CSV has options before each line of its list. The first is N for a heading."""
    return [
        re.sub(r"^(\s*)([^\s\[{].*)", r"\1[\2]", line) if is_exported == "N" else line
        for is_exported, line in zip(table.iloc[:, 0], table.iloc[:, -1], strict=True)
    ]


def _split(line: str) -> tuple[str, list[str]]:
    """Return a line's indentation, and its cells that are not empty."""
    unquoted = "\t".join(map(_unquoted, _unquoted(line).split("\t")))
    text = unquoted.lstrip()
    cells = [cell.strip() for cell in _BULLET.sub("", text).split("\t")]
    return unquoted.removesuffix(text), [cell for cell in cells if cell]


def _unquoted(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _depth(indent: str, *, by_tabs: bool) -> int:
    if not by_tabs:
        return len(indent)
    # One space is a slip of the finger, while more may have been meant as a level.
    if re.search(r"[^\t]{2}", indent):
        raise _BadEntryError("is indented by spaces, and other lines by tabs. Use one of the two.")
    return indent.count("\t")


def _owner_of_synonyms(branch: Sequence[tuple[int, Term]], depth: int) -> Term:
    if not branch:
        raise _BadEntryError("has a synonym, but there is no keyword above it.")
    above = [term for level, term in branch if level < depth]
    last_depth, last = branch[-1]
    if depth == last_depth and above:
        raise _BadEntryError(
            f"is that a synonym of '{last.path[-1]}' or of '{above[-1].path[-1]}'? Put it "
            "right below its keyword, one level deeper."
        )
    return above[-1] if above else last


def _role(heading: str) -> str | None:
    key = name_key(heading)
    return next((role for role, form in _HEADINGS.items() if re.fullmatch(form, key)), None)


def _is_header(cells: Sequence[str]) -> bool:
    return not {"keyword", "path", "level", "lightroom"}.isdisjoint(map(_role, cells))


def _starts_with_a_header(lines: Sequence[str]) -> bool:
    """A spreadsheet also saves its tables as .txt."""
    first = next((line for line in lines if line.strip()), "")
    cells = [cell for cell in map(_unquoted, re.split(r"[\t,;]", first)) if _role(cell)]
    return (len(cells) > 1 or "lightroom" in map(_role, cells)) and _is_header(cells)


@dataclass
class _Row:
    """A row of a table. `levels` end in its keyword, and start below its `parent`."""

    place: str
    parent: str
    levels: list[str]
    synonyms: list[str]
    description: str


def _read_table(table: pd.DataFrame, tree: _Tree) -> None:
    rows = _rows_of(table, tree)
    by_word: dict[str, list[_Row]] = {}
    for row in rows:
        by_word.setdefault(_last_word(row.levels[-1]), []).append(row)
    placed: dict[str, Term] = {}

    def place(row: _Row, below: Sequence[_Row] = ()) -> Term:
        if row.place not in placed:
            with tree.reading(row.place):
                term = parent_of(row, below) if row.parent else None
                for level in row.levels:
                    term = tree.add(level, term)
                assert term
                _add_synonyms(term, row.synonyms)
                term.description = term.description or row.description
                placed[row.place] = term
        return placed[row.place]

    def parent_of(row: _Row, below: Sequence[_Row]) -> Term | None:
        if row in below or len(below) > MOST_LEVELS:
            raise _BadEntryError(
                f"the parents of '{row.levels[-1]}' go in a circle, or past {MOST_LEVELS} levels."
            )
        named = by_word.get(_last_word(row.parent), []) if len(_levels(row.parent)) == 1 else []
        # Some tables make a top term its own parent.
        if named == [row]:
            return None
        terms = {(term := place(own, [*below, row])).path: term for own in named if own is not row}
        if len(terms) > 1:
            first, second, *_ = map(" > ".join, terms)
            raise _BadEntryError(f"is its parent '{first}' or '{second}'? Write the whole path.")
        return next(iter(terms.values())) if terms else tree.add(row.parent)

    for row in rows:
        place(row)


def _last_word(text: str) -> str:
    return name_key("".join(_levels(text)[-1:]).strip("[]"))


def _read_sheet(path: Path) -> pd.DataFrame:
    try:
        table = read_sheet(path, _is_header)
    except NoHeaderError as error:
        raise StudyError(
            f"{path}: needs a header with a column keyword, path or level 1, but has: "
            f"{str(error) or 'nothing':.120}. A list without a header must be a .txt file."
        ) from None
    _refuse_too_long(len(table), path)
    header = table.index[0] - 1 if len(table) else 1
    known = list(filter(_role, map(str, table.columns)))
    if header > 1 and len(known) == 1:
        raise StudyError(
            f"{path}, row {header}: is '{known[0]}' a keyword or the header? "
            "Start the file with the header `keyword`."
        )
    return table


def _refuse_parents_by_number(table: pd.DataFrame, column: int, path: Path) -> None:
    """A database refers to a parent by its id, which would be taken for a keyword."""
    parents = set(table.iloc[:, column]) - {"", "0"}
    for place, heading in enumerate(table.columns):
        if name_key(heading) == "id" and parents and parents <= set(table.iloc[:, place]):
            raise StudyError(
                f"{path}: '{table.columns[column]}' holds the values of '{heading}'. Write each "
                f"parent's keyword there, and remove '{heading}'."
            )


def _rows_of(table: pd.DataFrame, tree: _Tree) -> list[_Row]:
    path, headings = tree.file, list(map(str, table.columns))
    roles = list(map(_role, headings))
    if "level" in roles:
        roles = ["level" if role == "parent" else role for role in roles]
    for role in ("keyword", "path", "parent"):
        if roles.count(role) > 1:
            first, second, *_ = (h for h, own in zip(headings, roles, strict=True) if own == role)
            raise StudyError(f"{path}: '{first}' and '{second}' may both be the {role}. Keep one.")
    if "parent" in roles:
        _refuse_parents_by_number(table, roles.index("parent"), path)
    rows: list[_Row] = []
    branch: list[str] = []
    for number, *cells in table.itertuples(name=None):
        given: dict[str | None, list[str]] = {role: [] for role in (None, *_HEADINGS)}
        for column, cell in zip(roles, cells, strict=True):
            given[column].append(cell.strip())
        # Files that were joined end to end repeat their header.
        if (
            cells == headings
            or _FENCE.match(cells[0])
            or not any(any(given[role]) for role in _HEADINGS)
        ):
            continue
        with tree.reading(f"row {number}"):
            branch = _filled_down(given["level"], branch)
            rows.append(_row(f"row {number}", branch, given))
    return rows


def _filled_down(levels: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """With a column a level, a level is often written only on the first of its rows."""
    first = next((place for place, level in enumerate(levels) if level), 0)
    return [*earlier[:first], *levels[first:]]


def _row(place: str, branch: Sequence[str], given: dict[str | None, list[str]]) -> _Row:
    keyword, parent = "".join(given["keyword"]), "".join(given["parent"])
    levels = [level for level in (*branch, *given["path"]) if level]
    if any("\n" in cell for cell in (keyword, parent, *levels)):
        raise _BadEntryError("a keyword runs over several lines. Is a closing quote missing?")
    if levels:
        parent = ""
    # A path may end in the keyword, or just above it.
    if keyword and not (levels and _last_word(levels[-1]) == _last_word(keyword)):
        levels.append(keyword)
    if not levels:
        raise _BadEntryError("lacks its keyword.")
    synonyms = [_SYNONYMS.sub(r"\1;", cell) for cell in given["synonyms"]]
    description = " ".join(re.sub(_CONTROL, " ", " ".join(given["description"])).split())
    return _Row(place, parent, levels, synonyms, description)
