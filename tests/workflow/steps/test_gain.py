"""The steps from scores to the report's answer, run in this process on a tiny study."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from search_or_label.layout import Layout
from search_or_label.report import accuracy, prediction, verdict
from search_or_label.settings.loading import load_config
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.catalogue import build_catalogue
from search_or_label.workflow.steps.features import import_features
from search_or_label.workflow.steps.gain import (
    collect_predictors,
    compute_predictors,
    fit_gain,
    recommend,
)
from search_or_label.workflow.steps.tags import assess_tags, measure_models

layout = Layout()

PHOTOS = 300
CONCEPTS = ["ant", "bee", "cow", "dog", "eel", "<i>fox"]
IMAGES = np.array([f"{number}.jpg" for number in range(PHOTOS)])
SHOWN = pd.DataFrame(np.random.default_rng(0).random((PHOTOS, 6)) < 0.2, IMAGES, CONCEPTS)


def label_rows(concepts, images=IMAGES, shown=SHOWN):
    return [(image, name, int(shown.loc[image, name])) for name in concepts for image in images]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a study with the given labels, and returns its recommendations and the report's text."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    features = SHOWN.to_numpy() * np.linspace(1, 4, 6) + rng.normal(size=SHOWN.shape)
    pd.DataFrame({"image": IMAGES, "features": list(features)}).to_parquet("features.parquet")
    tags = (SHOWN & (rng.random(SHOWN.shape) < 0.5)).stack()
    tags[tags].index.to_frame(name=["image", "tag"]).to_csv("tags.csv", index=False)

    def run(labels=(), **changes):
        settings = {"concepts": CONCEPTS, "tags": "tags.csv", "learner": "paper"}
        settings["spaces"] = [{"name": "given", "file": "features.parquet"}]
        if labels:
            table = pd.DataFrame(labels, columns=["image", "concept", "present"])
            table.to_csv("labels.csv", index=False)
            settings["labels"] = "labels.csv"
        study = make_plan(layout, load_config(settings | changes)).write()
        for shard in study.shards:
            import_features(layout, "given", shard)
        build_catalogue(layout)
        for key in study.with_free_models:
            compute_predictors(layout, key)
        for step in (assess_tags, measure_models, collect_predictors, fit_gain, recommend):
            step(layout)
        sections = [module.section(layout, study) for module in (verdict, accuracy, prediction)]
        page = " ".join(section.body for section in sections if section)
        assert "<i>fox" not in page
        return result("recommendations.csv"), " ".join(re.sub("<[^>]*>", "", page).split())

    return run


def result(name):
    return pd.read_csv(Path("results", name), index_col="concept")


def test_with_no_evidence_every_concept_is_to_be_probed(run):
    verdicts, text = run(tags=None)
    assert list(verdicts) == [
        "decision",
        "free_model",
        "predicted_gain",
        "gain_low",
        "gain_high",
        "basis",
        "hours",
        *("best_gain", "best_gain_low", "best_gain_high"),
    ]
    assert set(verdicts["decision"]) == {"probe"}
    assert verdicts["predicted_gain"].isna().all()
    assert "There is no basis for a verdict yet" in text


@pytest.mark.parametrize("learner", ["paper", "tuned"])
def test_tags_alone_give_a_verdict(run, learner):
    verdicts, text = run(learner=learner, concepts=[*CONCEPTS, "yak"])
    tagged = verdicts.drop("yak")
    assert set(zip(tagged["free_model"], tagged["basis"], strict=True)) == {("tag", "tags")}
    assert tagged["predicted_gain"].between(tagged["gain_low"], tagged["gain_high"]).all()
    assert verdicts.loc["yak", "decision"] == "probe"
    assert "yak no tags" in text
    assert ("needs 5 fully labelled concepts" in text) == (learner == "paper")
    assert result("gain/loo.csv").empty


@pytest.mark.parametrize("learner", ["paper", "tuned"])
def test_a_labelled_concepts_row_is_made_without_its_labels(run, learner):
    verdicts, text = run(label_rows(CONCEPTS), learner=learner)
    tested = result("gain/loo.csv").query("method == 'default'")
    assert "For the 6 fully labelled concepts, the gain was forecast without" in text
    assert "mean true gain" in text
    assert set(verdicts["basis"]) == {"tags and 5 labelled concepts"}
    assert set(zip(verdicts["decision"], verdicts["hours"], strict=True)) == {("search", 0)}
    over = result("gain/loo.csv").groupby("method")["over"].unique().map(list).to_dict()
    assert over["default"] == over["default_mean"] == ["tag"]
    assert list(tested["predicted"]) == list(verdicts["predicted_gain"])

    changed, _ = run(label_rows(CONCEPTS, shown=SHOWN.assign(dog=SHOWN["ant"])), learner=learner)
    pd.testing.assert_series_equal(changed.loc["dog"][1:], verdicts.loc["dog"][1:])
    assert changed.loc["eel", "predicted_gain"] != verdicts.loc["eel", "predicted_gain"]


def test_labelled_concepts_take_none_of_the_budget(run):
    verdicts, text = run(label_rows(CONCEPTS[:2]))
    assert list(verdicts.index[verdicts["hours"] == 0]) == CONCEPTS[:2]
    assert "For the 2 fully labelled concepts" in text
    assert list(result("quality.csv")["next_step"][CONCEPTS[:2]]) == ["done", "done"]


def test_judgements_in_the_labels_file_serve_as_a_probe(run):
    verdicts, _ = run(label_rows(["eel"], IMAGES[:150]), tags=None)
    assert verdicts.loc["eel", ["decision", "basis"]].tolist() == ["label", "probe"]
    assert verdicts.loc["eel", "hours"] < verdicts.loc["dog", "hours"]
    assert set(verdicts.drop("eel")["decision"]) == {"probe"}


def test_labelling_is_never_said_to_be_worse_than_a_random_order(run):
    common = SHOWN.assign(ant=np.arange(PHOTOS) % 6 > 0)
    verdicts, _ = run(label_rows(["ant"], IMAGES[:130], common), tags=None)
    assert verdicts.loc["ant", "gain_low"] >= 0


def test_fully_labelled_concepts_are_not_sent_to_be_probed(run):
    verdicts, _ = run(label_rows(["ant"]), tags=None, concepts=["ant"])
    assert list(verdicts["decision"]) == ["search"]


def test_a_concept_that_is_nine_tenths_judged_is_not_taken_for_complete(run):
    verdicts, _ = run(label_rows(["ant"], IMAGES[:280]), concepts=["ant"])
    assert not result("concepts.csv").loc["ant", "labelled"]
    assert verdicts.loc["ant", "hours"] > 0
    assert result("quality.csv").loc["ant", "missed_high"] > 0


@pytest.mark.parametrize("budget_hours", [0, 0.02, 2])
def test_the_decision_agrees_with_the_next_step_which_fits_the_budget(run, budget_hours):
    verdicts, _ = run(
        label_rows(["ant"]) + label_rows(["bee"], IMAGES[:100]), budget_hours=budget_hours
    )
    quality = result("quality.csv")
    to_label = quality["next_step"] == "label"
    assert list(verdicts["decision"] != "search") == list(to_label)
    assert to_label.any() == (budget_hours > 0)
    assert quality["minutes"].sum() <= 60 * budget_hours + 0.05
    assert (quality["f1_gain"][to_label] >= 0.01).all()
    assert (verdicts["gain_low"][verdicts["decision"] == "label"] > 0).all()
    assert list(quality["basis"][["ant", "bee", "cow"]]) == ["labels", "labels", "guess"]


def test_narrowed_free_models_are_named(run):
    assert "the gain is over rough tags only" in run(free_models=["tag"])[1]


def test_what_labels_have_already_gained_is_not_promised_again(run):
    verdicts, _ = run(label_rows(["<i>fox"], IMAGES[:250]), tags=None, concepts=["<i>fox"])
    assert verdicts.loc["<i>fox", "predicted_gain"] > 0.5
    assert verdicts.loc["<i>fox", "best_gain"] < 0.1


def test_ap_on_chosen_photos_is_not_shown_as_the_collections(run):
    run()
    ranked = pd.read_parquet("results/scores/ant.parquet").nlargest(120, "tag")["image"]
    _, text = run(label_rows(["ant"], ranked) + label_rows(["bee"], IMAGES[:30]))
    evaluation = result("evaluation.csv")
    assert set(evaluation["measured_on"]) == {"judged photos only"}
    assert evaluation.loc["ant", "estimate"].notna().all()
    assert "Estimated from partial labels" in text
    assert "too few labels to estimate AP for bee" in text
    assert "mean AP over" not in text
    assert result("gain/loo.csv").empty


def test_a_concept_with_too_few_positives_is_named(run):
    rare = SHOWN.assign(cow=np.arange(PHOTOS) < 2)
    verdicts, text = run(label_rows(CONCEPTS, shown=rare))
    assert "cow too few positives in the labels (2)" in text
    assert verdicts["predicted_gain"].notna().all()
