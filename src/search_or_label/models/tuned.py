"""The default learner, within one feature space. `tuned_fusion` takes it across the spaces."""

from collections.abc import Mapping

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores, SpaceView
from search_or_label.models.from_photos import fit_to_photos
from search_or_label.models.from_web import fit_to_web
from search_or_label.models.parts import (
    INFORMED,
    SHARED,
    kernel_arrays,
    train_zero_shot,
    weight_arrays,
)
from search_or_label.models.tuned_fusion import free_blend
from search_or_label.sampling import FEWEST_EXAMPLES, fold_of


def train(view: SpaceView, evidence: Evidence) -> Scores:
    """Score every photo with the search, tag, annotation and zero-shot models of one space.

    To train many concepts, pass the same `MappedPhotos` as `view.photos` each time.
    """
    space = view.photos
    if not isinstance(space, MappedPhotos):
        space = MappedPhotos(space, evidence.keys)
    free = train_free(space, view, evidence)
    arrays = free | train_informed(space, evidence, free)
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    if min(positive.sum(), negative.sum()) < FEWEST_EXAMPLES:
        return arrays
    if free.keys().isdisjoint(FREE_MODELS) or (positive | negative).all():
        # Then the informed model has learned from the labels alone.
        same = {name: values for name, values in arrays.items() if name.startswith(INFORMED)}
        return arrays | {name.replace(INFORMED, "annotation"): same[name] for name in same}
    return arrays | _train_on_photos("annotation", space, positive, negative, evidence)


def train_free(space: MappedPhotos, view: SpaceView, evidence: Evidence) -> Scores:
    """The part of `train` that no label affects."""
    arrays = kernel_arrays(SHARED, space.basis.kernel)
    if view.web is not None and len(view.web.keys) >= FEWEST_EXAMPLES:
        fit, checks = fit_to_web(space, evidence.keys, view.web, view.background)
        arrays |= _arrays("search", space, fit[:, None], np.zeros(len(space), dtype=int)) | checks
    tagged = evidence.tagged
    if min(tagged.sum(), (~tagged).sum()) >= FEWEST_EXAMPLES:
        arrays |= _train_on_photos("tag", space, tagged, ~tagged, evidence)
    if view.name_vector is not None:
        arrays |= train_zero_shot(space.photos, view.name_vector)
    return arrays


def train_informed(space: MappedPhotos, evidence: Evidence, free: Mapping[str, Floats]) -> Scores:
    """The model behind `best`: any number of labels, and the free models where there are none."""
    if (evidence.labels == NOT_JUDGED).all():
        return {}
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    guide = free_blend(free, evidence)
    return _train_on_photos(INFORMED, space, positive, negative, evidence, guide)


def _train_on_photos(
    model: str,
    space: MappedPhotos,
    positive: Bools,
    negative: Bools,
    evidence: Evidence,
    guide: Floats | None = None,
) -> Scores:
    fit = fit_to_photos(space, evidence.keys, positive, negative, guide)
    versions = np.where(positive | negative, fold_of(evidence.keys), WHOLE)
    return _arrays(model, space, fit.coefficients, versions) | {f"{model}_held_out": fit.held_out}


def _arrays(model: str, space: MappedPhotos, coefficients: Floats, versions: Ints) -> Scores:
    """Score each photo with its version of a model, and keep the last version for new photos."""
    scores = space.scores(coefficients)[np.arange(len(space)), versions]
    return {model: scores} | weight_arrays(model, space.basis.machine(coefficients[:, -1]))
