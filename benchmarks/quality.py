"""quality.csv against the truth, as a simulated annotator works through the labelling page.

Usage: python -m benchmarks.quality [--features siglip] [--seeds 3] [--flipped 0]

The study is coco with no rough tags and no labels. At each moment the workflow runs, and the
export is compared with the true labels and with what quality.csv says of it.
"""

import argparse
import shutil
import warnings

import pandas as pd
import yaml

from benchmarks import coco_arrays
from benchmarks.annotator import browse_until_done, forget_labels
from benchmarks.coco_study import WORK, coco_truth, link_coco, run_study
from search_or_label import Study
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings, browsing_seconds


def compare(folder, truth):
    """Return a row for each concept."""
    stated = pd.read_csv(folder / "results/quality.csv", index_col="concept")
    tags = Study(folder / "study.yaml").tags()
    tagged = pd.crosstab(tags["image"], tags["concept"]).reindex_like(truth).gt(0)
    hits = (tagged & truth).sum()
    rows = pd.DataFrame({"f1": 2 * hits / (tagged.sum() + truth.sum())})
    for name, true in (("precision", hits / tagged.sum()), ("recall", hits / truth.sum())):
        rows[f"{name} bias"] = stated[name] - true
        rows[f"{name} error"] = rows[f"{name} bias"].abs()
        rows[f"{name} held"] = true.round(4).between(stated[f"{name}_low"], stated[f"{name}_high"])
    return rows.assign(**{"f1 but person": rows["f1"].drop("person")})


def one_study(features, seed, options):
    folder, truth = WORK / f"quality-{features}", coco_truth()[: options.photos]
    if not folder.exists() and (embedded := WORK / f"coco-{features}/results").exists():
        shutil.copytree(embedded, folder / "results")
    link_coco(folder, options.photos, options.web_images)
    forget_labels(folder)
    full = sum(browsing_seconds(len(truth), count, Timings()) for count in truth.sum())
    moments = {"no labels": 0, "5 minutes": 300, "30 minutes": 1800, "a tenth": full / 10}
    settings = {"photos": "photos", "concepts": list(truth), "web": {"folder": "web"}, "seed": seed}
    settings["spaces"], found = coco_arrays.SPACES[features], {}
    for moment, seconds in sorted(moments.items(), key=lambda item: item[1]):
        settings["budget_hours"] = float(seconds / SECONDS_PER_HOUR)
        if seconds:
            (folder / "study.yaml").write_text(yaml.safe_dump(settings))
            browse_until_done(folder, truth, options.flipped)
        run_study(folder, settings, "results/quality.csv", "features")
        found[moment] = compare(folder, truth)
    return pd.concat(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--flipped", type=float, default=0, help="the share of wrong answers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for features in options.features:
        rows = pd.concat(one_study(features, seed, options) for seed in range(options.seeds))
        means = rows.astype(float).groupby(level=0, sort=False).mean()
        print(f"\n{features}\n{means.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
