"""Whether a careful person is blamed for a weak model's errors, and how well rates are recovered.

A simulated annotator answers for a random fifth of coco, with no rough tags. The models learn
from those answers, and are then held against them.

Usage: python -m benchmarks.blame [--features classic dinov2]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.in_memory import feature_spaces, model_of
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.labels.annotators import Rates, estimate_rates
from search_or_label.labels.answers import LABELS_FILE, Answers
from search_or_label.models.evidence import Evidence
from search_or_label.papers.yan.simulation import as_perceived, error_chances
from search_or_label.quality.weighing import Belief
from search_or_label.settings.effort import ErrorSettings

ANNOTATORS = {
    "flawless": ErrorSettings(),
    "at random": ErrorSettings(miss_rate=0.15, false_rate=0.05),
    "on hard photos": ErrorSettings(miss_rate=0.15, false_rate=0.05, on_hard_photos=True),
}


def measure(concepts, spaces, errors):
    keys, truth = concepts[0].keys, np.column_stack([concept.present for concept in concepts])
    features = np.hstack([view.photos for view in concepts[0].views])
    said = as_perceived(truth, error_chances(truth, features, errors))
    labels = np.where((keys % 5 == 0)[:, None], said, NOT_JUDGED).astype(np.int8)
    evidence = [replace(Evidence.blank(keys), labels=given) for given in labels.T]
    columns = model_of(spaces, evidence).fit()
    pairs = [(Answers.of(column.evidence.labels), column.best) for column in columns]
    rates = estimate_rates(pairs, keys)
    chances = np.column_stack([Belief.of(*pair, rates).chance for pair in pairs])[labels == PRESENT]
    found = rates.get(LABELS_FILE, Rates())
    return {
        "miss rate": found.miss,
        "false rate": found.false,
        "positives overruled": (chances < 0.5).mean(),
        "their precision": truth[labels == PRESENT].mean(),
        "stated": chances.mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        _, concepts = coco_arrays.read_coco(features, options)
        spaces = feature_spaces(concepts)
        rows = {name: measure(concepts, spaces, errors) for name, errors in ANNOTATORS.items()}
        print(f"\n{features}", pd.DataFrame(rows).round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
