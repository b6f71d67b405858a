import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from defusedxml import ElementTree

from search_or_label import Study, StudyError
from search_or_label.arrays import PRESENT
from search_or_label.features.spaces import classic_space
from search_or_label.formats import EXPORT_NAMES
from search_or_label.formats.tables import read_csv
from search_or_label.labels.records import Judgement
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.library.library import Photo
from search_or_label.settings.loading import read_config
from search_or_label.workflow.plan import make_plan
from tests.media import keywords_in

layout = Layout()

pytestmark = [
    pytest.mark.usefixtures("finished"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

EVERY_KITE = ("--threshold", "Kite=-99")
ON_DISK = "cafe\u0301 #1.jpg"


def pairs(table):
    return set(zip(table["image"], table["concept"], strict=True))


@pytest.fixture
def exported(command):
    def export(*options):
        command("export", *options)
        return read_csv(
            Path("exports", "tags.changed.csv" if "--changed" in options else "tags.csv")
        )

    return export


def test_people_overrule_the_model_and_the_model_tags_above_its_threshold(exported):
    tags = exported()
    labels = pd.read_csv("labels.csv").melt("image", var_name="concept")
    labels = labels[labels["image"] != "0000.jpg"]
    assert pairs(tags[tags["source"] == "person"]) == pairs(labels[labels["value"] == 1])
    thresholds = read_csv(Path("exports/tags.thresholds.csv")).set_index("concept")["threshold"]
    scores = Study().scores()
    passing = (scores >= thresholds[scores.columns] - 1e-9).stack()
    assert pairs(tags[tags["source"] == "model"]) == set(passing.index[passing]) - pairs(labels)
    assert "\"'=hot" in Path("exports/tags.csv").read_text()


def test_estimates_are_called_guesses_until_labels_calibrate_them(command, finished):
    said = command("export")
    table = read_csv(Path("exports/tags.thresholds.csv")).set_index("concept")
    assert table.loc[finished, ["precision", "recall"]].stack().between(0, 1).all()
    assert table["basis"][[*finished, "kite"]].tolist() == ["labels", "labels", "guess"]
    assert pd.isna(table.loc["unicorn", "precision"])
    warnings = {line.split(": ")[-1]: line for line in said.splitlines() if "Warning" in line}
    assert "Not checked yet" in warnings["kite."]
    assert "no model" in warnings["unicorn."]


def test_a_threshold_can_be_set_in_the_config_and_overruled_by_a_flag(exported):
    with Path("study.yaml").open("a") as config:
        config.write("export: {thresholds: {kite: 99}}")
    assert (exported()["concept"] == "kite").sum() == 0
    assert (exported(*EVERY_KITE)["concept"] == "kite").sum() == 240


def test_a_higher_precision_tags_fewer_photos(exported):
    assert pairs(exported("--precision", "0.95")) < pairs(exported("--precision", "0.2"))


def test_labels_since_the_run_count_at_once(command):
    with LabelStore(layout.label_store) as store:
        store.add({"someone": [Judgement(Photo("0001.jpg", ""), "kite", PRESENT)]})
    assert "search-or-label run" not in command("export")
    tags = read_csv(Path("exports/tags.csv")).set_index(["image", "concept"])
    assert tags.loc[("0001.jpg", "kite"), "source"] == "person"


def test_every_format_holds_the_same_tags(command, exported):
    expected = pairs(exported(*EVERY_KITE).replace("café #1.jpg", ON_DISK))
    command("export", "--out", "t.parquet", *EVERY_KITE)
    assert pairs(pd.read_parquet("t.parquet").replace("café #1.jpg", ON_DISK)) == expected

    command("export", "--format", "imagefolder", "--out", "photos", *EVERY_KITE)
    rows = pd.read_json("photos/metadata.jsonl", lines=True)
    assert {(r.file_name, name) for r in rows.itertuples() for name in r.labels} == expected

    command("export", "--format", "xmp", *EVERY_KITE)
    files = Path("exports/xmp").iterdir()
    assert {(f.stem, name) for f in files for name in keywords_in(f)} == expected


def test_label_studio_tasks_come_back_as_the_same_labels_once_accepted(command, exported):
    expected = pairs(exported(*EVERY_KITE))
    command("export", "--format", "label-studio", *EVERY_KITE)
    choices = ElementTree.parse("exports/tasks.interface.xml").iterfind(".//Choice")
    assert {choice.get("value") for choice in choices} >= {concept for _, concept in expected}
    tasks = json.loads(Path("exports/tasks.json").read_text())
    Path("done.json").write_text(json.dumps([t | {"annotations": t["predictions"]} for t in tasks]))
    command("import", "done.json")
    command("export", "--format", "labels")
    assert pairs(read_csv(Path("exports/labels.csv")).query("present == 1")) == expected


def test_label_studios_sdk_accepts_the_interface_and_the_tasks(command):
    from label_studio_sdk.label_interface import LabelInterface

    said = command("export", "--format", "label-studio", *EVERY_KITE)
    assert "LOCAL_FILES_SERVING_ENABLED=true" in said
    assert "Local files" in said
    interface = LabelInterface(Path("exports/tasks.interface.xml").read_text())
    interface.validate()
    for task in json.loads(Path("exports/tasks.json").read_text()):
        assert interface.validate_task({"data": task["data"]})
        (prediction,) = task["predictions"]
        assert interface.validate_prediction(prediction)
    prediction["result"][0]["value"]["choices"] = ["no such concept"]
    assert not interface.validate_prediction(prediction)


def test_datasets_loads_the_imagefolder_whole_whatever_the_names(command, folder):
    Path("photos/0001.jpg").rename("photos/steam train.jpg")
    Path("photos/test").mkdir()
    Path("photos/0002.jpg").rename("photos/test/0002.jpg")
    said = command("export", "--format", "imagefolder", "--out", "photos", *EVERY_KITE)
    printed = next(line.strip() for line in said.splitlines() if "load_dataset" in line)
    script = f"""import datasets
for loaded in ({printed}, datasets.load_dataset("photos")):
    print(list(loaded), sum("kite" in labels for labels in loaded["train"]["labels"]))"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache")}
    ended = subprocess.run([sys.executable, "-c", script], env=offline, capture_output=True)
    assert ended.stdout.decode().splitlines() == ["['train'] 240"] * 2, ended.stderr


def test_changed_is_against_the_last_export_in_that_format(command, exported):
    everything = exported(*EVERY_KITE)
    assert exported("--changed", *EVERY_KITE).empty
    Path("fix.csv").write_text("image,concept,present\n0003.jpg,kite,0\n0005.jpg,unicorn,1\n")
    command("import", "fix.csv")
    # The one unicorn gives that concept a model at once, which would tag further photos.
    fixed = (*EVERY_KITE, "--threshold", "unicorn=99")
    changed = exported("--changed", *fixed)
    assert set(changed["image"]) == {"0003.jpg", "0005.jpg"}
    assert pairs(changed.dropna(subset="concept")) == {
        pair for pair in pairs(everything) if pair[0] in {"0003.jpg", "0005.jpg"}
    } - {("0003.jpg", "kite")} | {("0005.jpg", "unicorn")}
    assert "of 0 changed photos" in command("export", "--changed", *fixed)
    assert "of 0 changed" not in command("export", "--changed", "--format", "xmp", *EVERY_KITE)


@pytest.mark.parametrize("kind", ["csv", "parquet", "imagefolder", "label-studio"])
def test_an_export_of_the_changes_leaves_the_full_one_alone(command, kind):
    command("export", "--format", kind, *EVERY_KITE)
    full = Path("exports", EXPORT_NAMES[kind])
    before = full.read_bytes()
    Path("fix.csv").write_text("image,concept,present\n0003.jpg,kite,0\n")
    command("import", "fix.csv")
    assert "of 1 changed photos" in command("export", "--format", kind, "--changed", *EVERY_KITE)
    assert full.read_bytes() == before
    assert list(Path("exports").glob("*.changed.*"))


def test_sidecars_replace_ours_and_never_the_users(command):
    def export(threshold):
        options = ("--format", "xmp-lightroom", "--out", "photos")
        return command("export", *options, "--threshold", f"kite={threshold}")

    photos = {path: path.read_bytes() for path in Path("photos").iterdir()}
    theirs, edited = Path("photos/0001.xmp"), Path("photos/0002.xmp")
    theirs.write_text("mine")
    assert "1 sidecars of your own" in export(-99)
    edited.write_bytes(edited.read_bytes().replace(b">kite<", b">my kite<"))
    export(99)
    keywords = {p: keywords_in(p) for p in Path("photos").glob("*.xmp") if p != theirs}
    assert not any("kite" in found for found in keywords.values())
    assert "my kite" in keywords[edited]
    assert theirs.read_text() == "mine"
    assert all(path.read_bytes() == content for path, content in photos.items())


def test_a_sidecar_that_moved_with_its_photo_stays_until_the_next_run(command):
    command("export", "--format", "xmp", "--out", "photos", *EVERY_KITE)
    for ending in ("jpg", "jpg.xmp"):
        Path(f"photos/0001.{ending}").rename(f"photos/moved.{ending}")
    command("export", "--format", "xmp", "--out", "photos", *EVERY_KITE)
    assert "kite" in keywords_in(Path("photos/moved.jpg.xmp"))


def test_a_metadata_file_is_replaced_only_if_it_is_ours(command):
    for _ in range(2):
        command("export", "--format", "imagefolder", "--out", "new-folder/")
    Path("new-folder/metadata.jsonl").write_text('{"file_name": "0001.jpg", "text": "a pier"}')
    with pytest.raises(SystemExit, match="did not write it"):
        command("export", "--format", "imagefolder", "--out", "new-folder")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--out labels.csv", "is an input of the study"),
        ("--format labels --out study.yaml", "is an input of the study"),
        ("--out photos/0001.jpg", "no export is a .jpg file"),
        ("--out labels.csv/x.csv", "Error: .*labels.csv"),
        ("--format csv --merge", "--merge is for"),
        ("--format labels --changed", "cannot go with --changed"),
        ("--precision 90", "between 0 and 1"),
        ("--threshold kyte=1", "did you mean 'kite'"),
    ],
)
def test_a_slip_is_refused(command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command("export", *words.split())


def test_a_new_concept_needs_no_run_but_for_its_web_images(command):
    config = Path("study.yaml")
    config.write_text(config.read_text().replace("unicorn", "tent"))
    said = command("export")
    assert "latest web images or examples (`search-or-label run`): tent." in said
    assert "There is no model, so only people's tags: tent." in said


def test_the_api_scores_a_new_photo_as_it_did_its_copy_in_the_collection(monkeypatch, folder):
    monkeypatch.chdir("photos")
    study, names = Study("../study.yaml"), ["0001.jpg", "0002.jpg", "0003.jpg"]
    new = study.score_photos(names)
    np.testing.assert_allclose(new["kite"], study.scores().loc[names, "kite"], atol=1e-3)
    assert new["unicorn"].isna().all()
    assert set(study.recommendations()["concept"]) == set(study.thresholds().index) == set(new)
    assert Path.cwd() == folder / "photos"
    with pytest.raises(StudyError, match=r"gone\.jpg: cannot be read"):
        study.score_photos("gone.jpg")


def test_the_api_does_not_mix_the_features_of_two_releases(monkeypatch):
    space = classic_space("color")
    monkeypatch.setattr(space, "VERSION", space.VERSION + 1)
    with pytest.raises(StudyError, match="'color' has changed since"):
        Study().score_photos("photos/0001.jpg")
    make_plan(layout, read_config(Path("study.yaml"))).write()
    with pytest.raises(StudyError, match="'color' has changed since"):
        Study().score_photos("photos/0001.jpg")


def test_the_api_gives_the_tags_and_warnings_of_export(exported):
    with pytest.warns(UserWarning, match="calibrated|no model"):
        tags = Study().tags(precision=0.5)
    assert pairs(tags) == pairs(exported("--precision", "0.5"))
