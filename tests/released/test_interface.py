"""What the manual of release f22da99 describes still works. Add to these lists; change none."""

import inspect
from pathlib import Path

import pandas as pd
import pytest
import yaml

from search_or_label import Study, StudyError
from search_or_label.commands.main import main
from tests.workbench.studies import served

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FLAGS = {
    "init": "--concepts --web --contact --tags --labels --spaces --config",
    "run": "--config",
    "label": "--goal --method --port --host --token --no-browser --config",
    "import": "--unmarked --classes --annotator --out --config",
    "export": "--format --out --precision --threshold --config",
}
FORMATS = {
    "csv": "tags.csv",
    "parquet": "tags.parquet",
    "xmp": "xmp/*.jpg.xmp",
    "xmp-lightroom": "xmp-lightroom/????.xmp",
    "imagefolder": "metadata.jsonl",
    "label-studio": "tasks.interface.xml",
    "labels": "labels.csv",
}
SETTINGS = """
photos: photos
concepts: [{name: sun, description: a disc, query: sunny, tags: [sol], former_names: [star]}, tower]
web: {source: [folder], folder: examples, contact: me@example.org, licences: [cc0], base_url: {},
      allow_private: false, requests_per_second: 5, connections_per_host: 2, timeout_seconds: 9,
      max_megabytes: 9, max_results: 9}
tags: {file: tags.csv, folders: true, keywords: true}
labels: labels.csv
labels_complete: true
spaces: [color]
learner: paper
free_models: [search, tag, zero_shot]
budget_hours: 1
timings: {t_f: 7, t_s: 5, t_p: 1, t_n: 0.3}
simulation:
  max_photos: 60
  sweep: false
  hybrid_paper: {batch_size: 9, rho: 2, penalty: 2, negatives_per_positive: 1, min_examples: 2,
                 newton_steps: 9, refit: true, frequency_from: tagged}
budget: {max_photos: 90}
labelling: {page_size: 9, idle_seconds: 9, abandon_minutes: 9}
export: {precision: 0.8, thresholds: {tower: 0.5}}
agreement_depth: 9
shard_size: 40
seed: 1
"""
FURTHER_SETTINGS = [
    {"spaces": ["texture", "edge", "edge_position", "histogram", "dinov2", "siglip"]},
    {"spaces": [{"name": "a", "model": "m", "precision": "bfloat16", "size": 96}]},
    {"spaces": [{"name": "a", "file": "a.parquet"}]},
    {"web": {"source": ["commons", "openverse", "flickr", "urls"], "file": "links.csv"}},
    {"web": {"source": "searxng", "base_url": "http://127.0.0.1:1"}},
    {"photos": {"source": "flickr", "per_concept": 9, "base_url": "http://127.0.0.1:1"}},
    {"labels": "labels.csv", "labels_complete": ["2023/", "seen.txt"]},
]
COLUMNS = {
    "recommendations.csv": (
        "concept decision free_model predicted_gain gain_low gain_high basis hours"
    ),
    "scores/sun.parquet": "image concept best search tag annotation",
    "evaluation.csv": (
        "concept model ap positives judged measured_on estimate estimate_low estimate_high"
    ),
    "concepts.csv": "concept photos judged positives labelled tagged web_images models notes",
    "predictors.csv": "concept web_hits tag_count web_cv_ap overlap pearson spearman adr",
    "skipped.csv": "image reason",
    "gain/signs.csv": "concept evidence",
    "gain/loo.csv": "concept method actual predicted",
    "gain/selection.csv": "step category predictor mse delta_mse",
    "gain/curve.csv": "order concepts_labelled hours map",
    "simulation/forecast.csv": "method hours low high basis photos",
    "simulation/totals.csv": "method hours",
    "simulation/actions/hybrid_paper.parquet": "mode image concept present task",
    "simulation/recall.csv": "method hours macro micro hybrid",
    "simulation/browsing.csv": "method concept browsed recall precision",
    "budget/curve.csv": "policy hours hours_share map map_share",
    "budget/actions.parquet": "image concept present",
    "budget/scores.parquet": "image concept at score",
}
PAGES = ("report.html", "simulation/report.html", "budget/curve.png")
METHODS = {
    "recommendations": [],
    "scores": [],
    "score_photos": ["paths"],
    "thresholds": ["precision"],
    "tags": ["precision", "thresholds"],
}


@pytest.mark.parametrize("subcommand", FLAGS)
def test_flags(subcommand, capsys):
    with pytest.raises(SystemExit):
        main([subcommand, "--help"])
    assert set(FLAGS[subcommand].split()) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("name", FORMATS)
def test_export_formats(stored, name):
    main(["export", "--format", name, "--precision", "0.8", "--threshold", "sun=0"])
    assert list(Path("exports").glob(FORMATS[name]))


def test_settings_targets_and_result_columns(stored):
    for name in ("sun", "_background"):
        Path("examples").mkdir(exist_ok=True)
        Path("examples", name).symlink_to(stored / f"downloads/{name}/images")
    Path("study.yaml").write_text(SETTINGS)
    stored.run("all", "features", "downloads", "simulate", "budget")
    for name, columns in COLUMNS.items():
        read = pd.read_csv if name.endswith(".csv") else pd.read_parquet
        assert set(columns.split()) <= set(read(f"results/{name}")), name
    assert all(Path("results", page).exists() for page in PAGES)


@pytest.mark.parametrize("settings", FURTHER_SETTINGS)
def test_further_settings(stored, settings):
    Path("study.yaml").write_text(yaml.safe_dump({"photos": "photos"} | settings))
    assert len(Study().recommendations()) == 2


def test_routes(stored):
    with served(stored.folder, set(), "--goal", "model") as (_, client):
        assert client.post("/api/carry-on").status_code == 200
        task = client.task()
        fields = "id mode concept images purpose present unsure suggestions notes"
        assert set(fields.split()) <= set(task)
        assert client.task(after=task["id"])["id"] != task["id"]
        assert client.answer(task, unsure=task["images"][:1])["saved"]
        assert client.post(f"/api/task/{task['id']}/undo").status_code == 200
        assert client.task()["id"] == task["id"]
        assert client.task(review="tower")["purpose"] == "review"
        assert {"seconds_spent", "seconds_left", "concepts"} <= set(client.progress())
        assert [concept["name"] for concept in client.read("study")["concepts"]] == ["sun", "tower"]
        assert client.read("examples", concept="sun")["examples"]
        for size in ("small", "large", "original"):
            photo = client.get("/api/photo", params={"image": "0001.jpg", "size": size})
            assert photo.headers["content-type"] == "image/jpeg"


def test_the_python_interface(stored):
    for name, parameters in METHODS.items():
        given = list(inspect.signature(getattr(Study, name)).parameters)
        assert given[1 : 1 + len(parameters)] == parameters
    study = Study(config="study.yaml")
    assert list(study.recommendations()["concept"]) == list(study.scores()) == ["sun", "tower"]
    assert list(study.tags(thresholds={"sun": 0})) == ["image", "concept", "score", "source"]
    scores = study.score_photos(["photos/0001.jpg", Path("photos/0002.jpg")])
    passing = scores >= study.thresholds(precision=0.8)["threshold"]
    assert list(passing.index) == ["photos/0001.jpg", "photos/0002.jpg"]
    with pytest.raises(StudyError):
        Study("nowhere.yaml")
