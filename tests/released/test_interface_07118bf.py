"""What the manual of release 07118bf added still works. Add to these lists; change none."""

import inspect
import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from search_or_label import Study, StudyError, Tagger, run
from search_or_label.commands.main import main
from tests.released.checks import costly
from tests.workbench.studies import eventually, served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CONCEPTS = ["balloon", "sun", "tower"]
PROMISE = {"precision": 0.8, "confidence": 0.9}
FLAGS = {
    "open": (
        "--spaces --goal --method --precision --confidence --each-concept --port --host --token "
        "--no-browser --config"
    ),
    "label": "--precision --confidence --each-concept",
    "find": "--like --limit --config",
    "import": "--machine",
    "export": "--confidence --each-concept --changed --merge --unmerge",
    "tag": "--model --out --videos",
}
SETTINGS = """
photos: photos
exclude: ["scans/**", "*9.jpg"]
videos: false
concepts:
  - {name: sun, parent: sky, frequency: 0.2}
  - {name: sky, examples: [0001.jpg, skies]}
  - tower
labels: expected/truth.csv
labels_complete: true
answers: weigh
spaces: [color]
shard_size: 150
simulation:
  max_photos: 40
  sweep: true
  errors: {miss_rate: 0.1, false_rate: 0.02, on_hard_photos: true}
"""
FURTHER_SETTINGS = [
    {"concepts": CONCEPTS, "one_of": [["sun", "tower"]], "at_most_one_of": [["balloon", "sun"]]},
    {"answers": "stand", "videos": True},
    {"export": PROMISE | {"each_concept": True}},
    {"spaces": [{"name": "siglip", "precision": "int8"}, {"name": "dinov2", "precision": "auto"}]},
    {"spaces": [{"name": "siglip", "model": "google/siglip2-base-patch16-224"}]},
    {
        "photos": {
            "source": "flickr",
            "base_url": "http://127.0.0.1:1",
            "contact": "me@example.org",
            "licences": ["cc0"],
            "allow_private": True,
            "requests_per_second": 5,
            "connections_per_host": 2,
            "timeout_seconds": 9,
            "max_megabytes": 9,
        }
    },
]
QUALITY = (
    "concept tagged precision precision_low precision_high recall recall_low recall_high "
    "missed missed_low missed_high basis next_step minutes f1_gain"
)
COLUMNS = {
    "quality.csv": QUALITY,
    "recommendations.csv": "best_gain best_gain_low best_gain_high",
    "annotators.csv": (
        "annotator kind answers miss_rate miss_rate_low miss_rate_high "
        "false_rate false_rate_low false_rate_high basis"
    ),
    "suspects.csv": "image concept present chance_wrong annotators",
    "gain/loo.csv": "over",
    "simulation/sweep.csv": "parameter factor method hours",
}
WEB_COLUMNS = {
    "results/downloads.csv": "concept outcome links",
    "results/credits.csv": "source creator licence",
    "results/predictors.csv": (
        "color_distance_mean color_distance_var color_distance_max color_distance_min"
    ),
    "downloads/sun/manifest.csv": (
        "rank source url landing_page title creator licence licence_url sha256 file outcome "
        "detail attempts"
    ),
}
CALLS = {
    "run": (run, "config cores"),
    "Study.quality": (Study.quality, "self"),
    "Study.search": (Study.search, "self text like limit"),
    "Study.embeddings": (Study.embeddings, "self space"),
    "Study.tags": (Study.tags, "self precision thresholds confidence each_concept"),
    "Study.tagger": (Study.tagger, "self precision thresholds"),
    "Tagger.scores": (Tagger.scores, "self photos on_unreadable"),
    "Tagger.tags": (Tagger.tags, "self photos on_unreadable"),
}


def assert_has(fields, names):
    assert set(names.split()) <= set(fields)


def truth():
    return set(pd.read_csv("expected/truth.csv").itertuples(index=False, name=None))


@pytest.mark.parametrize("subcommand", FLAGS)
def test_flags(subcommand, capsys):
    with pytest.raises(SystemExit):
        main([subcommand, "--help"])
    assert_has(capsys.readouterr().out.split(), FLAGS[subcommand])


def test_find(audited, capsys):
    for like in ("0001.jpg", "photos/0001.jpg"):
        main(["find", "--like", like, "--limit", "3"])
        found = capsys.readouterr().out.split()
        assert len(found) == 3
        assert all(Path("photos", image).exists() for image in found)
    with pytest.raises(SystemExit, match="siglip"):
        main(["find", "a", "red", "kite"])


def test_export_a_model_and_tag_with_it(audited, capsys):
    main(["export", "--format", "model", "--precision", "0.9", "--out", "new.zip"])
    with zipfile.ZipFile("new.zip") as archive:
        assert json.loads(archive.read("model.json"))
    photos = list(pd.read_csv("expected/tagged.csv")["image"].unique()[:9])
    main(["tag", *photos, "--model", "new.zip", "--out", "new.parquet"])
    capsys.readouterr()
    main(["tag", *photos, "--model", "new.zip"])
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(printed) == ["image", "concept", "score"]
    assert set() < set(printed["image"]) <= set(photos)
    assert list(pd.read_parquet("new.parquet")["image"]) == list(printed["image"])


def test_export_a_promise(audited):
    promise = ["export", "--precision", "0.8", "--confidence", "0.9"]
    with pytest.raises(SystemExit, match="audit"):
        main([*promise, "--each-concept"])
    assert not Path("exports/tags.csv").exists()
    main(promise)
    assert list(pd.read_csv("exports/tags.csv")) == ["image", "concept", "score", "source"]
    assert_has(pd.read_csv("exports/tags.thresholds.csv"), "concept threshold precision recall")
    assert Path("exports/tags.statement.html").exists()


def test_settings_and_result_columns(audited):
    Path("skies").mkdir()
    Image.new("RGB", (64, 64), "skyblue").save("skies/blue.jpg")
    Path("study.yaml").write_text(SETTINGS)
    for name in COLUMNS:
        Path("results", name).unlink(missing_ok=True)
    study = run("study.yaml", cores=2)
    assert set(study.scores()) == {"sun", "sky", "tower"}
    assert "0009.jpg" not in study.scores().index
    for name, columns in COLUMNS.items():
        assert_has(audited.table(name), columns)
    main(["export", "--format", "xmp"])
    assert any("sky|sun" in path.read_text() for path in Path("exports/xmp").iterdir())


@pytest.mark.parametrize("settings", FURTHER_SETTINGS)
def test_further_settings(audited, settings):
    Path("study.yaml").write_text(yaml.safe_dump({"photos": "photos"} | settings))
    assert len(Study().recommendations()) == 3


def test_the_columns_about_web_images(stored):
    results = [name for name in WEB_COLUMNS if name.startswith("results")]
    for name in results:
        Path(name).unlink()
    # The links lead to a server that is gone, so make sure first that none would be followed.
    assert costly(stored.run(*results, "--dry-run")) == set()
    stored.run(*results)
    for name, columns in WEB_COLUMNS.items():
        assert_has(pd.read_csv(name), columns)


def test_the_routes_for_labelling(audited):
    with served(audited.folder, truth(), "--goal", "complete", "--method", "browse") as (_, client):
        first = client.task(concept="tower")
        assert (first["concept"], first["purpose"]) == ("tower", "complete")
        assert (first["version"], first["draft"]) == (0, None)
        marks = {"present": first["images"][:1], "unsure": [], "seconds": 2}
        client.write(f"task/{first['id']}/draft", **marks)
        assert client.task(concept="tower")["draft"] == marks
        client.answer(first, version=0)
        stale = {"present": first["images"], "version": 0}
        refused = client.post(f"/api/task/{first['id']}", json=stale)
        assert refused.status_code == 409
        assert refused.json()["detail"]

        client.answer(second := client.task())
        previous = client.read("task/previous", annotator="ann")
        assert previous["id"] == second["id"]
        assert previous["version"] > 0
        assert (
            client.read("task/previous", annotator="ann", before=second["id"])["id"] == first["id"]
        )

        client.work(review="tower")
        assert client.task(review="tower")["reason"] == "reviewed"
        assert client.task(review="tower", again=True)["purpose"] == "review"
        for_a_machine = client.task("another simulated program", kind="machine")
        assert for_a_machine["purpose"] == "machine"
        assert client.answer(for_a_machine)["saved"]
        assert_has(client.progress()["concepts"][0], "name answered found ap quality")

        promise = {"precision": 0.7, "confidence": 0.9, "each_concept": True}
        client.write("audit", **promise)
        assert client.task("bob")["purpose"] == "audit"
        client.delete("/api/audit").raise_for_status()
        assert client.task("cem")["purpose"] != "audit"


def test_the_routes_for_looking_correcting_and_exporting(audited):
    with served(audited.folder, set()) as (_, client):
        assert_has(client.read("study"), "concepts goal ready")
        listed = client.read("photos", limit=2, offset=1)
        assert (listed["images"], listed["total"]) == (["0001.jpg", "0002.jpg"], 240)
        found = client.read("search", like="0001.jpg", limit=3)
        assert len(found["images"]) == len(found["scores"]) == 3
        assert "siglip" in client.get("/api/search", params={"text": "sun"}).json()["detail"]
        quality = client.read("quality")
        assert quality["overview"]
        assert_has(quality["concepts"][0], QUALITY)
        assert [row["concept"] for row in client.read("quality", concept="sun")["concepts"]] == [
            "sun"
        ]
        for view in ("finds", "cut", "misses", "said", "all"):
            tags = client.read("tags", concept="sun", view=view, limit=2, offset=1)
            assert_has(tags, "images scores sources labels said total")
            assert len(tags["images"]) <= 2
        assert tags["total"] == 240

        files = client.write("export", format="csv", each_concept=False, **PROMISE)
        assert_has(files, "files warnings advice")
        assert_has(files["files"], "tags.csv tags.statement.html")
        table = client.get("/api/download", params={"name": "tags.csv"})
        assert table.content == Path("exports/tags.csv").read_bytes()
        name, *_ = client.write("export", format="xmp")["files"]
        packed = client.get("/api/download", params={"name": name})
        with zipfile.ZipFile(io.BytesIO(packed.content)) as archive:
            assert archive.namelist()[0].endswith(".jpg.xmp")

        correction = {"present": ["0001.jpg"], "absent": ["0002.jpg"]}
        client.write("labels", annotator="ann", concept="sun", **correction)
        rows = client.read("photo/tags", image="0001.jpg")["concepts"]
        (sun,) = (row for row in rows if row["concept"] == "sun")
        assert_has(sun, "score chance source label said")
        assert (sun["source"], sun["label"]) == ("person", 1)
        assert client.read("run")["behind"]


def test_open_and_the_routes_that_change_a_study(audited):
    def finished_run():
        state = eventually(lambda: client.read("run"), lambda state: not state["running"])
        assert not state["failure"]
        return state

    Path("few").mkdir()
    Path("new").mkdir()
    for path in sorted(Path("photos").glob("*.jpg"))[:20]:
        shutil.copy(path, "few")
    arguments = (audited / "few", "--spaces", "color")
    with served(audited / "new", set(), *arguments, subcommand="open") as (_, client):
        eventually(lambda: client.read("study")["ready"])
        assert_has(finished_run(), "running share_done line failure warnings behind")
        client.write("concepts", name="disc", description="round", examples=["0001.jpg"])
        client.write("concepts", name="spare")
        client.write("concepts", "PATCH", concept="disc", name="sun", description="bright")
        client.delete("/api/concepts", params={"concept": "spare"}).raise_for_status()
        client.write("run")
        assert not finished_run()["behind"]
    (sun,) = yaml.safe_load(Path("new/study.yaml").read_text())["concepts"]
    released = {"description": "bright", "examples": ["0001.jpg"], "former_names": ["disc"]}
    assert sun == {"name": "sun", "looks_for": "disc", **released}
    assert list(Study("new/study.yaml").scores()) == ["sun"]


def test_clips(audited, capsys):
    av = pytest.importorskip("av", reason="needs the media extra: run `make media`")
    with av.open("photos/clip.mp4", "w") as clip:
        stream = clip.add_stream("mpeg4", 1)
        stream.width = stream.height = 64
        for path in pd.read_csv("expected/tagged.csv")["image"].unique()[:3]:
            with Image.open(path) as photo:
                clip.mux(stream.encode(av.VideoFrame.from_image(photo.resize((64, 64)))))
        clip.mux(stream.encode())
    audited.configure(videos=True)
    audited.run()
    with served(audited.folder, set()) as (_, client):
        frames = client.read("keyframes", image="clip.mp4", concept="sun")
        assert len(frames["times"]) > 1
        assert frames["best"] in frames["times"]
        first, last = (
            client.get("/api/photo", params={"image": "clip.mp4", "time": time}).raise_for_status()
            for time in (frames["times"][0], frames["times"][-1])
        )
        assert first.content != last.content
        assert "times" in client.read("search", like="0001.jpg")
    tags = Study().tags(thresholds={"sun": -99}).set_index(["image", "concept"])
    assert tags.loc[("clip.mp4", "sun"), "time"] in frames["times"]

    main(["export", "--format", "model", "--threshold", "sun=-99", "--out", "new.zip"])
    Path("clips").mkdir()
    shutil.copy("photos/clip.mp4", "clips")
    capsys.readouterr()
    main(["tag", "clips", "--videos", "--model", "new.zip"])
    assert "clips/clip.mp4,sun" in capsys.readouterr().out


@pytest.mark.parametrize("name", CALLS)
def test_the_parameters_of_python_calls(name):
    call, names = CALLS[name]
    assert list(inspect.signature(call).parameters)[: len(names.split())] == names.split()


def test_a_study_from_python(audited):
    study = Study()
    assert_has(study.quality(), QUALITY)
    assert list(study.embeddings("color").index) == list(study.scores().index)
    with Image.open("photos/0001.jpg") as picture:
        for like in ("0001.jpg", picture):
            found = study.search(like=like, limit=3)
            assert (list(found), len(found)) == (["image", "score"], 3)
    with pytest.raises(StudyError, match="siglip"):
        study.search("a red kite")
    assert len(study.tags(**PROMISE, each_concept=False)) == len(
        pd.read_csv("expected/promised.csv")
    )
    assert study.tagger(thresholds={"sun": 0.5}).thresholds["sun"] == 0.5
    assert list(study.tagger(precision=0.9).thresholds.index) == CONCEPTS


def test_a_tagger_from_python(audited):
    tagger, path = Tagger.load("model.zip"), pd.read_csv("expected/tagged.csv")["image"][0]
    with Image.open(path) as picture:
        pictures = [path, picture, np.asarray(picture)]
        for scores in (tagger.scores(pictures), Study().score_photos(pictures)):
            assert (list(scores.index), list(scores)) == ([path, "#1", "#2"], CONCEPTS)
        assert list(tagger.tags(pictures)) == ["image", "concept", "score"]
    assert list(tagger.thresholds.index) == CONCEPTS

    Path("bad.jpg").write_text("no picture")
    with pytest.raises(StudyError):
        tagger.tags(["bad.jpg"])
    left_out = {}
    tags = tagger.tags(["bad.jpg", path], on_unreadable=left_out.__setitem__)
    assert (set(tags["image"]), list(left_out)) == ({path}, ["bad.jpg"])
    with pytest.raises(StudyError):
        Tagger.load("bad.jpg")
