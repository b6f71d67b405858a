"""Whole runs of tiny studies, and the files that they must leave."""

import re
import shutil

import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.workflow.studies import Study

CONTRACT = {
    "recommendations.csv": (
        "concept decision free_model predicted_gain gain_low gain_high basis hours"
    ),
    "evaluation.csv": "concept model ap positives",
    "gain/loo.csv": "concept method actual predicted",
    "gain/selection.csv": "step category predictor mse delta_mse",
    "gain/curve.csv": "order concepts_labelled hours map",
    "simulation/totals.csv": "method hours",
    "skipped.csv": "image reason",
}


@pytest.mark.parametrize("table", CONTRACT)
def test_result_tables_have_their_columns(finished, table):
    assert set(CONTRACT[table].split()) <= set(finished.table(table))


def test_evaluation_recomputes_from_the_scores(finished):
    scores, evaluation = finished.scores(), finished.table("evaluation.csv")
    labels = set(pd.read_csv(finished / "labels.csv").itertuples(index=False, name=None))
    assert list(scores) == ["image", "concept", "best", "search", "tag", "annotation"]
    assert (len(scores), len(evaluation)) == (2 * 160, 2 * 4)
    for row in evaluation.itertuples():
        of_concept = scores[scores["concept"] == row.concept]
        present = [(image, row.concept) in labels for image in of_concept["image"]]
        assert row.positives == sum(present)
        assert row.ap == pytest.approx(average_precision_score(present, of_concept[row.model]))


def test_the_report_is_self_contained(finished):
    page = (finished / "results/report.html").read_text()
    links = re.findall(r'(?:src|href)="([^"]*)', page)
    assert links
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "This is the demo" not in page


def test_a_concept_that_lacks_something_does_not_stop_the_others(tmp_path):
    odd = "<b>=R&D/{x}"
    study = Study.draw(tmp_path, concepts=["sun", "tent", odd], spaces=["color"], learner="paper")
    shutil.rmtree(study / "web/tent")
    study.append("labels.csv", f"0001.jpg,{odd}")
    (study / "photos/broken.jpg").write_bytes((study / "photos/0001.jpg").read_bytes()[:900])
    shutil.copy(study / "photos/0002.jpg", study / "web/sun/mine.jpg")
    study.run()

    models = study.table("evaluation.csv").groupby("concept")["model"].agg(set).to_dict()
    assert models == {
        "sun": {"search", "tag", "annotation", "best"},
        "tent": {"tag", "annotation", "best"},
    }
    skipped = study.table("skipped.csv").set_index("image")["reason"]
    assert skipped["broken.jpg"].startswith("cannot be read")
    assert skipped["web/sun/mine.jpg"] == "a copy of a photo in the collection"
    page = (study / "results/report.html").read_text()
    assert f"{len(skipped)} files skipped" in page
    assert "no web images; no tags; too few positives" in page
    assert odd not in page
    assert "&lt;b&gt;=R&amp;D/{x}" in page


def test_with_no_evidence_the_free_scores_come_without_a_verdict(tmp_path):
    study = Study.draw(tmp_path, labels=None, labels_complete=None, tags=None, spaces=["color"])
    study.run()
    assert study.scores()[["best", "search"]].notna().all(axis=None)
    assert set(study.table("recommendations.csv")["decision"]) == {"probe"}
    assert "no basis for a verdict yet" in (study / "results/report.html").read_text().lower()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"photos": "fotos"}, "fotos: there is no such folder"),
        ({"labels": "tags.csv"}, "tags.csv: needs a column 'concept'"),
        ({"budget_hour": 1}, "unknown setting 'budget_hour'; did you mean 'budget_hours'"),
    ],
)
def test_bad_input_stops_the_run_before_any_job(tmp_path, changes, message):
    study = Study.draw(tmp_path, **changes)
    result = study.attempt()
    assert result.returncode == 1
    assert result.stdout.count(message) == 1
    assert "Traceback" not in result.stdout
    assert not (study / "results/logs").exists()


def test_snakemake_keeps_names_as_typed_and_lets_the_command_line_overrule_the_file(study):
    (study / "photos").rename(study / "2024-06-01")
    (study / "study.yaml").write_text("photos: 2024-06-01\nconcepts: [1.10]\nspaces: [color]\n")
    study.run("--config", "spaces=edge")
    assert set(study.table("recommendations.csv", dtype=str)["concept"]) == {"1.10"}
    assert (study / "results/features/edge").is_dir()


def test_the_scheduler_wakes_only_when_a_job_ends(study):
    output = study.attempt("--forceall", "--verbose").stdout
    assert 0 < output.count("Ready jobs:") <= output.count("Finished jobid") + 1
