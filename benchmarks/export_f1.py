"""A new user's walk through the coco study, and how good the exported tags are.

The labels are hidden from the study. After `init` and `run`, a simulated annotator answers the
labelling server for a tenth of the time that browsing everything would take. Then come `run` and
`export`, whose tags are compared with those of the best threshold for each concept.
"""

import argparse
import sys

import numpy as np
import pandas as pd
import yaml

from benchmarks.annotator import browse_until_done, forget_labels
from benchmarks.coco_study import WORK, coco_truth, link_coco, timed
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings, browsing_seconds

COMMAND = [sys.executable, "-m", "search_or_label"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--space", default="dinov2")
    parser.add_argument("--share", type=float, default=0.1, help="of the full browsing time")
    parser.add_argument("--photos", type=int, help="use only the first N photos")
    parser.add_argument("--web-images", type=int, help="use only the first N of each concept")
    options = parser.parse_args()

    folder = WORK / f"export-{options.space}"
    truth = coco_truth()[: options.photos]
    link_coco(folder, options.photos, options.web_images)
    forget_labels(folder)
    full = sum(browsing_seconds(len(truth), count, Timings()) for count in truth.sum())
    step(folder, "init", "photos", "--concepts", *truth, "--web", "web", "--spaces", options.space)
    settings = yaml.safe_load((folder / "study.yaml").read_text())
    settings["budget_hours"] = float(options.share * full / SECONDS_PER_HOUR)
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))

    step(folder, "run")
    print("\nWith no labels:", judge(folder, truth).mean().round(3).to_string(), sep="\n")
    spent = browse_until_done(folder, truth)
    print(f"\nLabelled for {spent / SECONDS_PER_HOUR:.2f} h, {spent / full:.1%} of full browsing.")
    step(folder, "run")
    for aim in ([], ["--precision", "0.9"]):
        table = judge(folder, truth, *aim)
        table.loc["mean"] = table.mean()
        print(f"\nexport {' '.join(aim)}", table.round(3).to_string(), sep="\n")


def step(folder, *words):
    print(f"{words[0]}: {timed([*COMMAND, *words], folder)}", flush=True)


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
        own = tags[tags["concept"] == concept]
        by_model = own["image"][own["source"] == "model"]
        hits = present[own["image"]].sum()
        best = scores[scores["concept"] == concept].set_index("image")["best"]
        rows[concept] = {
            "f1": 2 * hits / (len(own) + present.sum()),
            "best_f1": best_f1(best, present, labels["image"][labels["concept"] == concept]),
            "precision": hits / len(own) if len(own) else np.nan,
            "stated_precision": stated.at[concept, "precision"],
            "recall": hits / present.sum(),
            "stated_recall": stated.at[concept, "recall"],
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
