"""`snakemake budget`, as a run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score


def test_the_curve_follows_from_the_actions_and_the_scores(study):
    assert {"simulate_budget", "plot_budget", "write_report"} <= study.run("budget")
    curve = study.table("budget/curve.csv")
    assert {"default", "top_ranked", "random_photos", "concepts_oracle"} <= set(curve["policy"])
    actions, scores = (
        pd.read_parquet(study / f"results/budget/{n}.parquet") for n in ("actions", "scores")
    )
    assert set(actions["image"]).isdisjoint(scores["image"])
    assert not actions.duplicated(["image", "concept"]).any()

    truth = set(pd.read_csv(study / "labels.csv").itertuples(index=False, name=None))
    pairs = actions[["image", "concept"]].itertuples(index=False, name=None)
    assert list(actions["present"]) == [pair in truth for pair in pairs]
    last = curve.query("policy == 'default'").iloc[-1]
    assert last["hours"] == pytest.approx(np.where(actions["present"], 1.4, 0.2).sum() / 3600)
    full = [
        average_precision_score([(image, name) in truth for image in rows["image"]], rows["score"])
        for name, rows in scores.query("at == 'full'").groupby("concept")
    ]
    assert last["map"] / last["map_share"] == pytest.approx(np.mean(full))
    assert "What a budget buys" in (study / "results/report.html").read_text()

    study.configure(timings={"t_n": 0.4})
    assert "simulate_budget" in study.run("--dry-run")


def test_without_complete_labels_it_says_what_it_needs(study):
    study.configure(labels=None, labels_complete=None)
    assert "simulates labelling from complete labels" in study.attempt("budget").stdout
