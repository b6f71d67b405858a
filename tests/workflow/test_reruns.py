"""Change this, and exactly these jobs run."""

import os
import random
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

from search_or_label.commands.main import main
from search_or_label.demo.scenes import draw_scene
from search_or_label.features.decoding import Image
from search_or_label.features.shards import read_features
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.library.sharding import MOST_SMALL_SHARDS
from search_or_label.settings.loading import read_config
from search_or_label.workflow.plan import make_plan
from tests.features.models import cached_model
from tests.workflow.studies import ROOT, SETTINGS, Study, assert_same_results

CONCEPTS, SPACES = SETTINGS["concepts"], SETTINGS["spaces"]
SHARDS = ["00000", "00001", "web-sun", "web-tower", "web-_background"]
FANNED_OUT = ("prepare", "extract_features", "screen_web", "fit_basis")
FANNED_OUT += ("train_free_models", "train_models", "compute_predictors")


def jobs(rule, *wildcards):
    return {"/".join([rule, *values]) for values in product(*wildcards)}


def features(*shards):
    return jobs("prepare", shards) | jobs("extract_features", SPACES, shards)


def models(concepts=CONCEPTS, spaces=SPACES):
    trained = jobs("train_free_models", concepts, spaces) | jobs("train_models", concepts, spaces)
    return trained | jobs("compute_predictors", concepts)


def web_images(concept):
    return features(f"web-{concept}") | {f"screen_web/{concept}"} | models([concept])


def space(name):
    return jobs("extract_features", [name], SHARDS) | {f"fit_basis/{name}"} | models(spaces=[name])


# Every photo has a score for every concept, and a web image may be a copy of a new photo.
RESCORING = jobs("screen_web", [*CONCEPTS, "_background"]) | jobs("fit_basis", SPACES) | models()


def draw(study, path, seed=0):
    draw_scene([], np.random.default_rng(seed)).save(study / path)


def configure(**changes):
    return lambda study: study.configure(**changes)


def reorder_labels(study):
    header, *rows = (study / "labels.csv").read_text().splitlines()
    (study / "labels.csv").write_text("\n".join([header, *reversed(rows)]))


def first_without(study, table, concept):
    rows = (study / table).read_text()
    return next(f"{n:04}.jpg,{concept}" for n in range(99) if f"{n:04}.jpg,{concept}" not in rows)


def add_row(table, concept):
    return lambda study: study.append(table, first_without(study, table, concept))


def import_a_label(study):
    (study / "mine.csv").write_text("image,concept,present\n0004.jpg,tower,1\n")
    main(["import", str(study / "mine.csv"), "--config", str(study / "study.yaml")])


def rename(study, old, new):
    (study / "photos" / old).rename(study / "photos" / new)


CHANGES = {
    "add a concept": (configure(concepts=[*CONCEPTS, "tent"]), web_images("tent")),
    "remove a concept": (configure(concepts=["sun"]), set()),
    "add a web image": (lambda study: draw(study, "web/sun/999.jpg"), web_images("sun")),
    "add photos": (lambda study: draw(study, "photos/0000a.jpg"), features("00002") | RESCORING),
    # The shard's other photos pass to 00002, whose jobs only copy.
    "replace a photo": (
        lambda study: draw(study, "photos/0100.jpg"),
        features("00002", "00003") | RESCORING,
    ),
    "rename a photo": (lambda s: rename(s, "0001.jpg", "moved.jpg"), features("00002") | RESCORING),
    "delete a photo": (lambda s: (s / "photos/0001.jpg").unlink(), features("00002") | RESCORING),
    # Neither the free models nor the predictors learn from a label.
    "add a label": (add_row("labels.csv", "sun"), jobs("train_models", ["sun"], SPACES)),
    "import a label": (import_a_label, jobs("train_models", ["tower"], SPACES)),
    "add a tag": (add_row("tags.csv", "tower"), models(["tower"])),
    "add a space": (configure(spaces=[*SPACES, "texture"]), space("texture")),
    "remove a space": (configure(spaces=["color"]), jobs("compute_predictors", CONCEPTS)),
    "change the learner": (configure(learner="paper"), models()),
    "change the seed": (configure(seed=1), RESCORING),
    "change the depth": (configure(agreement_depth=5), jobs("compute_predictors", CONCEPTS)),
    "change the budget": (configure(budget_hours=0), set()),
    "change the timings": (configure(timings={"t_n": 0.4}), set()),
    "change the free models": (configure(free_models=["search"]), set()),
}

NO_CHANGES = {
    "nothing": lambda study: None,
    "reorder the labels": reorder_labels,
    "label a concept outside the study": add_row("labels.csv", "kite"),
    "lose .snakemake": lambda study: shutil.rmtree(study / ".snakemake"),
}


def fanned_out(ran):
    return {job for job in ran if job.startswith(FANNED_OUT)}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_reruns_its_own_jobs_and_the_fan_in(study, change):
    make_change, expected = CHANGES[change]
    make_change(study)
    ran = study.run("--dry-run")
    assert fanned_out(ran) == expected
    assert {"recommend", "write_report"} <= ran


@pytest.mark.parametrize("change", NO_CHANGES)
def test_what_changes_no_input_reruns_nothing(study, change):
    NO_CHANGES[change](study)
    assert study.run() == set()


def test_a_change_is_not_missed_when_snakemakes_records_are_lost(study):
    shutil.rmtree(study / ".snakemake")
    add_row("tags.csv", "sun")(study)
    assert fanned_out(study.run("--dry-run")) == models(["sun"])


@pytest.mark.parametrize(
    ("module", "line", "expected"),
    [
        ("features/edge.py", "VERSION += 1", space("edge")),
        ("features/duplicates.py", "pass", RESCORING),
        ("models/tuned.py", "pass", jobs("fit_basis", SPACES) | models()),
        ("papers/kennedy/coefficients.json", "", jobs("compute_predictors", CONCEPTS)),
        ("papers/kennedy/advice.py", "pass", jobs("compute_predictors", CONCEPTS)),
        ("templates/report.css", "", set()),
    ],
)
def test_an_upgrade_reruns_only_what_its_code_decides(study, tmp_path, module, line, expected):
    source = shutil.copytree(ROOT / "src", tmp_path / "src")
    with (source / "search_or_label" / module).open("a") as file:
        print(line, file=file)
    ran = study.run("--dry-run", env=os.environ | {"PYTHONPATH": str(source)})
    assert fanned_out(ran) == expected
    assert "write_report" in ran


def fresh_run_of(study, folder):
    shutil.copytree(study.folder, folder, ignore=shutil.ignore_patterns("results", ".snakemake"))
    Study(folder).run()
    return Study(folder)


@pytest.mark.parametrize("learner", ["paper", "tuned"])
def test_after_a_random_sequence_of_changes_the_results_are_a_fresh_runs(study, tmp_path, learner):
    study.configure(learner=learner)
    sequence = sorted(set(CHANGES) - {"change the learner", "rename a photo"})
    random.Random(learner).shuffle(sequence)
    rename(study, "0002.jpg", "z.jpg")
    for third in range(3):
        for change in sequence[third::3]:
            CHANGES[change][0](study)
        study.run()
    assert_same_results(study, fresh_run_of(study, tmp_path / "fresh"))


def test_small_shards_are_merged_without_extracting_again(study, tmp_path):
    study.configure(shard_size=1)
    for seed in range(MOST_SMALL_SHARDS):
        draw(study, f"photos/new-{seed}.jpg", seed)
        study.append("labels.csv", f"new-{seed}.jpg,sun")
    (study / "photos/new-3.jpg").write_text("not a picture")
    study.run("features")
    study.configure(shard_size=80)
    draw(study, "photos/last.jpg", seed=99)

    new, merged = (f"{MOST_SMALL_SHARDS + more:05}" for more in (2, 3))
    ran = study.run()
    assert fanned_out(ran) == features(new, merged) | RESCORING
    assert study.computed(ran) == features(new)
    assert len(read_json(study / "results/plan/collection.json")) == 4
    assert study.run() == set()
    assert_same_results(study, fresh_run_of(study, tmp_path / "fresh"))


def test_photos_are_embedded_again_for_another_size_but_not_for_a_cleared_cache(tmp_path):
    space, vectors = {"name": "mine", "model": cached_model("dinov2")}, []
    study = Study.draw(tmp_path, web=None, shard_size=160)
    for size in (70, 84):
        study.configure(spaces=[space | {"size": size}])
        ran = study.run("features")
        vectors.append(read_features(study / "results/features/mine/00000.h5"))
    assert ran == {"fetch_weights/mine", "embed_photos/mine/00000"}
    assert not np.allclose(*vectors, atol=0.01)

    weights = study / "results/weights/mine.json"
    fetched = weights.stat().st_mtime_ns
    write_json(weights, read_json(weights) | {"folder": str(tmp_path / "cleared")})
    os.utime(weights, ns=(fetched, fetched))
    draw(study, "photos/new.jpg", seed=1)
    assert study.run("features") == {"prepare/00001", "embed_photos/mine/00001", "build_catalogue"}


def all_files(study):
    files = (path for path in study.folder.rglob("*") if ".snakemake" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files if path.is_file()}


@pytest.mark.parametrize("flag", ["-n", "--rulegraph", "--summary"])
def test_looking_at_a_run_changes_nothing(study, flag):
    settings = (study / "study.yaml").read_text()
    study.configure(concepts=["tent"], seed=1, spaces=["texture"], photos="web")
    study.configure(labels=None, labels_complete=None, tags={"keywords": True}, web=None)
    before = all_files(study)
    assert "extract_features" in study.attempt(flag).stdout
    assert all_files(study) == before
    (study / "study.yaml").write_text(settings)
    assert study.run() == set()


@pytest.mark.parametrize("dry_run", [True, False])
def test_planning_neither_decodes_photos_nor_touches_outputs(study, monkeypatch, dry_run):
    rename(study, "0001.jpg", "spare.jpg")
    rename(study, "0002.jpg", "0001.jpg")
    draw(study, "photos/0100.jpg")
    (study / "photos/broken.jpg").write_text("not a picture")
    before, opened = all_files(study), []
    monkeypatch.setattr(Image, "open", lambda *arguments, **_: opened.append(arguments))
    layout = Layout(study.folder)
    plan = make_plan(layout, read_config(study / "study.yaml"), dry_run=dry_run)
    if not dry_run:
        plan.write()
    assert not opened
    changed = {path for path, _ in all_files(study).items() ^ before.items()}
    assert all(path.is_relative_to(layout.plan) for path in changed)
    assert bool(changed) != dry_run


def test_a_concept_with_only_a_name_has_no_job(tmp_path):
    space = {"name": "siglip", "model": cached_model("siglip"), "size": 64}
    study = Study.draw(tmp_path, web=None, spaces=[space])
    few = study.run("--dry-run")
    assert {"embed_names/siglip", "train_models/sun/siglip"} <= few
    study.configure(concepts=[*CONCEPTS, *(f"thing {number}" for number in range(300))])
    assert study.run("--dry-run") == few


@pytest.mark.parametrize(("rows", "shards"), [(15, 1), (50, 3)])
def test_a_study_of_features_alone_is_up_to_date_after_one_run(tmp_path, rows, shards):
    """It used to get a new shard, and so new models, with every run."""
    images = [f"{number}.jpg" for number in range(rows)]
    vectors = np.random.default_rng(0).normal(size=(rows, 4))
    pd.DataFrame({"image": images, "features": list(vectors)}).to_parquet(tmp_path / "x.parquet")
    pd.DataFrame({"image": images[::2], "tag": "dog"}).to_csv(tmp_path / "tags.csv", index=False)
    (tmp_path / "study.yaml").write_text(
        "concepts: [dog]\ntags: tags.csv\nspaces: [{name: x, file: x.parquet}]\nshard_size: 1"
    )
    study = Study(tmp_path)
    study.run()
    assert study.run() == set()
    assert len(list((study / "results/features/x").iterdir())) == shards


def test_a_dry_run_lists_the_jobs_of_the_first_run_and_leaves_no_results(tmp_path):
    study = Study.draw(tmp_path, spaces=["color"], concepts=["sun"])
    listed = study.run("--dry-run")
    assert not (study / "results").exists()
    assert listed == study.run()
