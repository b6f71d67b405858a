import re
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.study.inputs import Inputs

layout = Layout()

CLEAN = """image,concept,present
000123.jpg,dog,1
a.jpg,dog,0
trip/b.JPG,stop sign,1
trip/same.jpg,stop sign,0
café 犬.png,dog,1
"""
WIDE = """File name,Dog,Notes,stop_sign
000123.jpg,yes,blurred,
a.jpg,no,,
trip/b.JPG,,,yes
trip/same.jpg,,1,no
café 犬.png,yes,by the door,
"""
FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", " , "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "a title": "Labels, spring 2024\n\n" + CLEAN,
    "upper case": CLEAN.upper(),
    "yes and no": CLEAN.replace(",1", ",Yes").replace(",0", ",no"),
    "true and false": CLEAN.replace(",1", ",TRUE").replace(",0", ",False"),
    "backslashes": CLEAN.replace("/", "\\"),
    "file names": CLEAN.replace("trip/b", "b"),
    "stems": re.sub(r"\.(jpg|JPG|png)", "", CLEAN),
    "paths from the study": re.sub(r"\n(?=.)", "\n./photos/", CLEAN),
    "paths from another machine": re.sub(r"\n(?=.)", r"\nD:\\Pictures\\", CLEAN),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "other headings": CLEAN.replace("image,concept", "file_name,Label"),
    "decimal commas": CLEAN.replace(",", ";").replace(";1", ";1,00").replace(";0", ";0,00"),
    "NA for a gap": WIDE.replace(",\n", ",NA\n"),
    "joined twice": CLEAN + CLEAN,
    "one column a concept": WIDE,
}


def labels_of(outline):
    """The planned labels of each concept by its name: the photos in each of the three states."""
    table = Inputs.planned(layout).listed.table
    states = {"present": PRESENT, "absent": ABSENT, "unsure": NOT_JUDGED}
    return {
        concept.name: {
            name: list(
                table["image"][(table["concept"] == concept.key) & (table["state"] == state)]
            )
            for name, state in states.items()
        }
        for concept in outline.concepts
    }


@pytest.fixture
def plan_labels(plan):
    def run(text, **settings):
        Path("labels.csv").write_bytes(text.encode())
        return plan(labels="labels.csv", **settings)

    return run


def test_the_three_states_are_kept_apart(plan_labels):
    dog = labels_of(plan_labels(CLEAN + "trip/b.JPG,dog,unsure\n"))["dog"]
    assert dog["present"] == ["000123.jpg", "café 犬.png"]
    assert (dog["absent"], dog["unsure"]) == (["a.jpg"], ["trip/b.JPG"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_labels_of_the_clean_one(plan_labels, form):
    clean = labels_of(plan_labels(CLEAN))
    summary = plan_labels(FORMS[form])
    assert labels_of(summary) == clean
    assert summary.notices == []


@pytest.mark.parametrize("kind", [bool, int, float])
def test_parquet_and_xlsx_give_the_labels_of_the_clean_one(plan, plan_labels, kind):
    clean = labels_of(plan_labels(CLEAN))
    table = pd.read_csv("labels.csv").astype({"present": kind})
    table.to_parquet("long.parquet")
    wide = table.pivot(index="image", columns="concept", values="present")
    wide.to_parquet("wide.parquet")
    wide.to_excel("wide.xlsx")
    book = Workbook()
    for row in [["My labels"], [], [None, *table.columns], *([None, *r] for r in table.values)]:
        book.active.append(row)
    book.save("long.xlsx")
    for name in ("long.parquet", "wide.parquet", "long.xlsx", "wide.xlsx"):
        assert labels_of(plan(labels=name)) == clean


def test_a_cell_can_list_concepts_unless_it_is_a_name(plan_labels):
    text = 'image,labels\na.jpg,"dog; stop sign"\nb,"salt, coarse"\n'
    labels = labels_of(
        plan_labels(text, concepts=["dog", "stop sign", "salt, coarse"], labels_complete=True)
    )
    assert labels["dog"]["present"] == labels["stop sign"]["present"] == ["a.jpg"]
    assert labels["salt, coarse"]["present"] == ["trip/b.JPG"]


def test_concepts_default_to_those_of_the_table(plan_labels):
    assert [c.name for c in plan_labels(WIDE, concepts=[]).concepts] == ["Dog", "stop_sign"]


def test_a_renamed_concept_keeps_its_labels(plan_labels):
    summary = plan_labels(CLEAN, concepts=[{"name": "hound", "former_names": "dog"}])
    assert labels_of(summary)["hound"]["absent"] == ["a.jpg"]


def test_other_concepts_are_ignored_but_a_near_miss_is_named(plan_labels):
    (notice,) = plan_labels(CLEAN + "b,dogs,1\nb,fog,1\n").notices
    assert "'dogs' are ignored. If it means 'dog'" in notice


def test_rows_that_match_no_photo_are_counted_and_shown(plan_labels):
    (notice,) = plan_labels(CLEAN + "2023/a.jpg,dog,1\n123,dog,1\nx.jpg,cat,1\n").notices
    assert "2 of 7 rows match no photo: '2023/a.jpg', '123'" in notice


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "A,Dog,yes\n", "rows 3 and 7: 'dog' is both present and absent in 'a.jpg'"),
        (CLEAN + "same.jpg,dog,1\n", "'same.jpg' could mean 'home/same.jpg' or 'trip/same.jpg'"),
        (CLEAN + "b,dog,maybe\n", "row 7: 'present' is 'maybe'"),
        (WIDE + "home/same.jpg,2,,\n", "row 7: 'Dog' is '2'"),
        ("image,dog\na.jpg,often\n", "row 2: 'dog' is 'often'"),
        (CLEAN + ",dog,1\n", "row 7: 'image' is empty"),
        (CLEAN.replace("present", "value"), "the column 'value' looks like answers"),
        (CLEAN.replace("present", "answer") + "b,dog,maybe\n", "'answer' looks like answers"),
        (
            "image,label,jest\na,dog,tak\na,cat,nie\nb,dog,nie\nb,cat,nie\n",
            "the column 'jest' looks like answers",
        ),
        ("image,label,Label 2\na.jpg,dog,cat\n", "'Label 2' would be ignored"),
        ("image,concept\na.jpg,dog\n", "lists only positives"),
        ("image,dog\na.jpg,x\nb,\n", "lists only positives"),
    ],
)
def test_what_is_ambiguous_is_named(plan_labels, text, cause):
    with pytest.raises(StudyError, match=f"^labels.csv.*{cause}"):
        plan_labels(text)


def with_columns(heading, cells):
    photos = ["000123.jpg", "a.jpg", "trip/b.JPG", "trip/same.jpg"]
    rows = (f"{photo};dog;{cell}" for photo, cell in zip(photos, cells.split("|"), strict=True))
    return "\n".join([f"image;concept;{heading}", *rows])


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("verdict", "correct|wrong|correct|correct"),
        ("ok", "T|F|T|T"),
        ("y", "1|-1|1|1"),
        ("seen", "✓|✗|✓|✓"),
        ("x", "x||x|x"),
        ("p", "0,93|0,02|0,5|0,7"),
        ("q", "93%|2%|50%|70%"),
        ("logit", "3.1|-4|0.2|1"),
        ("code", "1|2|2|1"),
        ("right", "1|0|1|1"),
        ("résultat", "bon|mauvais|bon|pas sûr"),
        ("user verdict", "wrong|wrong|wrong|wrong"),
        ("notes", "yes|no|yes|no"),
        ("rejected", "x|x|x|x"),
        ("check", "Yes, it is there|No, that is a fox|it is there, I think|not a dog at all"),
        ("in_frame", "1|0|1|1"),
        ("rater", "1|0|1|1"),
        ("reviewer", "correct|wrong|correct|wrong"),
        ("model", "0.9|0.1|0.4|0.7"),
        ("w", "0.9|0.1|0.4|0.7"),
        ("count", "0|2|0|150"),
        ("score", "980|3|870|12"),
        ("said", "it is in the photo|it is not in the photo|it is in the photo|it is in the photo"),
        ("", "对|错|对|对"),
        ("x;y;w;h;p", "0.1;0.2;0.3;0.4;0.9|" * 3 + "0.5;0.5;0.1;0.1;0.01"),
    ],
)
def test_a_column_that_could_be_the_answer_is_named(plan_labels, heading, cells):
    name = heading.rpartition(";")[2] or "with no heading, number 3"
    with pytest.raises(StudyError, match=f"the column '{name}' looks like answers.*'present'"):
        plan_labels(with_columns(heading, cells), labels_complete=False)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Datum", "2024-06-01|01.06.2024|1 June 2024|2024-06-01T10:00:00Z"),
        ("x;y;w;h", "0.1;0.2;0.3;0.4|0;0;1;1|0;0;1;1|0.5;0.5;0.1;0.1"),
        ("xmin;YMin;x_max;ymax", "0;0;10;20|1;1;90;99|0;0;5;5|3;3;8;8"),
        ("left;top;right;bottom", "0;0;10;20|1;1;90;99|0;0;5;5|3;3;8;8"),
        ("Notes", "blurred||by the door|"),
        ("Bemerkung", "half hidden by the door||asleep on the old sofa|"),
        ("labelledBy", "ann|bob|ann|bob"),
        ("#", "1|2|3|4"),
        ("Größe", "4032|3024|640|800"),
        ("checked", "yes|Yes|1|x"),
        ("", "|||"),
    ],
)
def test_a_column_that_plainly_is_no_answer_is_ignored(plan_labels, heading, cells):
    labels = labels_of(plan_labels(with_columns(heading, cells), labels_complete=False))
    assert len(labels["dog"]["present"]) == 4


@pytest.mark.parametrize("claim", ["trip", "photos/trip/", ["b", "trip/same.jpg"], "seen.txt"])
def test_completeness_can_be_limited(plan_labels, claim):
    Path("seen.txt").write_text("trip\\b.JPG\n\ntrip/same.jpg\n")
    assert plan_labels(CLEAN, labels_complete=claim).notices == []
    assert Inputs.planned(layout).listed.covered == ["trip/b.JPG", "trip/same.jpg"]


def test_a_folder_or_batch_with_no_label_is_doubted(plan_labels, add_photo):
    (notice,) = plan_labels(CLEAN, labels_complete=True).notices
    assert "in the folder 'home'" in notice
    add_photo("trip/new.jpg")
    assert (
        "added together with 'trip/new.jpg'" in plan_labels(CLEAN, labels_complete=True).notices[1]
    )
