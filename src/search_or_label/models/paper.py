"""The learner of Kennedy et al. 2006: SVMs on balanced samples, fused by averaging."""

import logging
from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import ABSENT, PRESENT, Bools, Floats, Keys, Rows
from search_or_label.models.evidence import MODELS, Evidence, Scores, SpaceView, WebImages
from search_or_label.models.fusion import average, normalise
from search_or_label.models.kernel import Scorer, score_rows
from search_or_label.models.sampling import (
    FEWEST_EXAMPLES,
    FOLDS,
    can_cross_validate,
    folds_of,
    sample,
)
from search_or_label.models.zero_shot import zero_shot_scores

MOST_PER_CLASS = 2000
"""An SVM's cost grows faster than the square of its training set."""

log = logging.getLogger(__name__)


def train(view: SpaceView, evidence: Evidence) -> Scores:
    """Score every photo with the search, tag and annotation models of one space."""
    scores: Scores = {}
    if view.web is not None and len(view.web.keys) >= FEWEST_EXAMPLES:
        scores |= _search_scores(view, view.web, evidence.keys)
    sources = {
        "tag": (evidence.tagged, ~evidence.tagged),
        "annotation": (evidence.labels == PRESENT, evidence.labels == ABSENT),
    }
    for model, (positive, negative) in sources.items():
        if can_cross_validate(positive, negative, evidence.keys):
            scores[model] = out_of_fold_scores(view.photos, positive, negative, evidence.keys)
    if view.name_vector is not None:
        scores["zero_shot"] = zero_shot_scores(view.photos, view.name_vector)
    return scores


def fuse(spaces: Sequence[Scores], evidence: Evidence) -> Scores:
    """Average each model over the spaces, and the models into `best`."""
    fused = {
        model: average(components)
        for model in MODELS
        if (components := [space[model] for space in spaces if model in space])
    }
    if fused:
        fused["best"] = average([normalise(scores) for scores in fused.values()])
    return fused


def out_of_fold_scores(photos: Rows, positive: Bools, negative: Bools, keys: Keys) -> Floats:
    """Score each fold with an SVM trained on the others.

    The margins of different SVMs are not comparable, so each fold is normalised on its own.
    """
    folds = folds_of(keys)
    scores = np.empty(len(keys), dtype=np.float32)
    for fold in range(FOLDS):
        held_out = folds == fold
        svm = _fit_balanced(photos, positive & ~held_out, negative & ~held_out, keys)
        scores[held_out] = normalise(score_rows(svm, photos, np.flatnonzero(held_out)))
    return scores


def _search_scores(view: SpaceView, web: WebImages, photo_keys: Keys) -> Scores:
    everything = np.ones(len(photo_keys), dtype=bool)
    negatives = view.background
    if negatives is None:
        rows = sample(everything, photo_keys, MOST_PER_CLASS)
        negatives = WebImages(view.photos[rows], photo_keys[rows])
    # As many negatives as results, so that the cross-validation has chance at 0.5 for all concepts.
    size = min(len(web.keys), len(negatives.keys), MOST_PER_CLASS)
    chosen = sample(np.ones(len(negatives.keys), dtype=bool), negatives.keys, size)
    examples = np.concatenate([web.features[:size], negatives.features[chosen]])
    keys = np.concatenate([web.keys[:size], negatives.keys[chosen]])
    is_result = np.arange(2 * size) < size

    svm = _fit_balanced(examples, is_result, ~is_result, keys)
    scores = {"search": normalise(score_rows(svm, view.photos, np.flatnonzero(everything)))}
    if can_cross_validate(is_result, ~is_result, keys):
        scores["web_held_out"] = out_of_fold_scores(examples, is_result, ~is_result, keys)
        scores["web_is_result"] = is_result.astype(np.float32)
    return scores


def _fit_balanced(photos: Rows, positive: Bools, negative: Bools, keys: Keys) -> Scorer:
    """Fit to all of the smaller class and as many of the larger, which can be the positives."""
    # scikit-learn takes seconds to import, which the jobs that only fuse should not pay.
    from search_or_label.models.svm import fit_svm

    size = min(int(positive.sum()), int(negative.sum()), MOST_PER_CLASS)
    log.info("SVM on %d each of %d positives, %d negatives", size, positive.sum(), negative.sum())
    return fit_svm(photos[sample(positive, keys, size)], photos[sample(negative, keys, size)])
