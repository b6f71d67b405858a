"""The model file's tags for new photos, which have no rough tags, from a study that has them.

Two thirds of coco are the study's photos, of which none, a random tenth, or only half of the
positives are labelled. The other third is new.

Usage: python -m benchmarks.new_photos [--features classic dinov2]
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.coco_study import WORK, coco_settings, coco_truth, link_coco, run_study
from benchmarks.export_f1 import best_f1
from benchmarks.fields import f1
from search_or_label.papers.budget.trial import is_held_out
from search_or_label.settings.study import ExportSettings
from search_or_label.study.folder import StudyFolder
from search_or_label.study.model_export import model_for_new_photos

PRECISION = 0.8


def labels_files(truth):
    """The rows of each case's file."""
    table = truth.rename_axis(index="image").stack().astype(int).rename("present").reset_index()
    places = truth.index.get_indexer(table["image"])
    return {
        "none": None,
        "a tenth": table[places % 10 == 0],
        "half of the positives": table[(places % 2 == 0) & (table["present"] == 1)],
    }


def snapshot_after_a_run(folder, settings, labels):
    if labels is not None:
        labels.to_csv(folder / "labels.csv", index=False)
        settings = settings | {"labels": "labels.csv", "labels_complete": False}
    run_study(folder, settings)
    return StudyFolder(folder / "study.yaml").snapshot()


def measure(snapshot, described, truth):
    """`described` has the new photos' features and regions, which saves embedding them again."""
    row = {}
    for aim, precision in {"": None, f" when {PRECISION} is asked": PRECISION}.items():
        model, _, stated = model_for_new_photos(snapshot, ExportSettings(precision=precision))
        scores = pd.DataFrame(model.decision_function(*described), truth.index, model.by_concept)
        tagged = scores.ge(pd.Series(model.thresholds))
        row[f"F1{aim}"] = f1(tagged, truth).mean()
        row[f"precision{aim}"] = ((tagged & truth).sum() / tagged.sum()).mean()
        row[f"stated precision{aim}"] = stated["model_precision"].mean()
    best = [best_f1(scores[concept], truth[concept], []) for concept in truth]
    return row | {"F1 with the best thresholds": np.mean(best)}


def compare(features, options):
    folder, truth = WORK / f"new-photos-{features}", coco_truth()[: options.photos]
    whole = coco_arrays.described_coco(features, options)
    coco_arrays.reuse_features(folder, features)
    link_coco(folder, options.photos, options.web_images)
    settings = coco_settings(
        photos="photos",
        web={"folder": "web"},
        spaces=coco_arrays.SPACES[features],
        concepts=list(truth),
        labels=None,
        labels_complete=None,
    )
    rows, spaces = np.flatnonzero(is_held_out(whole.library.keys)), whole.collection.spaces
    new = truth.loc[whole.library.images[rows]]
    described = (
        [space.features[rows] for space in spaces],
        [(regions := space.regions()) and regions[rows] for space in spaces],
    )
    for image in new.index:
        (folder / "photos" / image).unlink()
    table = {
        case: measure(snapshot_after_a_run(folder, settings, labels), described, new)
        for case, labels in labels_files(truth.drop(new.index)).items()
    }
    print(f"\n{features}\n{pd.DataFrame(table).round(3).to_string()}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        compare(features, options)


if __name__ == "__main__":
    main()
