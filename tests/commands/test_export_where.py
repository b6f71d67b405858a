"""`export --where`: some photos, and no harm to the exports of the others."""

import json
from pathlib import Path

import pandas as pd
import pytest

from search_or_label.formats import export_name
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.study.exported import last_export_time
from tests.media import keywords_in

pytestmark = pytest.mark.usefixtures("finished")

ALL, NONE = (("--threshold", f"kite={score}") for score in (-99, 99))
TWO = ("--where", "name:0001.jpg or name:0002.jpg")
PHOTOS_IN = {
    "csv": lambda path: read_csv(path)["image"],
    "parquet": lambda path: pd.read_parquet(path)["image"],
    "labels": lambda path: read_csv(path)["image"],
    "imagefolder": lambda path: pd.read_json(path, lines=True)["file_name"],
    "label-studio": lambda path: [
        json.dumps(t["data"]).split(".jpg")[0][-4:] + ".jpg" for t in read(path)
    ],
    "coco": lambda path: [image["file_name"] for image in read(path)["images"]],
    "xmp": lambda path: [file.stem for file in path.iterdir()],
    "xmp-lightroom": lambda path: [f"{file.stem}.jpg" for file in path.iterdir()],
    "folder": lambda path: [file.name for file in path.glob("[!.]*")],
}


def read(path):
    return json.loads(path.read_text())


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", PHOTOS_IN)
def test_a_selection_has_its_photos_and_leaves_the_full_export_alone(command, kind):
    Path("said.csv").write_text("image,concept,present\n0001.jpg,kite,1\n0002.jpg,kite,1\n")
    command("import", "said.csv")
    command("export", "--format", kind, *NONE)
    full = contents("exports")
    command("export", "--format", kind, *TWO, *NONE)
    found = PHOTOS_IN[kind](Path("exports", export_name(kind, selection=True)))
    assert set(found) == {"0001.jpg", "0002.jpg"}
    assert contents("exports").items() >= full.items()


def test_the_query_goes_by_the_tags_that_are_exported(command):
    assert "of 240 selected photos" in command("export", "--where", "kite", *ALL)
    with pytest.raises(SystemExit, match="No photo matches `kite`"):
        command("export", "--where", "kite", "--out", "none.csv", *NONE)
    assert not Path("none.csv").exists()


def test_a_selection_hides_no_change_from_the_next_export_of_the_changes(command):
    command("export", *NONE)
    command("export", *TWO, *ALL)
    assert "of 240 changed photos" in command("export", "--changed", *ALL)
    assert "of 2 changed photos" in command("export", "--changed", *TWO, *NONE)
    assert "of 238 changed photos" in command("export", "--changed", *NONE)


@pytest.mark.parametrize("place", [("--merge",), ("--format", "xmp", "--out", "sidecars")])
def test_the_sidecars_of_other_photos_stay_and_the_changes_put_all_right(command, place):
    folder = Path("photos" if "--merge" in place else "sidecars")

    def kites():
        return sum("kite" in keywords_in(path) for path in folder.glob("*.xmp"))

    command("export", *place, *ALL)
    command("export", *place, *TWO, *NONE)
    assert kites() == 238
    assert "of 2 changed photos" in command("export", *place, "--changed", *ALL)
    assert kites() == 240


def test_only_an_export_that_leaves_no_new_photo_out_by_chance_is_the_last(command):
    command("export", "--merge", *TWO)
    assert last_export_time(Layout()) is None
    command("export")
    whole = last_export_time(Layout())
    command("export", *TWO)
    assert last_export_time(Layout()) == whole
    command("export", "--where", "not added:last-export")
    assert last_export_time(Layout()) == whole
    command("export", "--where", "added:last-export or name:*")
    assert last_export_time(Layout()) > whole


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--format model", "cannot be limited"),
        ("--precision 0.9 --confidence 0.9", "does not hold for a selection"),
        ("--unmerge", "cannot go with --where"),
    ],
)
def test_what_is_about_all_photos_takes_no_selection(command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command("export", *TWO, *words.split())


def test_a_table_has_no_paths_unless_a_concept_has_one(command):
    command("export", *TWO, *ALL)
    assert list(read_csv(Path("exports/tags.selection.csv"))) == [
        "image",
        "concept",
        "score",
        "source",
    ]
