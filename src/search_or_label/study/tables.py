"""Reading tables as people save them, and writing tables that are safe in a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from search_or_label.errors import StudyError
from search_or_label.files import written_whole

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_FORMULA_START = r"'*[=+\-@\t\r]"


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """Read the named columns of a CSV, TSV or Parquet file as trimmed text.

    The separator, the letter case of the header, lines above it and empty rows make no
    difference. The index is each row's number as a spreadsheet shows it, for messages.
    """
    table = _read_parquet(path) if path.suffix.lower() == ".parquet" else _read_text(path, required)
    found = [_column_name(str(name)) for name in table.columns]
    if not set(required) <= set(found):
        raise _lacks_columns(path, required, ", ".join(found))
    wanted = [name for name in (*required, *optional) if name in found]
    if repeated := [name for name in wanted if found.count(name) > 1]:
        raise StudyError(f"{path}: more than one column is called '{repeated[0]}'. Keep one.")
    table = table.set_axis(found, axis="columns")[wanted].fillna("")
    table = table.assign(**{name: _unguarded(table[name].str.strip()) for name in wanted})
    is_header_again = pd.concat([table[n].str.lower() == n for n in required], axis=1).all(axis=1)
    return table[(table != "").any(axis=1) & ~is_header_again]


def read_list(path: Path, column: str) -> pd.DataFrame:
    """Read a table's column, or a .txt file with one entry a line and no header."""
    if path.suffix.lower() != ".txt":
        return read_table(path, [column])
    entries = pd.Series(_text_of(path).splitlines(), dtype="str").str.strip()
    return entries[entries != ""].to_frame(column)


def require_filled(table: pd.DataFrame, column: str, path: Path) -> None:
    """Stop at the first row of a `read_table` result that leaves `column` empty."""
    if len(empty := table.index[table[column] == ""]):
        raise StudyError(f"{path}, row {empty[0]}: '{column}' is empty. Fill it in on every row.")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a result. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = table.replace(f"^({_FORMULA_START})", r"'\1", regex=True)
    with written_whole(path) as partial:
        guarded.to_csv(partial, index=False)


def read_csv(path: Path) -> pd.DataFrame:
    """Read back what `write_csv` wrote. Names such as `007` or `NA` stay text."""
    text_columns = {"concept": "str", "image": "str"}
    table = pd.read_csv(path, dtype=text_columns, keep_default_na=False, na_values=[""])
    return table.assign(**{name: _unguarded(table[name]) for name in text_columns if name in table})


def _unguarded(text: "pd.Series[str]") -> "pd.Series[str]":
    return text.str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)


def _column_name(cell: str) -> str:
    return cell.strip().casefold()


def _lacks_columns(path: Path, required: Sequence[str], found: str) -> StudyError:
    return StudyError(
        f"{path}: needs a header with the columns {', '.join(required)}, but has: {found[:120]}"
    )


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path).astype("str")
    except FileNotFoundError as error:
        raise StudyError(f"{path}: there is no such file.") from error
    except (pa.ArrowException, OSError) as error:
        raise StudyError(f"{path}: cannot be read as Parquet ({error}).") from error
    return table.set_axis(range(1, len(table) + 1))


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(f"{path}: is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except FileNotFoundError as error:
        raise StudyError(f"{path}: there is no such file.") from error
    except OSError as error:
        raise StudyError(f"{path}: cannot be read ({error.strerror}).") from error


def _read_text(path: Path, required: Sequence[str]) -> pd.DataFrame:
    text = _text_of(path)
    try:
        separator, above = _find_header(text, path, required)
        reader = csv.reader(
            islice(io.StringIO(text), above, None),
            delimiter=separator,
            skipinitialspace=True,
        )
        header, *rows = reader
    except csv.Error as error:
        raise StudyError(f"{path}: cannot be read as a table ({error}).") from error
    first, width = above + 2, len(header)
    for number, row in enumerate(rows, first):
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise StudyError(
                    f"{path}, row {number}: has more cells than the header. "
                    f"Put quotes around text that contains {separator!r}."
                )
            row[:] = (row + [""] * width)[:width]
    table = pd.DataFrame(rows, columns=header, index=range(first, first + len(rows)), dtype="str")
    _refuse_open_quotes(table, path, required)
    return table


def _refuse_open_quotes(table: pd.DataFrame, path: Path, required: Sequence[str]) -> None:
    """A quote that is never closed swallows the rows below it, which would be lost unseen."""
    for name, cells in table.items():
        if _column_name(str(name)) in required:
            broken = cells.index[cells.str.strip().str.contains("\n", regex=False)]
            if len(broken):
                raise StudyError(
                    f"{path}, row {broken[0]}: '{name}' runs over several lines. "
                    "Is a closing quote missing?"
                )


def _find_header(text: str, path: Path, required: Sequence[str]) -> tuple[str, int]:
    """Return the separator, and the number of lines above the first that names the columns."""
    lines = list(islice(io.StringIO(text), _MOST_LINES_ABOVE_HEADER))
    for above, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if set(required) <= set(map(_column_name, cells)):
                return separator, above
    first_line = next((line.strip() for line in lines if line.strip()), "nothing")
    raise _lacks_columns(path, required, first_line)
