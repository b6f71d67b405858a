"""A new user's walk through the coco study, and how good the exported tags are.

The labels are hidden from the study. After `init` and `run`, a simulated annotator answers the
labelling server for a tenth of the time that browsing everything would take. Then come `run` and
`export`, whose tags are compared with those of the best threshold for each concept.

Usage: python -m benchmarks.export_f1 [--flipped 0 0.02 0.1]
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
import yaml

from benchmarks.annotator import browse_until_done, forget_labels
from benchmarks.coco_arrays import reuse_features
from benchmarks.coco_study import WORK, coco_truth, link_coco, timed
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings, browsing_seconds

COMMAND = [sys.executable, "-m", "search_or_label"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--space", default="dinov2")
    parser.add_argument("--share", type=float, default=0.1, help="of the full browsing time")
    parser.add_argument("--flipped", type=float, nargs="+", default=[0], help="shares of answers")
    parser.add_argument("--photos", type=int, help="use only the first N photos")
    parser.add_argument("--web-images", type=int, help="use only the first N of each concept")
    options = parser.parse_args()

    folder = WORK / f"export-{options.space}"
    truth = coco_truth()[: options.photos]
    reuse_features(folder, options.space)
    link_coco(folder, options.photos, options.web_images)
    full = sum(browsing_seconds(len(truth), count, Timings()) for count in truth.sum())
    for flipped in options.flipped:
        forget_labels(folder)
        step(
            folder,
            "init",
            "photos",
            "--concepts",
            *truth,
            "--web",
            "web",
            "--spaces",
            options.space,
        )
        configure(folder, budget_hours=float(options.share * full / SECONDS_PER_HOUR))
        step(folder, "run")
        rows = {"no labels": judge(folder, truth).mean()}
        spent = browse_until_done(folder, truth, flipped)
        step(folder, "run")
        for answers, aim in product(("stand", "weigh"), ([], ["--precision", "0.9"])):
            configure(folder, answers=answers)
            rows[" ".join([answers, *aim])] = judge(folder, truth, *aim).mean()
        print(f"\n{flipped:.0%} flipped, in {spent / SECONDS_PER_HOUR:.2f} h ({spent / full:.1%})")
        print(pd.DataFrame(rows).round(3).to_string())
        print(pd.read_csv(folder / "results/annotators.csv").to_string(), end="\n\n", flush=True)


def configure(folder, **changes):
    settings = yaml.safe_load((folder / "study.yaml").read_text())
    (folder / "study.yaml").write_text(yaml.safe_dump(settings | changes))


def step(folder, *words):
    cost = timed([*COMMAND, *words], folder)
    if words[0] == "run":
        print(f"run: {cost}", flush=True)


def judge(folder, truth, *options):
    """Export, and measure each concept's tags against the truth."""
    step(folder, "export", *options)
    step(folder, "export", "--format", "labels")
    tags, labels, stated = (
        pd.read_csv(folder / f"exports/{name}.csv")
        for name in ("tags", "labels", "tags.thresholds")
    )
    stated = stated.set_index("concept")
    scores = pd.read_parquet(folder / "results/scores", columns=["image", "concept", "best"])
    rows = {}
    for concept, present in truth.items():
        given = tags[tags["concept"] == concept]
        by_model = given["image"][given["source"] == "model"]
        hits = present[given["image"]].sum()
        best = scores[scores["concept"] == concept].set_index("image")["best"]
        marked = labels["image"][(labels["concept"] == concept) & (labels["present"] == 1)]
        rows[concept] = {
            "f1": 2 * hits / (len(given) + present.sum()),
            "best_f1": best_f1(best, present, labels["image"][labels["concept"] == concept]),
            "precision": hits / len(given) if len(given) else np.nan,
            "stated_precision": stated.at[concept, "precision"],
            "recall": hits / present.sum(),
            "stated_recall": stated.at[concept, "recall"],
            "overruled": (~marked.isin(given["image"])).mean(),
            "model_tags": len(by_model),
            "their_precision": present[by_model].mean(),
        }
    return pd.DataFrame(rows).T


def best_f1(scores, present, judged):
    """The F1 of the best threshold, chosen with hindsight. People's labels stand, as in export."""
    ranked = present[scores.drop(judged).sort_values(ascending=False).index]
    confirmed = present[judged].sum()
    hits = confirmed + np.append(0, ranked.cumsum())
    return (2 * hits / (confirmed + np.arange(len(hits)) + present.sum())).max()


if __name__ == "__main__":
    main()
