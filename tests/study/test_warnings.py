"""An export says when its models are behind, and all that a run would warn of."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from search_or_label import Study
from search_or_label.commands.main import main
from search_or_label.labels.records import Effort, Judgement, Question
from search_or_label.labels.store import LabelStore
from search_or_label.library.library import Photo


def flip_a_label(study):
    Path("sun_val.txt").write_text("0000 1\n0002 1\n0004 -1")
    main(["import", "sun_val.txt"])


CHANGES = {
    "labels": flip_a_label,
    "rough tags": lambda study: study.append("tags.csv", "0000.jpg,tower", "0001.jpg,tower"),
    "examples": lambda study: study.configure(
        concepts=["sun", {"name": "tower", "examples": ["0000.jpg", "0001.jpg"]}]
    ),
    "learner": lambda study: study.configure(learner="paper"),
}


def export_scores(command):
    said = command("export", "--threshold", "tower=-99", "--threshold", "sun=-99")
    assert "have not learnt" not in said
    return Path("exports/tags.csv").read_text(), Path("exports/tags.thresholds.csv").read_text()


@pytest.mark.parametrize("kind", CHANGES)
def test_an_export_right_after_a_change_equals_that_after_a_run(study, command, kind):
    before = export_scores(command)
    CHANGES[kind](study)
    at_once = export_scores(command)
    assert at_once != before
    # The run must not merely find what the export has trained.
    shutil.rmtree("results/cache")
    study.run()
    assert export_scores(command) == at_once


def test_new_web_images_are_named_until_a_run_has_finished_with_them(study, exported):
    warning = (
        "have not learnt from the latest web images or examples (`search-or-label run`): tower."
    )
    Path("web/tower/000.jpg").unlink()
    for _ in range(2):
        exported()
        assert warning in exported.said
        assert exported.said.count("have not learnt") == 1
        study.run("features")
    study.run()
    exported()
    assert "have not learnt" not in exported.said


@pytest.mark.parametrize(("source", "kind"), [("tags.csv", "rough tags"), ("web", "web images")])
def test_a_source_that_cannot_be_read_does_not_stop_an_export(study, exported, source, kind):
    before = exported()
    Path(source).rename("away")
    assert exported() == before
    assert f"the {kind} cannot be read" in exported.said
    assert "have not learnt" not in exported.said
    assert f"Error: {source}: there is no such" in study.attempt().stdout


@pytest.mark.parametrize("options", [("--format", "labels"), ()])
def test_an_export_repeats_the_warnings_of_the_run(study, exported, options):
    Path("labels.csv").write_text("image,concept\n0001.jpg,tower\nrenamed.jpg,tower\n")
    study.configure(labels="labels.csv", labels_complete=True)
    exported(*options)
    assert "'renamed.jpg'. If those photos were renamed, `labels_complete` now" in exported.said


@pytest.mark.parametrize("source", ["file", "import"])
def test_a_list_of_positives_does_not_tag_every_photo(study, exported, command, source):
    truth = pd.read_csv("labels.csv").query("concept == 'tower'")
    if source == "file":
        truth[::2].to_csv("labels.csv", index=False)
        study.configure(labels="labels.csv", labels_complete=False)
    else:
        Path("tower_val.txt").write_text("".join(f"{image} 1\n" for image in truth["image"][::2]))
        command("import", "tower_val.txt")
    exported()
    tagged = {Path(i).name for i in pd.read_csv("out.csv").query("concept == 'tower'")["image"]}
    assert len(tagged & set(truth["image"])) > 0.6 * max(len(tagged), len(truth))
    assert "A list of positives only" in exported.said


def test_two_configs_in_one_folder_are_told_of_each_other(study, command, exported):
    shutil.copy("study.yaml", "other.yaml")
    exported("--config", "other.yaml")
    assert "were made from study.yaml, not other.yaml" in exported.said
    run = [sys.executable, "-m", "search_or_label", "run", "--config", "other.yaml"]
    said = [subprocess.run(run, capture_output=True, text=True).stderr for _ in range(2)]
    assert ["another config, study.yaml" in each for each in said] == [True, False]
    with pytest.warns(UserWarning, match="made from other.yaml"):
        Study()
    assert "has the study other.yaml too" in command(
        "init",
        "photos",
        "--concepts",
        "sun",
        "--web",
        "none",
        "--spaces",
        "color",
        "--config",
        "third.yaml",
    )


def test_a_renamed_config_has_no_rival(study, exported):
    Path("study.yaml").rename("other.yaml")
    exported("--config", "other.yaml")
    assert "were made from" not in exported.said


@pytest.mark.parametrize("on_the_page", [False, True])
def test_mostly_positive_labels_are_doubted_unless_the_page_chose_them(
    study, exported, on_the_page
):
    judgements = [Judgement(Photo(f"{n:04}.jpg"), "tower", int(n > 4)) for n in range(50)]
    with LabelStore(study / "labels.sqlite") as store:
        if on_the_page:
            photos = [judgement.photo for judgement in judgements]
            store.ask(page := Question("t", "ann", "model", "budget", "browse", ["tower"], photos))
            store.answer(page, judgements, Effort())
        else:
            store.add({"ann": judgements})
    exported()
    assert ("The model tags most photos" in exported.said) != on_the_page
