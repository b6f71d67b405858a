"""Labelling through the server against the budget simulation, for the same hours.

Usage: python -m benchmarks.labelling_accuracy [--features dinov2]

A simulated annotator works on the two thirds of coco that the simulation may ask about, starting
with no labels and no tags. Then the other third is added, and the workflow scores it.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import budget, coco_arrays
from benchmarks.annotator import browse_until_done, forget_labels
from benchmarks.coco_study import WORK, coco_truth, link_coco, run_study
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.papers.budget.simulation import BudgetSimulation
from search_or_label.ranking import average_precision

SHARE = 0.1


def compare(features, options):
    images, concepts = coco_arrays.read_coco(features, options)
    trial = budget.trial_without_tags(concepts)
    simulation = BudgetSimulation(trial, Timings())
    truth, held_out = coco_truth(), np.take(images, trial.held_out)

    folder = WORK / f"labelling-{features}"
    coco_arrays.reuse_features(folder, features)
    link_coco(folder, options.photos, options.web_images)
    forget_labels(folder)
    for image in held_out:
        (folder / "photos" / image).unlink()
    settings = {
        "photos": "photos",
        "concepts": list(truth),
        "web": {"folder": "web"},
        "spaces": coco_arrays.SPACES[features],
        "budget_hours": SHARE * simulation.full_hours,
    }
    run_study(folder, settings)
    share = browse_until_done(folder, truth) / SECONDS_PER_HOUR / simulation.full_hours
    link_coco(folder, options.photos, options.web_images)
    run_study(folder, settings)

    scores = pd.read_parquet(folder / "results/scores", columns=["image", "concept", "best"])
    best = scores.pivot(index="image", columns="concept", values="best").loc[held_out]
    served = np.mean([average_precision(truth[c][held_out].to_numpy(), best[c]) for c in truth])
    curve, _ = simulation.curve(simulation.ask_by_policy(share)[0], [share])
    before, simulated = curve["map"]
    print(
        f"{features}, after {share:.1%} of the hours: MAP {served:.3f} through the server, "
        f"{simulated:.3f} in the simulation, {before:.3f} with no labels",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        compare(features, options)


if __name__ == "__main__":
    main()
