import json
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from PIL import Image

from search_or_label.labels.store import LabelStore


@pytest.fixture(autouse=True)
def study(add_photos):
    add_photos("trip/my pier.jpg", "000012.jpg", "000013.jpg", "000014.jpg")
    Path("study.yaml").write_text("photos: photos\nconcepts: [boat, open water]")


@pytest.fixture
def imported(command):
    """Imports files, and returns the study's labels as {(photo's stem, concept): 1 or 0}."""

    def run(files, *options, source=None):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
        run.said = command("import", source or next(iter(files)), *options)
        command("export", "--format", "labels", "--out", "labels-out.csv")
        rows = pd.read_csv("labels-out.csv").itertuples(index=False)
        return {(Path(image).stem, concept): present for image, concept, present in rows}

    return run


BOAT, WATER = "boat", "open water"
PIER_HAS_BOTH = {("my pier", BOAT): 1, ("my pier", WATER): 1}
TWELVE_HAS_A_BOAT = {("000012", BOAT): 1, ("000012", WATER): 0}
THIRTEEN_HAS_NONE = {("000013", BOAT): 0, ("000013", WATER): 0}
ALL_THREE = PIER_HAS_BOTH | TWELVE_HAS_A_BOAT | THIRTEEN_HAS_NONE
UPLOADED = "/data/upload/3/1a2b3c4d-my_pier.jpg"


def chose(*names, control="scene", kind="choices", **more):
    return {"result": [{"from_name": control, "value": {kind: list(names)}}], **more}


def task(image, *annotations, **more):
    return {"id": 1, "data": {"img": image}, "annotations": list(annotations), **more}


def test_label_studio_json(imported):
    tasks = [
        task(UPLOADED, chose("Boat", "Open-Water")),
        task("/data/local-files/?d=pictures%2F000012.jpg", chose("boat", kind="rectanglelabels")),
        task("https://example.org/x/000013.jpg?signed=1", {"result": None}),
        task("s3://b/000014.jpg", chose("boat", was_cancelled=True), predictions=[chose("boat")]),
    ]
    assert imported({"export.json": tasks}) == ALL_THREE


def test_labels_follow_a_photo_that_moves_before_any_run(imported, command):
    Image.new("RGB", (64, 48), "red").save("photos/000012.jpg")
    imported({"export.json": [task("000012.jpg", chose("boat"))]})
    Path("photos/000012.jpg").rename("photos/trip/moved.jpg")
    command("export", "--format", "labels")
    assert Path("exports/labels.csv").read_text().splitlines()[1:] == ["trip/moved.jpg,boat,1"]


def test_label_studio_questions_and_disagreement(imported):
    yes, no = chose("Yes", control="boat"), chose("No", control="boat")
    tasks = [
        task(UPLOADED, yes, yes, no),
        task("000012.jpg", yes, no),
        {"data": {"image": "000013.jpg"}, "completions": [no, yes | {"skipped": True}]},
        task("000014.jpg", {"result": []}),
    ]
    assert imported({"export.json": tasks}) == {("my pier", BOAT): 1, ("000013", BOAT): 0}


@pytest.mark.parametrize("name", ["min.json", "export.csv", "export.tsv"])
def test_label_studio_flat_forms(imported, name):
    records = [
        {"id": 1, "annotation_id": 1, "image": UPLOADED, "scene": {"choices": [BOAT, WATER]}},
        {"id": 2, "annotation_id": 2, "image": "000012.jpg", "scene": BOAT},
        {"id": 3, "annotation_id": 3, "image": "000013.jpg"},
        {"id": 4, "image": "000014.jpg"},
    ]
    table = pd.DataFrame(records).map(lambda c: json.dumps(c) if isinstance(c, dict) else c)
    text = table.to_csv(index=False, sep="\t" if name.endswith("tsv") else ",")
    assert imported({name: records if name.endswith("json") else text}) == ALL_THREE


def flat_export(name, *records):
    """With its columns sorted, as Label Studio writes a table."""
    rows = [{"id": n, "annotation_id": n, **record} for n, record in enumerate(records, 1)]
    table = pd.DataFrame(rows).map(lambda c: json.dumps(c) if isinstance(c, dict) else c)
    return {name: rows if name.endswith("json") else table.sort_index(axis=1).to_csv(index=False)}


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
@pytest.mark.parametrize("chosen", [BOAT, {"choices": [BOAT, "gull"]}])
def test_task_data_that_cannot_be_told_from_a_control_is_asked_about(imported, name, chosen):
    files = flat_export(name, {"image": "000012.jpg", "album": WATER, "scene": chosen})
    with pytest.raises(SystemExit, match=r"'album' \(open water\).*--controls"):
        imported(files)
    with pytest.raises(SystemExit, match="no control 'secne', but: album, scene"):
        imported(files, "--controls", "secne")
    assert not Path("labels.sqlite").exists()
    assert imported(files, "--controls", "scene") == {("000012", BOAT): 1}


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.json": [
                {"image": "000012.jpg", "album": WATER, "id": 1, "scene": BOAT, "annotation_id": 1}
            ]
        },
        flat_export(
            "a.csv",
            {"image": "000012.jpg", "album": WATER, "scene": BOAT},
            {"image": "000013.jpg", "album": WATER, "annotation_id": None},
        ),
        flat_export("a.csv", {"image": "000012.jpg", "album": "May", "scene": {"choices": [BOAT]}}),
    ],
    ids=["by its place", "in a task that nobody answered", "of no consequence"],
)
def test_evident_task_data_needs_no_option(imported, files):
    assert imported(files) == {("000012", BOAT): 1}


CVAT = """<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
<meta><job><labels><label><name>boat</name></label><label><name>open water</name></label></labels>
</job></meta>
<image id="0" name="trip/my pier.jpg">
<tag label="open water" source="manual"/><box label="boat"/></image>
<image id="1" name="000012.jpg"><polygon label="boat" source="manual"/></image>
<image id="2" name="000013.jpg"/></annotations>"""


def test_cvat_leaves_a_bare_frame_unjudged_unless_told(imported):
    with ZipFile("task.zip", "w") as archive:
        archive.writestr("annotations.xml", CVAT)
        archive.writestr("__MACOSX/._annotations.xml", "clutter")
    assert imported({}, source="task.zip") == PIER_HAS_BOTH | TWELVE_HAS_A_BOAT
    assert "--unmarked absent" in imported.said
    assert imported({"annotations.xml": CVAT}, "--unmarked", "absent") == ALL_THREE


def test_cvat_does_not_take_a_detector_for_a_person(imported):
    labels = imported({"a.xml": CVAT.replace('water" source="manual"', 'water" source="auto"')})
    assert labels == {("my pier", BOAT): 1} | TWELVE_HAS_A_BOAT


COCO = {
    "images": [
        {"id": 0, "file_name": "images/trip/my pier.jpg"},
        {"id": "7", "file_name": "000012.jpg"},
        {"id": 9, "file_name": "000013.jpg"},
        {"id": 10, "file_name": "gone.jpg"},
    ],
    "categories": [{"id": 0, "name": BOAT}, {"id": 5, "name": WATER}, {"id": 6, "name": "gull"}],
    "annotations": [
        {"image_id": 0, "segments_info": [{"category_id": 0}, {"category_id": 5}]},
        {"image_id": 7, "category_id": 0, "iscrowd": 1},
        {"image_id": 7, "category_id": 6},
    ],
}


def test_coco(imported):
    assert imported({"instances.json": COCO}) == ALL_THREE
    assert all(name in imported.said for name in ("'gone.jpg'", "'gull'"))


def test_coco_that_is_not_exhaustive(imported):
    positives = PIER_HAS_BOTH | {("000012", BOAT): 1}
    assert imported({"instances.json": COCO}, "--unmarked", "not-judged") == positives
    lvis = COCO | {"images": [image | {"neg_category_ids": [0]} for image in COCO["images"]]}
    assert imported({"lvis.json": lvis}) == positives | {("000013", BOAT): 0}


def test_coco_does_not_judge_a_category_that_it_never_uses(imported):
    boats = COCO | {"annotations": [{"image_id": 7, "category_id": 0}]}
    assert {concept for _, concept in imported({"a.json": boats})} == {BOAT}
    assert "'open water', so those stay not judged" in imported.said
    assert "2 photos have no mark, and count as showing nothing" in imported.said


def test_coco_from_cvat_does_not_judge_a_frame_without_a_mark(imported):
    marks = [mark | {"attributes": {"occluded": False}} for mark in COCO["annotations"]]
    labels = imported({"a.json": COCO | {"annotations": marks}})
    assert labels == PIER_HAS_BOTH | TWELVE_HAS_A_BOAT
    assert "1 photos have no mark, and stay not judged" in imported.said


def test_names_that_roboflow_and_label_studio_have_rewritten(imported, command):
    images = [
        {"id": 0, "file_name": f"my-pier_jpg.rf.{'0a' * 16}.jpg"},
        {"id": 1, "file_name": "images/0a1b2c3d__000012.jpg"},
        {"id": 2, "file_name": "frame_7.jpg", "extra": {"name": "000013.jpg"}},
    ]
    marks = [{"image_id": number, "category_id": 0} for number in range(3)]
    labels = imported({"a.json": COCO | {"images": images, "annotations": marks}})
    assert labels == {(photo, BOAT): 1 for photo in ("my pier", "000012", "000013")}
    command("import", "a.json", "--out", "table.csv")
    assert set(pd.read_csv("table.csv")["image"]) == {"my-pier.jpg", "000012.jpg", "000013.jpg"}


def voc_xml(name, concept):
    thing = f"<object><name>{concept}</name></object>"
    return f"<annotation><filename>{name}</filename>{thing}</annotation>"


CVAT_PROJECT = """<annotations>
<image name="1.jpg" subset="day" task_id="1"><tag label="boat"/></image>
<image name="1.jpg" subset="night" task_id="2"><tag label="open water"/></image></annotations>"""
VOC_FOLDERS = {
    "x/day/Annotations/1.xml": voc_xml("1.jpg", BOAT),
    "x/night/Annotations/1.xml": voc_xml("1.jpg", WATER),
}


@pytest.mark.parametrize("files", [{"x/a.xml": CVAT_PROJECT}, VOC_FOLDERS], ids=["CVAT", "VOC"])
def test_namesakes_are_kept_apart_or_left_out(imported, add_photos, files):
    add_photos("1.jpg")
    with pytest.raises(SystemExit, match="none of its photos"):
        imported(files, source="x")
    add_photos("day/1.jpg", "night/1.jpg")
    imported(files, source="x")
    present = pd.read_csv("labels-out.csv").query("present == 1")
    assert present[["image", "concept"]].to_numpy().tolist() == [
        ["day/1.jpg", BOAT],
        ["night/1.jpg", WATER],
    ]


def test_voc_with_both_tag_lists_and_boxes(imported):
    files = {
        "x/ImageSets/Main/open_water_train.txt": "my pier  1\n",
        "x/ImageSets/Main/boat_train.txt": "my pier -1\n",
        "x/Annotations/my pier.xml": voc_xml("my pier.jpg", BOAT),
        "x/Annotations/000012.xml": voc_xml("000012.jpg", BOAT),
    }
    assert imported(files, source="x") == PIER_HAS_BOTH | {("000012", BOAT): 1}


def test_voc_lists(imported):
    files = {
        "VOC/ImageSets/Main/boat_train.txt": "000012  1\r\n000013 -1\r\n000014  0\r\n\r\n",
        "VOC/ImageSets/Main/boat_trainval.txt": "000012  1\nmy pier 1\n",
        "VOC/ImageSets/Main/open_water_val.txt": "000012 -1\n000013 -1\nmy pier  1\n",
        "VOC/ImageSets/Main/train.txt": "000014\n",
        "VOC/ImageSets/Action/boat_val.txt": "000014  1  1\n",
    }
    assert imported(files, source="VOC") == ALL_THREE


def test_voc_objects(imported):
    def xml(*things):
        objects = (
            f"<object><name>{n}</name><difficult>{d}</difficult></object>" for n, d in things
        )
        return f"<annotation>{''.join(objects)}</annotation>"

    files = {
        "Annotations/my pier.xml": xml((BOAT, 0), (BOAT, 1), (WATER, 0)),
        "Annotations/000012.xml": xml((BOAT, 0)),
        "Annotations/000013.xml": xml(),
        "Annotations/000014.xml": xml((BOAT, 1)),
    }
    assert imported(files, source="Annotations") == ALL_THREE | {("000014", WATER): 0}


OPEN_IMAGES = """ImageID,Source,LabelName,Confidence
000012,verification,/m/01,1
000012,crowdsource-verification,/m/02,0.0
000013,verification,/m/01,0
000014,machine,/m/01,0.9
"""


@pytest.mark.parametrize("header", ["", "LabelName,DisplayName\n"])
def test_open_images(imported, header):
    files = {"human.csv": OPEN_IMAGES, "names.csv": f"{header}/m/01,Boat\n/m/02,Open water\n"}
    assert imported(files, "--classes", "names.csv") == TWELVE_HAS_A_BOAT | {("000013", BOAT): 0}


def test_a_later_import_replaces_an_earlier_one_but_not_another_persons(imported):
    imported({"a/boat_val.txt": "000012 1"})
    assert imported({"b/boat_val.txt": "000012 -1"}) == {("000012", BOAT): 0}
    assert imported({"c/boat_val.txt": "000012 1"}, "--annotator", "second") == {}


def test_two_folders_with_one_file_name_match_nothing(imported):
    tasks = [task(f"{year}/000012.jpg", chose(BOAT)) for year in (2023, 2024)]
    assert imported({"e.json": [*tasks, task(UPLOADED, chose(BOAT))]}) == {("my pier", BOAT): 1}


def test_a_table_needs_no_study_and_overwrites_nothing(command):
    Path("study.yaml").unlink()
    Path("boat_val.txt").write_text("000012 1\n000013 -1")
    command("import", "boat_val.txt", "--out", "l.csv")
    assert Path("l.csv").read_text() == "image,concept,present\n000012,boat,1\n000013,boat,0\n"
    with pytest.raises(SystemExit, match="is there already"):
        command("import", "boat_val.txt", "--out", "l.csv")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"images": [', "damaged or cut short"),
        ("a.json", [{"image_id": 1, "score": 0.5}], "is no export of"),
        ("a.json", COCO | {"categories": []}, "Captions are tags"),
        ("a.json", COCO | {"annotations": [{"image_id": 0}]}, "category_id"),
        ("a.json", [task("other.jpg", chose(BOAT))], "none of its photos is in the study"),
        ("a.json", [task(UPLOADED, chose("gull"))], "but for 'gull'"),
        ("a.json", [task(UPLOADED)], "no label that a person gave"),
        ("a.xml", "<annotations><track/></annotations>", "video format"),
        ("a.zip", "text", "damaged or cut short"),
        ("boat_val.txt", "000012 yes", "line 1"),
        ("a.csv", OPEN_IMAGES, "--classes"),
        ("a.csv", "image,concept\n", "has no labels"),
    ],
)
def test_a_bad_export_is_explained_and_stores_nothing(imported, name, content, cause):
    with pytest.raises(SystemExit, match=f"{name}.*{cause}"):
        imported({name: content})
    assert not Path("labels.sqlite").exists()


@pytest.mark.parametrize(
    "table",
    [
        "image,concept,present\n000012.jpg,boat,1\n000012.jpg,open water,0",
        "My labels\n\nImage;Boat;Open water\n000012;yes;no\n",
        "image\tconcept\tprobability\n000012.jpg\tboat\t90%\n000012.jpg\topen water\t0,2",
    ],
)
def test_a_plain_table_in_any_form(imported, table):
    assert imported({"mine.csv": table}) == TWELVE_HAS_A_BOAT


def test_the_majority_of_a_tables_annotators_settles_a_label(imported):
    rows = ["12,boat,1,ann", "12,boat,0,bob", "12,boat,1,cy", "13,boat,1,ann", "13,boat,0,bob"]
    table = "\n0000".join(["image,concept,present,annotator", *rows])
    assert imported({"crowd.csv": table}) == {("000012", BOAT): 1}
    assert "'ann', 'bob', 'cy'" in imported.said


def test_a_table_of_positives_denies_nothing_unless_told_to(imported):
    files = {"mine.csv": "image,concept\n000012.jpg,boat\nmy pier.jpg,boat; open water"}
    assert imported(files) == PIER_HAS_BOTH | {("000012", BOAT): 1}
    assert "--unmarked absent" in imported.said
    assert imported(files, "--unmarked", "absent") == PIER_HAS_BOTH | TWELVE_HAS_A_BOAT


def test_positives_are_enough_for_a_one_of_set_and_must_not_contradict_it(imported):
    Path("study.yaml").write_text(
        "photos: photos\nconcepts: [boat, open water]\none_of: [[boat, open water]]"
    )
    assert imported({"mine.csv": "image,concept\n000012.jpg,boat"}) == TWELVE_HAS_A_BOAT
    assert "--unmarked" not in imported.said
    with pytest.raises(
        SystemExit, match=r"'000013\.jpg' has 'boat' present .* 'open water' present"
    ):
        imported({"mine.csv": "image,concept\n000013.jpg,boat\n000013.jpg,open water"})


def test_a_machines_answers_are_no_labels(imported):
    boxes = "image,concept,probability\n000012.jpg,boat,0.9\n000012.jpg,boat,0.3"
    assert imported({"detector.csv": boxes}, "--machine") == {}
    with LabelStore(Path("labels.sqlite")) as store:
        stored = store.read().answers[["purpose", "name", "probability"]]
    assert stored.to_numpy().tolist() == [["machine", BOAT, 0.9]]
    with pytest.raises(SystemExit, match="row 2: 'probability' is '90'"):
        imported({"detector.csv": boxes.replace("0.9", "90")}, "--machine")


def test_importing_again_as_a_machine_takes_the_labels_back(imported):
    files = {"detector.csv": "image,concept,probability\n000012.jpg,boat,0.9"}
    assert imported(files) == {("000012", BOAT): 1}
    assert imported(files, "--machine") == {}


def test_a_column_of_scores_is_not_ignored(imported):
    with pytest.raises(SystemExit, match=r"'Score' looks like answers.*'probability'"):
        imported({"detector.csv": "image,concept,Score\n000012.jpg,boat,0.01"})
    with pytest.raises(SystemExit, match="'verdict' looks like answers"):
        imported({"checked.csv": "image,concept,probability,verdict\n000012.jpg,boat,0.9,wrong"})


def test_silence_does_not_deny_a_whole_one_of_set(imported):
    Path("study.yaml").write_text(
        "photos: photos\nconcepts: [boat, day, night]\none_of: [day, night]"
    )
    table = "image,concept\n000012.jpg,boat\n000013.jpg,day\n000014.jpg,night"
    labels = imported({"mine.csv": table}, "--unmarked", "absent")
    assert (("000012", "day") in labels, labels["000013", "night"], labels["000013", BOAT]) == (
        False,
        0,
        0,
    )
    with LabelStore(Path("labels.sqlite")) as store:
        assert list(store.read().answers.query("image == '000012.jpg'")["name"]) == [BOAT]
