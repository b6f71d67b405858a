from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from search_or_label.errors import StudyError
from search_or_label.files import MOST_BYTES
from search_or_label.formats.tables import read_csv, read_table, write_csv, write_table

pytestmark = pytest.mark.usefixtures("folder")


def read(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name), ["image", "tag"])


def test_rows_are_numbered_as_in_a_spreadsheet():
    assert read("Title\n\nimage,tag\na,x\n\nb,y").index.tolist() == [4, 6]


def test_names_that_look_like_numbers_or_gaps_stay_text():
    assert read("image,tag\n000123,NA\n1e5,null\n").values.tolist() == [
        ["000123", "NA"],
        ["1e5", "null"],
    ]


def test_the_standard_heading_outranks_its_synonyms():
    assert read("file,image,tag\nwrong,right,x\n")["image"].tolist() == ["right"]


def test_a_note_may_run_over_lines():
    assert len(read('image,tag,note\na,x,"one\ntwo"\nb,y,\n')) == 2


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "but has: nothing"),
        ("a.jpg,dog\n", "t.csv", "columns image, tag, but has: a.jpg,dog"),
        ("image,tag,Tag\n", "t.csv", "more than one column is called 'tag'"),
        ("image,tag\na,dog,cat\n", "t.csv", "row 2: has more cells"),
        ('image,tag,note\na,x,"5 inch\nb,y,\n', "t.csv", "row 2: a closing quote is missing"),
        ('image,tag\na,"x\nb,"y\nc,z\n', "t.csv", "row 2: 'tag' runs over several lines"),
        ("image,tag\ncafé,x\n".encode("cp1252"), "t.csv", "not UTF-8"),
        ("image,tag\n", "t.xlsx", "cannot be read as a spreadsheet"),
        ("image,tag\n", "t.parquet", "cannot be read as Parquet"),
    ],
)
def test_a_bad_table_is_refused_with_its_name_and_the_cause(content, name, cause):
    with pytest.raises(StudyError, match=f"^{name}.*{cause}"):
        read(content, name)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("big.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(StudyError, match="larger than 1 GB"):
        read_table(Path("big.csv"), ["image"])


def test_the_table_is_found_on_any_sheet_but_must_be_on_one_only():
    book = Workbook()
    book.active.append(["Read me first"])
    for row in [["image", "tag"], [17, "dog"]]:
        (book["Tags"] if "Tags" in book else book.create_sheet("Tags")).append(row)
    book.save("t.xlsx")
    assert read_table(Path("t.xlsx"), ["image", "tag"]).values.tolist() == [["17", "dog"]]
    book.copy_worksheet(book["Tags"])
    book.save("t.xlsx")
    with pytest.raises(StudyError, match="'Tags' and 'Tags Copy' both"):
        read_table(Path("t.xlsx"), ["image", "tag"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("=+-@'\",;{}a0犬", min_size=1), min_size=1))
def test_written_names_are_no_formulas_and_come_back_unchanged(names):
    path = Path("out.csv")
    write_csv(path, pd.DataFrame({"concept": names, "gain": -0.5}))
    as_a_spreadsheet_sees_it = pd.read_csv(path, dtype=str)
    assert not as_a_spreadsheet_sees_it["concept"].str.match("[=+@-]").any()
    assert set(as_a_spreadsheet_sees_it["gain"]) == {"-0.5"}
    assert read_csv(path)["concept"].tolist() == names
    assert read_table(path, ["concept"])["concept"].tolist() == names


@pytest.mark.parametrize(
    ("name", "start"), [("gull", b"concept"), ("Möwe", b"\xef\xbb\xbfconcept")]
)
def test_an_export_beyond_ascii_starts_with_the_mark_that_excel_needs(name, start):
    write_table(Path("tags.csv"), pd.DataFrame({"concept": [name]}))
    assert Path("tags.csv").read_bytes() == start + f"\n{name}\n".encode()
