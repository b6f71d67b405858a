"""The steps on a study that has only a features file, and one real run of `snakemake simulate`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from search_or_label.formats.tables import read_csv
from search_or_label.labels.settling import ConceptLabels
from search_or_label.layout import SIMULATED_METHODS, Layout
from search_or_label.papers.yan.methods import METHODS
from search_or_label.report import simulation
from search_or_label.settings.loading import load_config
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.catalogue import build_catalogue
from search_or_label.workflow.steps.features import import_features
from search_or_label.workflow.steps.simulate import (
    collect_simulations,
    draw_sample,
    forecast_hours,
    simulate_method,
)
from tests.papers.yan.jobs import scenes
from tests.workflow.studies import Study

layout = Layout()

FEATURES, TRUTH = scenes(120, 32)
TRUTH[0] = True  # Every concept is then in the labels file.
TRUTH[1] = False
IMAGES = np.array([f"{'ab'[row >= 40]}/{row:03}.jpg" for row in range(120)])
CONCEPTS = np.array(["=1+1 <b>", *(f"thing {number}" for number in range(31))])
PAIRS = pd.DataFrame({"image": IMAGES[TRUTH.nonzero()[0]], "concept": CONCEPTS[TRUTH.nonzero()[1]]})
SPACES = {"spaces": [{"name": "x", "file": "features.parquet"}], "concepts": CONCEPTS.tolist()}
COMPLETE = {"labels": "labels.csv", "labels_complete": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"image": IMAGES, "features": list(FEATURES)}).to_parquet("features.parquet")
    PAIRS.to_csv("labels.csv", index=False)
    PAIRS.rename(columns={"concept": "tag"}).to_csv("tags.csv", index=False)


def run_steps(**settings):
    """Return the report's section as one line."""
    study = make_plan(layout, load_config(SPACES | settings)).write()
    for shard in study.shards:
        import_features(layout, "x", shard)
    build_catalogue(layout)
    forecast_hours(layout)
    if study.complete:
        draw_sample(layout, *study.complete)
        for method in METHODS:
            simulate_method(layout, method)
        collect_simulations(layout)
    return " ".join(simulation.section(layout, study).body.split())


def basis():
    return tuple(read_csv(layout.hours_forecast).loc[0, ["basis", "photos"]])


def test_the_rules_know_every_method():
    assert tuple(METHODS) == SIMULATED_METHODS


def test_snakemake_simulate_trains_no_model_and_its_hours_follow_from_its_actions():
    settings = SPACES | COMPLETE | {"timings": {"t_f": 5}, "simulation": {"sweep": True}}
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    study = Study(Path.cwd())
    jobs = study.run("simulate")
    assert "simulate_method/hybrid" in jobs
    assert not [job for job in jobs if "models" in job]
    totals = study.table("simulation/totals.csv").set_index("method")["hours"]
    for method in METHODS:
        actions = pd.read_parquet(layout.simulated_actions(method))
        tags, browsed = (actions[actions["mode"] == mode] for mode in ("tag", "browse"))
        seconds = 5.6 * tags["image"].nunique() + 5 * tags["concept"].count()
        seconds += np.where(browsed["present"], 1.4, 0.2).sum()
        assert totals[method] == pytest.approx(seconds / 3600)
        found = actions.loc[actions["present"], ["image", "concept"]]
        assert sorted(found.to_numpy().tolist()) == sorted(PAIRS.to_numpy().tolist())
    sweep = study.table("simulation/sweep.csv").set_index(["parameter", "factor", "method"])
    assert len(sweep) == 6 * 5 * 4
    assert sweep["hours"]["t_s", 2, "tag"] == pytest.approx(totals["tag"] + 120 * 5.6 / 3600)
    assert sweep["hours"]["rho", 2, "hybrid"] == totals["hybrid"]
    assert "If the parameters were different" in layout.simulation_report.read_text()


def test_a_large_collection_is_simulated_on_a_sample_and_says_so(caplog):
    text = run_steps(**COMPLETE, simulation={"max_photos": 50})
    assert "a random sample of 50 of the 120 photos" in text
    assert "a random sample of 50 of the 120" in caplog.text
    assert pd.read_parquet(layout.simulated_actions("tag"))["image"].nunique() == 50
    forecast = read_csv(layout.hours_forecast).set_index("method")["hours"]
    assert forecast["tag"] == pytest.approx((120 * 5.6 + TRUTH.sum() * 6.8) / 3600, abs=1e-5)


def test_a_labelled_folder_is_the_sample_for_the_whole_collection():
    PAIRS[PAIRS["image"].str.startswith("a/")].to_csv("labels.csv", index=False)
    text = run_steps(labels="labels.csv", labels_complete="a", tags="tags.csv")
    assert basis() == ("labels", 40)
    assert "the 40 photos with complete labels" in text
    forecast = read_csv(layout.hours_forecast).set_index("method")["hours"]
    assert forecast["tag"] == pytest.approx(
        3 * (40 * 5.6 + TRUTH[:40].sum() * 6.8) / 3600, abs=1e-5
    )


def write_judgements(rows):
    cells = pd.DataFrame(TRUTH[rows], IMAGES[rows], CONCEPTS).rename_axis("image").astype(int)
    cells.reset_index().melt("image", None, "concept", "present").to_csv("labels.csv", index=False)


@pytest.mark.parametrize(("judged", "expected"), [(25, ("labels", 25)), (5, ("tags", 120))])
def test_a_judged_sample_outranks_tags_unless_it_is_tiny(judged, expected):
    write_judgements(slice(judged))
    assert "should take about" in run_steps(labels="labels.csv", tags="tags.csv")
    assert basis() == expected
    assert not layout.simulated_totals.exists()


def test_photos_that_a_model_chose_are_no_sample(monkeypatch):
    write_judgements(slice(25))
    monkeypatch.setattr(ConceptLabels, "has_ranked_photos", True)
    assert "from your rough tags" in run_steps(labels="labels.csv", tags="tags.csv")


def test_a_list_of_positives_is_no_sample():
    pd.DataFrame({"image": IMAGES[:30], "concept": "dog"}).to_csv("labels.csv", index=False)
    text = run_steps(concepts=["dog"], labels="labels.csv", labels_complete=False)
    assert "from the size of the collection alone" in text


def test_concepts_without_labels_are_left_out_of_the_simulations():
    text = run_steps(**COMPLETE, concepts=[*CONCEPTS[:3].tolist(), "new"])
    assert "for 3 of the 4 concepts" in text
    assert set(read_csv(layout.simulated_browsing)["concept"]) == set(CONCEPTS[:3])
    assert "'=1+1" in layout.simulated_browsing.read_text()


def test_complete_labels_without_a_single_positive():
    Path("labels.csv").write_text("image,concept,present\na/000.jpg,dog,0\n")
    run_steps(**COMPLETE, concepts=["dog"])
    assert read_csv(layout.simulated_totals)["hours"].tolist() == pytest.approx(
        np.array([5.6, 0.2, 5.6, 0.2]) * 120 / 3600, abs=1e-7
    )
