"""Learning what a concept looks like from the regions of judged photos.

A yes says that some region shows it, but not which (multiple-instance learning). So the fit takes
turns, as mi-SVM does: each photo puts forward the region that scores highest, and a ridge
regression learns to tell those of a yes from those of a no. The name chooses the first ones, and a
box narrows the choice.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import ABSENT, PRESENT, Arrays, Bools, Floats, Ints, Keys
from search_or_label.features.regions import CELLS, RegionRows, Regions, in_blocks
from search_or_label.library.boxes import overlapping
from search_or_label.models.cross_fitting import (
    HELD_OUT_SETS,
    VERSION_SETS,
    WHOLE,
    choose_examples,
    training_sets,
    witnesses,
)
from search_or_label.models.evidence import Evidence
from search_or_label.models.linear import SQUARED, fit_linear
from search_or_label.ranking import highest, normalise
from search_or_label.sampling import fold_of, sample

FEWEST_LOOKED_INTO, _SHARE_LOOKED_INTO = 4000, 0.02
_SAMPLED_TILES = 1024
_MOST_PER_CLASS = 1000
_AGREEMENT = 0.5
"""A correlation."""
_ROUNDS = 3
_PENALTY = 4.0
_SHRINKAGE = 1.0
"""Directions in which regions vary less than this times the average are not stretched further."""
_LEARNT_AGAINST_THE_NAME = 0.5


@dataclass(frozen=True)
class RegionBasis:
    """A collection's regions, whitened, so that what sets a few apart counts for most.

    Attributes:
        sampled: The frames that stand for the collection. `sample` has their regions.
        axes: (d, d) From a vector less the `mean` to uncorrelated coordinates.
    """

    regions: RegionRows
    sampled: Ints
    sample: Regions
    mean: Floats
    covariance: Floats
    axes: Floats

    @classmethod
    def of(cls, regions: RegionRows, arrays: Arrays) -> Self:
        """`arrays` are those of `fit_region_basis`."""
        return cls(regions, sample=regions[arrays["sampled"]], **arrays)

    def spreads(self, directions: Floats) -> Floats:
        """(k,) The standard deviation of the regions' products with `directions` (d, k)."""
        variances = np.einsum("ij,ij->j", self.covariance @ directions, directions)
        return np.sqrt(variances.clip(min=1e-24))


def fit_region_basis(regions: RegionRows, keys: Keys) -> Arrays:
    count = round(_SAMPLED_TILES / regions.counts.mean())
    sampled = np.sort(sample(np.ones(len(keys), dtype=bool), keys, count))
    some = regions[sampled]
    vectors = some.vectors(np.arange(len(CELLS) * len(some.tiles)))
    mean = vectors.mean(axis=0)
    vectors -= mean
    covariance = vectors.T @ vectors / len(vectors)
    variances, axes = np.linalg.eigh(covariance)
    stretched = variances + _SHRINKAGE * variances.mean() + 1e-12
    # As in the basis of whole photos, coordinates have a mean squared length of 1.
    axes /= np.sqrt(stretched * max((variances / stretched).sum(), 1e-6))
    return {"sampled": sampled, "mean": mean, "covariance": covariance, "axes": axes}


def most_looked_into(frames: int) -> int:
    """Of a large collection, only the regions of so many of the likeliest frames are read."""
    return max(FEWEST_LOOKED_INTO, round(_SHARE_LOOKED_INTO * frames))


class RegionFit(NamedTuple):
    """A model's versions. Each gives the frames scores of about mean 0 and spread 1.

    Attributes:
        directions, biases: (d, VERSIONS) and (VERSIONS,). A frame scores as its best region does.
        scores: (frames,) Each by the version that does not know its label.
        held_out: As in `CrossFit`, for the examples of the sampled labels.
    """

    directions: Floats
    biases: Floats
    scores: Floats
    held_out: Floats


def fit_to_regions(
    basis: RegionBasis, evidence: Evidence, name: Floats | None, rough: Floats
) -> RegionFit:
    """Fit a model to all the labels, of which at least one is a yes.

    Args:
        basis: Of the space.
        evidence: By frame.
        name: (d,) The name's direction, with a length that says how far it is trusted, up to 1.
        rough: (frames,) Other models' scores, which say where a look at the regions can matter.
    """
    keys, labels = evidence.keys, evidence.sampled.labels
    positive, negative = evidence.labels == PRESENT, evidence.labels == ABSENT
    taught, _ = choose_examples(positive, negative, keys, _MOST_PER_CLASS)
    examples = basis.regions[taught]
    directions = _alternate(basis, examples, taught, evidence, name)

    of_sample = basis.sample.highest(basis.sample.products(directions))
    spreads = of_sample.std(axis=0)
    factors = (spreads > 1e-9) / spreads.clip(min=1e-9)
    directions, biases = directions * factors, -of_sample.mean(axis=0) * factors

    tested, _ = choose_examples(labels == PRESENT, labels == ABSENT, keys)
    judged = np.union1d(taught, tested)
    by_set = _scores(basis.regions, judged, directions) + biases
    folds, last = fold_of(keys[judged]), VERSION_SETS[WHOLE]
    scores = _expected(of_sample[:, last] * factors[last] + biases[last], basis.sampled, rough)
    likeliest = np.setdiff1d(
        _worth_a_look(rough, positive, basis.sampled, of_sample[:, last]), judged
    )
    scores[likeliest] = (
        _scores(basis.regions, likeliest, directions[:, [last]])[:, 0] + biases[last]
    )
    scores[judged] = by_set[np.arange(len(judged)), VERSION_SETS[folds]]
    places = np.searchsorted(judged, tested)
    held_out = np.take_along_axis(by_set[places], HELD_OUT_SETS.T[folds[places]], axis=1)
    return RegionFit(directions[:, VERSION_SETS], biases[VERSION_SETS], scores, held_out)


def _alternate(
    basis: RegionBasis, examples: Regions, rows: Ints, evidence: Evidence, name: Floats | None
) -> Floats:
    """Return (d, sets). Each training set chooses its own regions, so none learns from another."""
    present, sets = evidence.labels[rows] == PRESENT, training_sets(fold_of(evidence.keys[rows]))
    sets &= (sets & present[:, None]).any(axis=0)
    photos = (rows if evidence.owners is None else evidence.owners[rows])[examples.frames]
    is_meant = _meant(examples, rows, photos, evidence)
    is_present, is_known = present[examples.frames], sets[examples.frames]

    guide = np.where(is_meant, 0, -np.inf).astype(np.float32)[:, None]
    if name is not None:
        trust, spread = np.linalg.norm(name), basis.spreads(name[:, None])
        guide += examples.products(name[:, None]) * (trust / spread)
    # Before there is a model, all that a yes may mean stands in for the region that it does mean.
    candidates = np.flatnonzero(is_meant & is_present)
    shares = is_known[candidates] / np.bincount(photos[candidates])[photos[candidates], None]
    directions = basis.axes @ (basis.axes.T @ _weighted_sums(basis, examples, candidates, shares))

    chosen = np.zeros(is_known.shape, dtype=bool)
    for _ in range(_ROUNDS):
        learnt = examples.products(directions / basis.spreads(directions))
        earlier, chosen = chosen, witnesses(guide + _LEARNT_AGAINST_THE_NAME * learnt, photos)
        # A wrong region that has been put down must stay down, so the last round's count too.
        denied = (chosen + 1.0 * earlier) / (1 + earlier.any())
        weights = np.where(is_present[:, None], chosen, denied) * is_known
        used = np.flatnonzero(weights.any(axis=1))
        design = (examples.vectors(used) - basis.mean) @ basis.axes
        penalties = np.full((len(basis.mean), 1), _PENALTY)
        directions = basis.axes @ fit_linear(
            SQUARED, design, is_present[used], weights[used], penalties
        )
    return directions


def _meant(examples: Regions, rows: Ints, photos: Ints, evidence: Evidence) -> Bools:
    """(regions,) Those that a label is about: all of its photo's, unless it came with a box."""
    is_meant, boxed = np.ones(len(photos), dtype=bool), evidence.boxes
    place_of = {row: place for place, row in enumerate(rows.tolist())}
    spans = [
        (examples.of_frame(place_of[row]), box)
        for row, box in zip(boxed.rows.tolist(), boxed.boxes, strict=True)
        if row in place_of
    ]
    is_meant &= ~np.isin(photos, [photos[span.start] for span, _ in spans])
    for span, box in spans:
        is_meant[span] |= overlapping(examples.boxes[span], box)
    return is_meant


def _weighted_sums(basis: RegionBasis, examples: Regions, rows: Ints, weights: Floats) -> Floats:
    """Return (d, k): sums of these regions' vectors less the mean, with `weights` (rows, k)."""
    blocks = np.array_split(np.arange(len(rows)), 1 + len(rows) // _SAMPLED_TILES)
    weights = weights.astype(np.float32)
    sums = [(examples.vectors(rows[block]) - basis.mean).T @ weights[block] for block in blocks]
    return np.sum(sums, axis=0)


def _scores(regions: RegionRows, frames: Ints, directions: Floats) -> Floats:
    blocks = (block.highest(block.products(directions)) for block in in_blocks(regions, frames))
    return np.concatenate([np.empty((0, directions.shape[1]), dtype=np.float32), *blocks])


def _worth_a_look(rough: Floats, finds: Bools, sampled: Ints, of_sample: Floats) -> Ints:
    """The likeliest frames by `rough`, if that has shown that it can tell. Otherwise all.

    It cannot for a concept that has only a few boxes and a name that means nothing.
    """
    count = most_looked_into(len(rough))
    ranks_the_finds = np.sum(rough >= np.median(rough[finds])) <= 2 * count
    agrees = normalise(rough[sampled]) @ normalise(of_sample) >= _AGREEMENT * len(sampled)
    return highest(rough, count) if ranks_the_finds or agrees else np.arange(len(rough))


def _expected(of_sample: Floats, sampled: Ints, rough: Floats) -> Floats:
    """What each frame would score, by a line through the sample."""
    centred = rough - rough[sampled].mean()
    slope = of_sample @ centred[sampled] / max(np.square(centred[sampled]).sum(), 1e-9)
    return (slope * centred).astype(np.float32)
