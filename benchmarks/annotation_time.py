"""The hours of each way to complete the labels, and how well 300 labelled photos foretell them.

Usage: python -m benchmarks.annotation_time [mediamill2k] [corel16k] [coco]

Each seed is a run of `snakemake simulate`. Hours are recomputed from its action logs.
"""

import sys
import time

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.coco_study import SEEDS, WORK, coco_settings, data_folder, run_study
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.layout import Layout
from search_or_label.papers.yan.methods import run_method
from search_or_label.workflow.simulations import read_sample


def settings_for(name):
    if name == "coco":
        return coco_settings(web=None, tags=None)
    return {
        "spaces": [{"name": "given", "file": str(data_folder(name) / "features.parquet")}],
        "labels": str(data_folder(name) / "labels.csv"),
        "labels_complete": True,
    }


def hours_of(actions):
    """Equation 3 of Yan et al."""
    t, is_tag = Timings(), actions["mode"] == "tag"
    tagged, browsed = actions[is_tag], actions["present"][~is_tag]
    seconds = t.t_s * tagged["image"].nunique() + t.t_f * tagged["concept"].count()
    return (seconds + t.t_p * browsed.sum() + t.t_n * (~browsed).sum()) / SECONDS_PER_HOUR


def measure(folder, positives):
    results = folder / "results/simulation"
    stated = pd.read_csv(results / "totals.csv").set_index("method")["hours"]
    for method, hours in stated.items():
        actions = pd.read_parquet(results / f"actions/{method}.parquet")
        assert abs(hours_of(actions) - hours) < 1e-4
        assert len(actions[actions["present"]].drop_duplicates(["image", "concept"])) == positives
    forecast = pd.read_csv(results / "forecast.csv").set_index("method")
    return pd.DataFrame(
        {
            "hours": stated,
            "share of tagging": stated / stated["tag"],
            "forecast error": (forecast["hours"] / stated - 1).abs(),
            "in range": stated.between(forecast["low"], forecast["high"]),
        }
    )


def seconds_to_simulate(folder, method):
    job, said, _ = read_sample(Layout(folder))
    with threadpool_limits(1):
        start = time.perf_counter()
        run_method(method, job, said)
    return time.perf_counter() - start


def main():
    for name in sys.argv[1:] or ("mediamill2k", "corel16k", "coco"):
        folder, settings, tables = WORK / f"simulate-{name}", settings_for(name), []
        positives = len(pd.read_csv(settings["labels"]).drop_duplicates())
        for seed in SEEDS:
            run_study(folder, settings | {"seed": seed}, "simulate")
            tables.append(measure(folder, positives))
        by_method = pd.concat(tables).groupby(level=0)
        table = by_method.mean().assign(worst_error=by_method["forecast error"].max())
        print(f"\n{name}\n{table.round(3).to_string()}")
        for method in ("hybrid", "hybrid_paper"):
            print(f"{method} simulates in {seconds_to_simulate(folder, method):.0f} s", flush=True)


if __name__ == "__main__":
    main()
