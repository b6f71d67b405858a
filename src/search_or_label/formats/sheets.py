"""Finding the header and the rows of a table in a CSV, TSV, Parquet or spreadsheet file."""

import csv
import io
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from search_or_label.errors import StudyError
from search_or_label.files import read_text, require_file

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOK_SUFFIXES)

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_END = "end"

IsHeader = Callable[[Sequence[str]], bool]


class NoHeaderError(Exception):
    """No row names the columns. The message is what stands where the header should."""


def read_sheet(path: Path, is_header: IsHeader) -> pd.DataFrame:
    """Return the cells below the header as text, by row number as a spreadsheet shows it."""
    require_file(path)
    if path.suffix.lower() == ".parquet":
        return _read_parquet(path, is_header)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, is_header)
    return _read_delimited(path, is_header)


def _read_parquet(path: Path, is_header: IsHeader) -> pd.DataFrame:
    try:
        table = pq.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise StudyError(f"{path}: cannot be read as Parquet ({error}).") from error
    if not is_header(table.column_names):
        raise NoHeaderError(", ".join(table.column_names))
    cells = pa.table(list(map(_column_as_text, table.columns)), names=table.column_names)
    return cells.to_pandas().set_axis(range(1, len(table) + 1))


def _column_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
        elif pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        # Pictures and nested records can ride along in a table, and are no label or name.
        return pa.chunked_array([pa.repeat("", len(column))])


def _read_workbook(path: Path, is_header: IsHeader) -> pd.DataFrame:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                sheet.name: workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, OSError) as error:
        raise StudyError(f"{path}: cannot be read as a spreadsheet ({error}).") from error
    tables, first_row = {}, ""
    for name, cells in sheets.items():
        rows = [list(map(_cell_as_text, row)) for row in cells]
        for above, row in enumerate(rows[:_MOST_LINES_ABOVE_HEADER]):
            if is_header(row):
                tables[name] = _frame(row, rows[above + 1 :], above)
                break
            first_row = first_row or ", ".join(filter(None, row))
    if not tables:
        raise NoHeaderError(first_row)
    if len(tables) > 1:
        first, second, *_ = tables
        raise StudyError(
            f"{path}: the sheets '{first}' and '{second}' both hold such a table. Keep one."
        )
    return next(iter(tables.values()))


def _cell_as_text(cell: object) -> str:
    """A cell as a spreadsheet shows it: it keeps every number as a float, and shows 7.0 as 7."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _read_delimited(path: Path, is_header: IsHeader) -> pd.DataFrame:
    text = read_text(path)
    try:
        separator, above = _find_header(text, is_header)
        lines = chain(islice(io.StringIO(text), above, None), ["\n", _END])
        header, *rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise StudyError(f"{path}: cannot be read as a table ({error}).") from error
    # A quote that is never closed swallows the rows below it, which would be lost unseen.
    if rows[-1:] != [[_END]]:
        raise StudyError(f"{path}, row {above + 1 + len(rows)}: a closing quote is missing.")
    rows.pop()
    width = len(header)
    for number, row in enumerate(rows, above + 2):
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise StudyError(
                    f"{path}, row {number}: has more cells than the header. "
                    f"Put quotes around text that contains {separator!r}."
                )
            row[:] = (row + [""] * width)[:width]
    return _frame(header, rows, above)


def _find_header(text: str, is_header: IsHeader) -> tuple[str, int]:
    """Return the separator, and the number of lines above the first that names the columns."""
    lines = list(islice(io.StringIO(text), _MOST_LINES_ABOVE_HEADER))
    for above, line in enumerate(lines):
        for separator in _SEPARATORS:
            if is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return separator, above
    raise NoHeaderError(next((line.strip() for line in lines if line.strip()), ""))


def _frame(header: list[str], rows: list[list[str]], above: int) -> pd.DataFrame:
    numbers = range(above + 2, above + 2 + len(rows))
    return pd.DataFrame(rows, columns=header, index=numbers, dtype="str")
