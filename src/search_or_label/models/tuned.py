"""The default learner, within one feature space. `tuned_fusion` takes it across the spaces."""

from collections.abc import Sequence

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys
from search_or_label.models import cross_fitting, stored
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import (
    WHOLE,
    CrossFit,
    choose_examples,
    class_weights,
    cross_fit,
    fold_of,
    training_sets,
)
from search_or_label.models.evidence import Evidence, Scores, SpaceView, WebImages
from search_or_label.models.kernel import rbf_kernel
from search_or_label.models.sampling import FEWEST_EXAMPLES
from search_or_label.models.tuned_fusion import Fusion
from search_or_label.models.zero_shot import apply_zero_shot, train_zero_shot

_KERNEL = "kernel"
_PENALTIES = (2.0, 30.0)
_BALANCE = 0.3
_SEARCH_PENALTY = 0.03
_MOST_STAND_INS = 1000
"""The most background images, and the most photos, that a search model takes for negatives."""


def train(view: SpaceView, evidence: Evidence) -> Scores:
    """Score every photo with the search, tag, annotation and zero-shot models of one space.

    To train many concepts, pass the same `MappedPhotos` as `view.photos` each time.
    """
    space = view.photos
    if not isinstance(space, MappedPhotos):
        space = MappedPhotos(space, evidence.keys)
    return train_free(space, view, evidence) | train_labelled(space, evidence)


def train_free(space: MappedPhotos, view: SpaceView, evidence: Evidence) -> Scores:
    """The part of `train` that no label affects."""
    arrays = stored.machine_arrays(_KERNEL, space.basis.machine(np.zeros_like(space.variances)))
    if view.web is not None and len(view.web.keys) >= FEWEST_EXAMPLES:
        arrays |= _train_search(space, view.web, view.background, evidence.keys)
    tagged = evidence.tagged
    if min(tagged.sum(), (~tagged).sum()) >= FEWEST_EXAMPLES:
        arrays |= _train_on_photos("tag", space, tagged, ~tagged, evidence.keys)
    if view.name_vector is not None:
        arrays |= train_zero_shot(space.photos, view.name_vector)
    return arrays


def train_labelled(space: MappedPhotos, evidence: Evidence) -> Scores:
    """The part of `train` that follows the labels."""
    if (evidence.labels == NOT_JUDGED).all():
        return {}
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    arrays = _train_on_photos("labelled", space, positive, negative, evidence.keys)
    # Too few labels make no model worth showing, but they still help `best`.
    if min(positive.sum(), negative.sum()) >= FEWEST_EXAMPLES:
        arrays["annotation"] = arrays["labelled"]
    return arrays


def fuse(spaces: Sequence[Scores], evidence: Evidence) -> Scores:
    """Average each model over the spaces by merit, and weigh the models up into `best`."""
    return Fusion(spaces, evidence).of_collection()


def score_new(spaces: Sequence[Scores], evidence: Evidence, features: Sequence[Floats]) -> Scores:
    """Score photos from outside the collection as `fuse` scores one that nobody has judged."""
    new = [
        apply_models(arrays, kernel_values(arrays, values)) | apply_zero_shot(arrays, values)
        for arrays, values in zip(spaces, features, strict=True)
    ]
    return Fusion(spaces, evidence).of_new_photos(new)


def kernel_values(arrays: Scores, features: Floats) -> Floats:
    """Compare new photos (m, d) with a space's landmarks, which are the same for all concepts."""
    kernel = stored.read_machine(arrays, _KERNEL)
    return rbf_kernel(kernel.standardise(features), kernel.centres, kernel.gamma)


def apply_models(arrays: Scores, kernel: Floats) -> Scores:
    """Score new photos, given as their `kernel_values`, with the models fitted in a space."""
    return {
        model: kernel @ arrays[f"{model}.weights"] + arrays[f"{model}.bias"]
        for model in ("search", "tag", "labelled")
        if model in arrays
    }


def _train_on_photos(
    model: str, space: MappedPhotos, positive: Bools, negative: Bools, keys: Keys
) -> Scores:
    rows, _ = choose_examples(positive, negative, keys)
    targets, folds = positive[rows].astype(np.float32), fold_of(keys[rows])
    weights = training_sets(folds).astype(np.float32)
    for column in weights.T:
        column[column > 0] = class_weights(targets[column > 0], _BALANCE)
    fit = cross_fit(space, space[rows], targets, folds, weights, _PENALTIES)
    versions = np.where(positive | negative, fold_of(keys), WHOLE)
    return _arrays(model, space, fit, versions) | {f"{model}_held_out": fit.held_out}


def _train_search(
    space: MappedPhotos, web: WebImages, background: WebImages | None, keys: Keys
) -> Scores:
    """Set the results against the background, and against the collection itself.

    The background cancels what all web images share, and the photos what sets them apart from it.
    """
    most = cross_fitting.MOST_PER_CLASS
    stand_ins = space.reference[:_MOST_STAND_INS]
    groups = [(space.basis(web.features[:most]), web.keys[:most])]
    if background is not None:
        chosen = np.argsort(background.keys)[:_MOST_STAND_INS]
        groups.append((space.basis(background.features[chosen]), background.keys[chosen]))
    groups.append((space[stand_ins], keys[stand_ins]))
    coordinates, example_keys = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    group = np.repeat(np.arange(len(groups)), [len(part) for part, _ in groups])
    targets, folds = (group == 0).astype(np.float32), fold_of(example_keys)
    group_weights = np.append(1, np.full(len(groups) - 1, 1.0)) / np.bincount(group)
    weights = training_sets(folds) * group_weights[group, None]
    fit = cross_fit(space, coordinates, targets, folds, weights, [_SEARCH_PENALTY])

    # As many negatives as results, so that the cross-validation has chance at 0.5 for all concepts.
    size = np.bincount(group)[:2].min()
    balanced = np.concatenate([np.flatnonzero(group == index)[:size] for index in (0, 1)])
    return _arrays("search", space, fit, np.full(len(keys), WHOLE)) | {
        "search_held_out": fit.held_out[:, WHOLE],
        "search_targets": targets,
        "web_held_out": fit.held_out[balanced, WHOLE],
        "web_is_result": targets[balanced],
    }


def _arrays(model: str, space: MappedPhotos, fit: CrossFit, versions: Ints) -> Scores:
    """Score each photo with its version of a model, and keep the whole version for new photos."""
    scores = space.scores(fit.coefficients)
    whole = space.basis.machine(fit.coefficients[:, WHOLE])
    return {model: scores[np.arange(len(space)), versions]} | stored.weight_arrays(model, whole)
