"""An export says when its models are behind, and all that a run would warn of."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from search_or_label import Study
from search_or_label.commands.main import main


def flip_a_label(study):
    Path("sun_val.txt").write_text("0000 1\n0002 1\n0004 -1")
    main(["import", "sun_val.txt"])


CHANGES = {
    "labels": (flip_a_label, "sun"),
    "rough tags": (
        lambda study: study.append("tags.csv", "0000.jpg,tower", "0001.jpg,tower"),
        "tower",
    ),
    "web images": (lambda study: Path("web/tower/000.jpg").unlink(), "tower"),
    "settings": (lambda study: study.configure(learner="paper"), "sun, tower"),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_is_named_until_a_run_has_finished_with_it(study, exported, kind):
    change, concepts = CHANGES[kind]
    warning = f"have not learnt from the latest {kind} (`search-or-label run`): {concepts}."
    change(study)
    study.run("features")
    exported()
    assert warning in exported.said
    assert exported.said.count("have not learnt") == 1
    study.run("results/scores/sun.parquet", "results/scores/tower.parquet")
    exported()
    assert "have not learnt" not in exported.said


def test_a_source_that_cannot_be_read_does_not_stop_an_export(study, exported):
    before = exported()
    Path("tags.csv").unlink()
    assert exported() == before
    assert "the rough tags cannot be read" in exported.said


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
    study.run("results/scores/tower.parquet")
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
