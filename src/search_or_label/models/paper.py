"""The learner of Kennedy et al. 2006: SVMs on balanced samples, fused by averaging."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import ABSENT, PRESENT, Bools, Floats, Keys, Rows
from search_or_label.models.concept_model import (
    INTERCEPT,
    ConceptModel,
    average_parts,
    equal_shares,
    in_spaces,
)
from search_or_label.models.cross_fitting import VERSIONS
from search_or_label.models.evidence import MODELS, Evidence, Scores, SpaceView, WebImages
from search_or_label.models.kernel import (
    Kernel,
    KernelMachine,
    Standardiser,
    rbf_kernel,
    score_rows,
)
from search_or_label.models.parts import (
    kernel_arrays,
    parameters_in,
    weight_arrays,
)
from search_or_label.ranking import normalisation, normalise
from search_or_label.sampling import FEWEST_EXAMPLES, PAPER_FOLDS, fold_of, sample

MOST_PER_CLASS = 2000
"""An SVM's cost grows faster than the square of its training set."""

log = logging.getLogger(__name__)


def train_free(view: SpaceView, evidence: Evidence) -> Scores:
    """Score every photo with the search and tag models of one space."""
    scores = _train_three_fold("tag", view.photos, evidence.tagged, ~evidence.tagged, evidence.keys)
    if view.web is not None and len(view.web.keys) >= FEWEST_EXAMPLES:
        scores |= _search_scores(view, view.web, evidence.keys)
    return scores


def train_annotation(photos: Rows, evidence: Evidence) -> Scores:
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    return _train_three_fold("annotation", photos, positive, negative, evidence.keys)


def fuse(spaces: Sequence[Scores], evidence: Evidence) -> ConceptModel:
    """Average each model over the spaces, and the normalised models into `best`."""
    shares = {model: equal_shares(spaces, model) for model in MODELS if in_spaces(spaces, model)}
    weights = {INTERCEPT: 0.0}
    for model, scores in average_parts(spaces, shares, evidence).items():
        mean, factor = normalisation(scores)
        weights[model] = factor / len(shares)
        weights[INTERCEPT] -= mean * weights[model]
    blend = {
        name: np.full(VERSIONS, weight, np.float32) for name, weight in weights.items() if shares
    }
    return ConceptModel(list(map(parameters_in, spaces)), shares, blend, blend)


def _train_three_fold(
    model: str, photos: Rows, positive: Bools, negative: Bools, keys: Keys
) -> Scores:
    if not _can_cross_validate(positive, negative, keys):
        return {}
    scores, svms = _cross_validate(photos, positive, negative, keys)
    arrays = {model: scores}
    for fold, svm in enumerate(svms):
        arrays |= _parameters(f"{model}{fold}", svm)
    return arrays


def _cross_validate(
    photos: Rows, positive: Bools, negative: Bools, keys: Keys
) -> tuple[Floats, list[KernelMachine]]:
    """Score each fold with an SVM trained on the others, and return those SVMs too.

    The margins of different SVMs are not comparable, so each fold is normalised on its own.
    """
    folds = fold_of(keys, PAPER_FOLDS)
    scores = np.empty(len(keys), dtype=np.float32)
    svms = []
    for fold in range(PAPER_FOLDS):
        held_out = folds == fold
        svm = _fit_balanced(photos, positive & ~held_out, negative & ~held_out, keys)
        scores[held_out], normalised = _normalised(svm, photos, held_out)
        svms.append(normalised)
    return scores, svms


def _normalised(svm: KernelMachine, photos: Rows, chosen: Bools) -> tuple[Floats, KernelMachine]:
    """Return the chosen photos' normalised scores, and the SVM rescaled to give them."""
    margins = score_rows(svm, photos, np.flatnonzero(chosen))
    mean, factor = normalisation(margins)
    rescaled = replace(svm, weights=svm.weights * factor, bias=(svm.bias - mean) * factor)
    return normalise(margins), rescaled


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
    search, svm = _normalised(svm, view.photos, everything)
    scores = {"search": search} | _parameters("search", svm)
    if _can_cross_validate(is_result, ~is_result, keys):
        scores["web_held_out"], _ = _cross_validate(examples, is_result, ~is_result, keys)
        scores["web_is_result"] = is_result.astype(np.float32)
    return scores


def _fit_balanced(photos: Rows, positive: Bools, negative: Bools, keys: Keys) -> KernelMachine:
    """Fit to all of the smaller class and as many of the larger, which can be the positives."""
    size = min(int(positive.sum()), int(negative.sum()), MOST_PER_CLASS)
    log.info("SVM on %d each of %d positives, %d negatives", size, positive.sum(), negative.sum())
    return fit_svm(photos[sample(positive, keys, size)], photos[sample(negative, keys, size)])


def fit_svm(positives: Floats, negatives: Floats) -> KernelMachine:
    """Fit to two sets of examples, (n, d) and (m, d), with LIBSVM's defaults: C 1, gamma 1/d."""
    # scikit-learn takes seconds to import, which the jobs that only fuse should not pay.
    from sklearn.svm import SVC

    examples = np.concatenate([positives, negatives])
    present = np.arange(len(examples)) < len(positives)
    standardise = Standardiser.fit(examples)
    gamma = 1 / examples.shape[1]
    standardised = standardise(examples)
    # One matrix product is several times faster than LIBSVM's kernel, which goes pair by pair.
    kernel = rbf_kernel(standardised, standardised, gamma)
    svm = SVC(C=1, kernel="precomputed").fit(kernel, present)
    return KernelMachine(
        Kernel(standardise, standardised[svm.support_], gamma),
        weights=svm.dual_coef_[0].astype(np.float32),
        bias=float(svm.intercept_[0]),
    )


def _can_cross_validate(positive: Bools, negative: Bools, keys: Keys) -> bool:
    """Whether both classes are large enough, and are still there when any one fold is left out."""
    folds = fold_of(keys, PAPER_FOLDS)
    return all(
        members.sum() >= FEWEST_EXAMPLES and len(np.unique(folds[members])) > 1
        for members in (positive, negative)
    )


def _parameters(name: str, svm: KernelMachine) -> Scores:
    return kernel_arrays(name, svm.kernel) | weight_arrays(name, svm)
