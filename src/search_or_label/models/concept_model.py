"""One concept's column of the model. Every score that the product gives comes from this type.

Each part is averaged over the feature spaces, and `best` is a weighted sum of those averages.
The learners differ only in how they find the parts and the weights. Each weight has one value
for each of the versions of `cross_fitting`, so that no photo's label sways its own score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import logit

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints
from search_or_label.models.cross_fitting import VERSIONS, WHOLE
from search_or_label.models.evidence import MODELS, Evidence, Scores
from search_or_label.models.parts import HANDPICKED, REGIONAL, NewPhotos
from search_or_label.sampling import fold_of

OWN_TAG, MACHINE, INTERCEPT = "own_tag", "machine", "intercept"

_SCALE_POINTS = 200


@dataclass(frozen=True)
class ConceptModel:
    parameters: Sequence[Scores]
    """For each space, its parts as functions of the features."""
    shares: Mapping[str, Floats]
    """For each part, (VERSIONS, spaces that have it): the weights of its average."""
    blend: Mapping[str, Floats]
    """(VERSIONS,) The weight in `best` of some parts, of `own_evidence`, and of `INTERCEPT`."""
    untagged_blend: Mapping[str, Floats]
    """The same, for photos of which nothing is known but their features."""
    untagged_scale: Floats = field(default_factory=lambda: np.zeros((2, 1)))
    """(2, points) Rising values of that blend, and the values of `best` that they match."""

    def score_collection(self, spaces: Sequence[Scores], evidence: Evidence) -> Scores:
        """Return each of `MODELS` that exists, and `best`, from what the learner gave a space."""
        if not self.blend:
            return {}
        parts = average_parts(spaces, self.shares, evidence)
        best = _blended(parts | own_evidence(evidence), self.blend, evidence)
        return {model: parts[model] for model in MODELS if model in parts} | {"best": best}

    def handpicked_moves(self, spaces: Sequence[Scores], evidence: Evidence) -> Floats:
        """What that part adds to `best`."""
        part = average_parts(spaces, {HANDPICKED: self.shares[HANDPICKED]}, evidence)
        return part[HANDPICKED] * self.blend[HANDPICKED][WHOLE]

    def region_directions(self, spaces: Sequence[Scores], space: int) -> Floats | None:
        """(d, VERSIONS) What a region of one space adds to `best` is its product with these."""
        own, by_part = spaces[space], {}
        if "zero_shot.regions" in own:
            share, factor = own["zero_shot.regions"][0], own["zero_shot.normalisation"][1]
            by_part["zero_shot"] = own["zero_shot.direction"][:, None] * (share * factor)
        if REGIONAL in own:
            by_part[REGIONAL] = own[f"{REGIONAL}_directions"]
        terms = [
            directions
            * self.blend[part]
            * self.shares[part][:, len(in_spaces(spaces[:space], part))]
            for part, directions in by_part.items()
        ]
        return np.sum(terms, axis=0) if terms else None

    def score_untagged(self, spaces: Sequence[Scores], evidence: Evidence | None) -> Floats:
        """Blend the parts with no knowledge of rough tags. `evidence` is None for new photos."""
        return _blended(average_parts(spaces, self.shares, evidence), self.untagged_blend, evidence)

    def score_new(self, photos: NewPhotos, tagged: Bools | None = None) -> Floats:
        """Return `best` for photos from outside the collection, or NaN if nothing was learnt."""
        if not self.shares:
            return np.full(len(photos.spaces[0]), np.nan, dtype=np.float32)
        spaces = [photos.score_parts(*space) for space in enumerate(self.parameters)]
        if tagged is None:
            return rescaled(self.score_untagged(spaces, None), self.untagged_scale)
        parts = average_parts(spaces, self.shares, None) | {OWN_TAG: tagged * np.float32(1)}
        return _blended(parts, self.blend, None)

    def lacks_evidence_of_new_photos(self, evidence: Evidence) -> bool:
        """Whether `best` draws on rough tags or machines' answers, which new photos have not."""
        has_own = evidence.tagged.any() or len(evidence.machines) > 0
        return bool(has_own and self.shares and OWN_TAG in self.blend)

    def on_one_scale(self, spaces: Sequence[Scores], evidence: Evidence) -> Self:
        """Give untagged photos the scale of `best`, so that a threshold passes the same share.

        A photo's own tag lifts it far above what its looks alone could. A threshold that suits
        the collection would therefore pass few of the photos that come with no tags.
        """
        if not self.lacks_evidence_of_new_photos(evidence):
            return self
        both = [
            self.score_untagged(spaces, evidence),
            self.score_collection(spaces, evidence)["best"],
        ]
        # Thresholds lie near the top, so the points crowd there.
        shares = 1 - np.geomspace(1, 1 / len(evidence.keys), _SCALE_POINTS)
        return replace(self, untagged_scale=np.quantile(both, shares, axis=1).T)

    def to_arrays(self) -> Scores:
        groups = {name: getattr(self, name) for name in ("shares", "blend", "untagged_blend")}
        groups |= {f"space{space}": group for space, group in enumerate(self.parameters)}
        arrays = {f"{key}:{name}": group[name] for key, group in groups.items() for name in group}
        return arrays | {
            "untagged_scale": self.untagged_scale,
            "spaces": np.array(len(self.parameters)),
        }

    @classmethod
    def from_arrays(cls, arrays: Scores) -> Self:
        def group(prefix: str) -> Scores:
            names = (name for name in arrays if name.startswith(f"{prefix}:"))
            return {name.partition(":")[2]: arrays[name] for name in names}

        parameters = [group(f"space{space}") for space in range(int(arrays["spaces"]))]
        blends = group("blend"), group("untagged_blend")
        return cls(parameters, group("shares"), *blends, arrays["untagged_scale"])


def average_parts(
    spaces: Sequence[Scores], shares: Mapping[str, Floats], evidence: Evidence | None
) -> Scores:
    """Average each part over the spaces."""
    averages = {}
    for part, weights in shares.items():
        scores = in_spaces(spaces, part)
        if len(scores) == 1:
            averages[part] = scores[0]
        elif part == "tag" and evidence is not None:
            # Every photo is an example of the tag model.
            averages[part] = weighted_sum(scores, weights[fold_of(evidence.keys)])
        else:
            averages[part] = weighted_sum(scores, weights[_versions(evidence)])
    return averages


def own_evidence(evidence: Evidence) -> Scores:
    """What is said of each photo itself: its rough tag, and the log-odds that each machine adds."""
    columns = {OWN_TAG: evidence.tagged * np.float32(1)}
    for number, said in enumerate(evidence.machines):
        # Relative to its usual answer, so that a machine which always says the same adds nothing.
        odds, usual = (
            logit(np.clip(p, 0.02, 0.98)) for p in (said, np.nanmean(np.append(said, 0)))
        )
        columns[f"{MACHINE}{number}"] = np.nan_to_num(odds - min(usual, 0)).astype(np.float32)
    return columns


def rescaled(untagged: Floats, scale: Floats) -> Floats:
    """Put the result of `score_untagged` on the scale of `best`. The order stays."""
    blend, best = scale
    return untagged + np.interp(untagged, blend, best - blend).astype(np.float32)


def equal_shares(spaces: Sequence[Scores], part: str) -> Floats:
    count = len(in_spaces(spaces, part))
    return np.full((VERSIONS, count), 1 / count, dtype=np.float32)


def in_spaces(spaces: Sequence[Scores], name: str) -> list[Floats]:
    return [space[name] for space in spaces if name in space]


def weighted_sum(columns: Sequence[Floats], weights: Floats) -> Floats:
    """`weights` has one for each column, either once (k,) or for every row (n, k)."""
    return np.sum([column * weights[..., index] for index, column in enumerate(columns)], axis=0)


def _versions(evidence: Evidence | None) -> Ints:
    """The version that scores each photo, or the one that scores all of them."""
    if evidence is None or not evidence.has_labels:
        return np.array([WHOLE])
    return np.where(evidence.labels == NOT_JUDGED, WHOLE, fold_of(evidence.keys))


def _blended(columns: Scores, blend: Mapping[str, Floats], evidence: Evidence | None) -> Floats:
    versions = _versions(evidence)
    terms = [columns[name] * blend[name][versions] for name in columns if name in blend]
    return blend[INTERCEPT][versions] + np.sum(terms, axis=0)
