"""The tags of new photos, which have no rough tags, from a study of coco that has them.

Two thirds of the photos are the collection, of which none, a random tenth, or only half of the
positives are labelled. The other third is new.

Usage: python -m benchmarks.new_photos [--features classic dinov2]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import coco_arrays
from benchmarks.export_f1 import best_f1
from benchmarks.fields import f1
from benchmarks.in_memory import feature_spaces, model_of
from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.cache import Cache
from search_or_label.labels.answers import Answers
from search_or_label.models.concept_model import rescaled
from search_or_label.models.evidence import Evidence
from search_or_label.models.parts import NewPhotos
from search_or_label.papers.budget.trial import is_held_out
from search_or_label.quality.thresholds import cut_scores, final_tags
from search_or_label.quality.weighing import Belief
from search_or_label.ranking import average_precision

PRECISION = 0.8


def measure(concept, labels, cache):
    new = is_held_out(concept.keys)
    shown, present = concept.present[~new], pd.Series(concept.present[new])
    judged = {"none": 0 * shown, "a tenth": np.arange(len(shown)) % 10 == 0}.get(
        labels, shown & (np.arange(len(shown)) % 2 == 0)
    )
    given = np.where(judged, shown, NOT_JUDGED).astype(np.int8)
    evidence = Evidence(concept.keys[~new], given, concept.tagged[~new])
    fitted = model_of(feature_spaces([concept], ~new, cache), [evidence])
    column, model = fitted[0], fitted.detached(0)
    trained, unscaled = column.parts, replace(column.model, parameters=model.parameters)
    photos = NewPhotos([view.photos[new] for view in concept.views])
    best, scores = column.best, model.score_new(photos)
    handpicked = (given == PRESENT) & (labels == "positives")
    cut = cut_scores(best, given, Belief.of(Answers.of(given), best, unsampled=handpicked))
    unbent = model.score_untagged(trained, evidence)
    untagged = rescaled(unbent, model.untagged_scale)
    belief = Belief.of(Answers.of(given), unbent, unsampled=handpicked)
    stated = cut_scores(untagged, given, belief, threshold=cut.threshold)
    strict = cut_scores(untagged, given, belief, PRECISION)
    return {
        "collection AP": average_precision(shown[judged == 0], best[judged == 0]),
        "collection F1": f1(final_tags(best, given, cut.threshold), shown),
        "collection share": (best >= cut.threshold).mean(),
        "new share": (scores >= cut.threshold).mean(),
        "new share, unscaled": (unscaled.score_new(photos) >= cut.threshold).mean(),
        "F1": f1(scores >= cut.threshold, present),
        "F1, unscaled": f1(unscaled.score_new(photos) >= cut.threshold, present),
        "F1, best threshold": best_f1(pd.Series(scores), present, []),
        "precision": present[scores >= cut.threshold].mean(),
        "stated precision": stated.model_precision,
        f"precision when {PRECISION} is asked": present[scores >= strict.threshold].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    coco_arrays.add_arguments(parser)
    options = parser.parse_args()
    for features in options.features:
        _, concepts = coco_arrays.read_coco(features, options)
        cache = Cache()
        table = {
            labels: pd.DataFrame([measure(concept, labels, cache) for concept in concepts]).mean()
            for labels in ("none", "a tenth", "positives")
        }
        print(f"\n{features}\n{pd.DataFrame(table).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
