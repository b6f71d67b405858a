"""The default learner, within one feature space. `tuned_fusion` takes it across the spaces."""

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.cross_fitting import VERSIONS, WHOLE
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores, SpaceView
from search_or_label.models.from_handpicked import fit_to_handpicked
from search_or_label.models.from_photos import fit_to_photos
from search_or_label.models.from_regions import fit_to_regions
from search_or_label.models.from_web import fit_to_web
from search_or_label.models.names_in_regions import share_of_the_best
from search_or_label.models.parts import HANDPICKED, INFORMED, REGIONAL, weight_arrays
from search_or_label.models.spaces import FeatureSpace
from search_or_label.models.tuned_fusion import free_blend, free_shares
from search_or_label.sampling import FEWEST_EXAMPLES, fold_of

_REGIONS_FOR_HALF_THE_CLAIM, _FINDS_FOR_HALF_THE_CLAIM, _FINDS_A_BOX_IS_WORTH = 25, 2, 3
"""These set the regional model's *claim*: its share of `best` until the labels say otherwise."""


def train_free(space: MappedPhotos, view: SpaceView, evidence: Evidence) -> Scores:
    """The search and tag models, which no label affects."""
    arrays: Scores = {}
    if view.web is not None and len(view.web.keys) >= FEWEST_EXAMPLES:
        fit, checks = fit_to_web(space, evidence.keys, view.web, view.background)
        arrays |= _arrays("search", space, fit[:, None], np.zeros(len(space), dtype=int)) | checks
    tagged = evidence.tagged
    if min(tagged.sum(), (~tagged).sum()) >= FEWEST_EXAMPLES:
        arrays |= _train_on_photos("tag", space, tagged, ~tagged, evidence)
    return arrays


def train_informed(space: MappedPhotos, evidence: Evidence, free: Scores) -> Scores:
    """The model behind `best`: any number of labels, and the free models where there are none."""
    sampled = evidence.sampled
    if not sampled.has_labels:
        return {}
    positive, negative = sampled.labels == PRESENT, sampled.labels == ABSENT
    guide = free_blend([free], free, sampled)
    return _train_on_photos(INFORMED, space, positive, negative, sampled, guide)


def train_regional(space: FeatureSpace, evidence: Evidence, trained: Scores) -> Scores:
    """The model of what the concept looks like, wherever in a photo it is. It needs a yes."""
    if not (evidence.labels == PRESENT).any() or (basis := space.region_basis) is None:
        return {}
    name, use_of_parts = trained.get("zero_shot.direction"), 1.0
    if name is not None:
        trust = free_shares([trained], trained, evidence)["zero_shot"]
        name = name * (trust / np.linalg.norm(name))
        if "zero_shot.regions" in trained:
            # Where the name has found that the concept fills its photos, their parts add little.
            share = trained["zero_shot.regions"][0] / share_of_the_best(basis.regions)
            use_of_parts = 1 - trust * (1 - share)
    others = [trained[part] for part in (*FREE_MODELS, INFORMED) if part in trained]
    rough = np.sum([np.zeros(len(evidence.keys)), *others], axis=0)
    fit = fit_to_regions(basis, evidence, name, rough)
    most = share_of_the_best(basis.regions, _REGIONS_FOR_HALF_THE_CLAIM)
    return {
        REGIONAL: fit.scores,
        f"{REGIONAL}_held_out": fit.held_out,
        f"{REGIONAL}_directions": fit.directions,
        f"{REGIONAL}_claim": most * _earned(evidence, use_of_parts, basis.regions.counts.max() > 1),
        f"{REGIONAL}.direction": fit.directions[:, WHOLE],
        f"{REGIONAL}.bias": fit.biases[WHOLE],
    }


def _earned(evidence: Evidence, use_of_parts: float, has_tiles: bool) -> Floats:
    """(VERSIONS,) How much of its claim the finds that each version knows have earned."""

    def known(by_frame: Floats) -> Floats:
        return by_frame.sum() - np.bincount(fold_of(evidence.keys), by_frame, VERSIONS)

    # Unless things are small, a plain handpicked yes is left to the part that moves its likes.
    finds = 1.0 * ((evidence if has_tiles else evidence.sampled).labels == PRESENT)
    finds[evidence.boxes.rows[evidence.boxes.present]] = _FINDS_A_BOX_IS_WORTH
    if evidence.owners is not None:
        finds /= np.bincount(evidence.owners + 1)[evidence.owners + 1]
    is_known_to_be_small = known(1.0 * (evidence.has_small_box & (finds > 0))) > 0
    count = known(finds)
    return (
        np.where(is_known_to_be_small, 1, use_of_parts)
        * count
        / (count + _FINDS_FOR_HALF_THE_CLAIM)
    )


def train_handpicked(space: MappedPhotos, evidence: Evidence, trained: Scores) -> Scores:
    """How the handpicked labels move the scores of the parts that are `trained` so far."""
    labels = evidence.handpicked_labels
    is_left_to_regions = evidence.has_small_box & ((REGIONAL in trained) | (labels == ABSENT))
    labels = np.where(is_left_to_regions, NOT_JUDGED, labels)
    positive, negative = labels == PRESENT, labels == ABSENT
    if not (positive.any() or negative.any()):
        return {}
    versions = np.where(positive | negative, fold_of(evidence.keys), WHOLE)
    ranking = trained[INFORMED] if INFORMED in trained else free_blend([trained], trained, evidence)
    fits = fit_to_handpicked(space, evidence.keys, positive, negative, ranking)
    return _arrays(HANDPICKED, space, fits, versions)


def train_annotation(space: MappedPhotos, evidence: Evidence, trained: Scores) -> Scores:
    """The model of the labels alone, which the papers' tables compare with. `best` needs none."""
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    if min(positive.sum(), negative.sum()) < FEWEST_EXAMPLES:
        return {}
    is_unguided = trained.keys().isdisjoint(FREE_MODELS) or (positive | negative).all()
    if is_unguided and HANDPICKED not in trained:
        # Then the informed model has learned from the labels alone.
        same = [name for name in trained if name.startswith(INFORMED)]
        return {name.replace(INFORMED, "annotation"): trained[name] for name in same}
    return _train_on_photos("annotation", space, positive, negative, evidence)


def _train_on_photos(
    model: str,
    space: MappedPhotos,
    positive: Bools,
    negative: Bools,
    evidence: Evidence,
    guide: Floats | None = None,
) -> Scores:
    fit = fit_to_photos(space, evidence.keys, positive, negative, guide, evidence.owners)
    versions = np.where(positive | negative, fold_of(evidence.keys), WHOLE)
    return _arrays(model, space, fit.coefficients, versions) | {f"{model}_held_out": fit.held_out}


def _arrays(model: str, space: MappedPhotos, coefficients: Floats, versions: Ints) -> Scores:
    """Score each photo with its version of a model, and keep the last version for new photos."""
    scores = space.scores(coefficients, versions)
    return {model: scores} | weight_arrays(model, space.basis.machine(coefficients[:, -1]))
