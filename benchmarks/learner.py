"""The MAP of the tuned learner's models on the coco study, as the mean of three seeds.

Usage: python -m benchmarks.learner [--features classic dinov2 siglip]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.coco_study import SEEDS
from benchmarks.in_memory import feature_spaces, model_of
from search_or_label.cache import Cache
from search_or_label.models.evidence import Evidence
from search_or_label.ranking import average_precision


def precisions(concept, cache):
    """Each model's AP, and that of `best` with less and less evidence."""
    blank, spaces = Evidence.blank(concept.keys), feature_spaces([concept], cache=cache)
    situations = {
        "best": Evidence(concept.keys, concept.present.astype(np.int8), concept.tagged),
        "best, no labels": replace(blank, tagged=concept.tagged),
        "best, no labels or tags": blank,
    }
    scores = {}
    for name, evidence in situations.items():
        fused = model_of(spaces, [evidence], cache=cache).compared(0).scores
        scores = fused | scores | {name: fused["best"]}
    return {name: average_precision(concept.present, values) for name, values in scores.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        rows = []
        for seed in SEEDS:
            _, concepts = coco_arrays.read_coco(features, options, seed)
            cache = Cache()
            rows += [precisions(concept, cache) for concept in concepts]
        print(f"\n{features}\n{pd.DataFrame(rows).mean().round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
