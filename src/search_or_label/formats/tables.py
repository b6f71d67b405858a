"""Reading tables as people save them, and writing tables that are safe in a spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_text, written_whole
from search_or_label.formats.media import MEDIA_SUFFIXES
from search_or_label.formats.sheets import WORKBOOK_SUFFIXES, NoHeaderError, read_sheet

LIST_SEPARATOR = r"\s*[;,|\n]\s*"
"""Between several tags or concepts in one cell."""

UNNAMED = "with no heading, number "
"""How the name of such a column starts."""

_FORMULA_START = r"'*[=+\-@\t\r]"
_OTHER_HEADINGS = {
    "image": ("imagepath", "filepath", "filename", "imagename", "file", "photo", "imageid", "path"),
    "concept": ("concepts", "label", "labels", "class", "category"),
    "annotator": ("annotatorid", "worker", "workerid", "labeller", "labeler", "rater"),
    "probability": ("prob", "confidence"),
    "tag": ("tags", "keyword", "keywords"),
    "caption": ("captions", "description"),
}


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, others: bool = False
) -> pd.DataFrame:
    """Read the named columns of a CSV, TSV, Parquet or spreadsheet file as trimmed text.

    The separator, the letter case of the header, lines above it and empty rows make no
    difference. The index is each row's number as a spreadsheet shows it, for messages.
    With `others`, there must be more columns than the required ones, and all are returned.
    """

    wanted = (*required, *optional)
    fewest_columns = len(required) + 1 if others else len(required)

    def is_header(cells: Sequence[str]) -> bool:
        enough = sum(bool(cell.strip()) for cell in cells) >= fewest_columns
        return enough and set(required) <= set(_column_names(cells, required))

    try:
        table = read_sheet(path, is_header)
    except NoHeaderError as error:
        needed, found = ", ".join(wanted[:fewest_columns]), str(error) or "nothing"
        raise StudyError(
            f"{path}: needs a header with the columns {needed}, but has: {found:.120}"
        ) from None
    headings = _unguarded(pd.Series(table.columns, dtype="str").str.strip()).tolist()
    names = _column_names(headings, wanted)
    # Before the named columns, programs put the rows' numbers.
    first = next(place for place, name in enumerate(names) if name)
    names[first:] = [name or f"{UNNAMED}{n}" for n, name in enumerate(names[first:], first + 1)]
    kept = [i for i, name in enumerate(names) if name in wanted or (others and name)]
    if repeated := [names[i] for i in kept if names.count(names[i]) > 1]:
        raise StudyError(f"{path}: more than one column is called '{repeated[0]}'. Keep one.")
    table = pd.DataFrame({names[i]: _unguarded(table.iloc[:, i].str.strip()) for i in kept})
    # Files that were joined end to end repeat their header.
    is_header_again = pd.concat(
        [table[name].str.lower() == headings[names.index(name)].lower() for name in required],
        axis=1,
    ).all(axis=1)
    table = table[(table != "").any(axis=1) & ~is_header_again]
    for name in required:
        refuse_line_breaks(table, name, path)
    return table


def has_column(path: Path, column: str) -> bool:
    try:
        read_sheet(path, lambda cells: column in _column_names(cells, [column]))
    except NoHeaderError:
        return False
    return True


def read_list(path: Path, column: str) -> pd.DataFrame:
    """Read a table's column, or a .txt file with one entry a line and no header."""
    if path.suffix.lower() != ".txt":
        return read_table(path, [column])
    entries = pd.Series(read_text(path).splitlines(), dtype="str").str.strip()
    return entries[entries != ""].to_frame(column)


def refuse_line_breaks(table: pd.DataFrame, column: str, path: Path) -> None:
    """Stop at a cell of several lines: two stray quotes make one of all the rows between them."""
    if len(broken := table.index[table[column].str.contains("\n", regex=False)]):
        raise StudyError(
            f"{path}, row {broken[0]}: '{column}' runs over several lines. "
            "Is a closing quote missing?"
        )


def require_filled(table: pd.DataFrame, column: str, path: Path) -> None:
    """Stop at the first row of a `read_table` result that leaves `column` empty."""
    if len(empty := table.index[table[column] == ""]):
        raise StudyError(f"{path}, row {empty[0]}: '{column}' is empty. Fill it in on every row.")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    text = guarded(table).to_csv(index=False)
    with written_whole(path) as partial:
        # Without the byte-order mark, Excel takes UTF-8 for the system's old code page.
        partial.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Give a leading apostrophe to text that a spreadsheet would run as a formula."""
    return table.replace(f"^({_FORMULA_START})", r"'\1", regex=True)


def write_table(path: Path, table: pd.DataFrame, *, parquet: bool | None = None) -> None:
    """Write Parquet or CSV, by default as the extension says."""
    if parquet is None:
        parquet = path.suffix.lower() == ".parquet"
    if parquet:
        with written_whole(path) as partial:
            table.to_parquet(partial, index=False)
    else:
        write_csv(path, table)


def refuse_to_harm(out: Path, inputs: Iterable[Path]) -> None:
    """Stop before a slip in `--out` replaces a file of the user's."""
    if out.is_file() and any(file.exists() and out.samefile(file) for file in inputs):
        raise StudyError(f"{out}: is an input of the study or the command. Choose another --out.")
    if out.suffix.lower() in (*MEDIA_SUFFIXES, *WORKBOOK_SUFFIXES, ".xmp", ".tsv"):
        raise StudyError(f"{out}: no export is a {out.suffix} file. Choose another --out.")


def read_csv(path: Path) -> pd.DataFrame:
    """Read back what `write_csv` wrote. Names such as `007` or `NA` stay text."""
    text_columns = dict.fromkeys(["concept", "image", "annotator", "annotators"], "str")
    table = pd.read_csv(path, dtype=text_columns, keep_default_na=False, na_values=[""])
    return table.assign(**{name: _unguarded(table[name]) for name in text_columns if name in table})


def _unguarded(text: "pd.Series[str]") -> "pd.Series[str]":
    return text.str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)


def _column_names(headings: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Give the `wanted` columns their standard names, and leave the others theirs."""
    names, forms = list(headings), [_bare(heading) for heading in headings]
    for name in wanted:
        spellings = (_bare(name), *_OTHER_HEADINGS.get(name, ()))
        found = next((spelling for spelling in spellings if spelling in forms), None)
        names = [name if form == found else old for old, form in zip(names, forms, strict=True)]
    return names


def _bare(heading: str) -> str:
    return re.sub(r"[\s_-]+", "", heading).casefold()
