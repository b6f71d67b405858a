"""The default learner, across feature spaces and across the sources of evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_or_label.arrays import ABSENT, PRESENT, Bools, Floats, Ints
from search_or_label.models.blending import WEIGHT_PRECISION, fit_blend, shares
from search_or_label.models.concept_model import (
    INTERCEPT,
    OWN_TAG,
    ConceptModel,
    average_parts,
    equal_shares,
    in_spaces,
    own_evidence,
    weighted_sum,
)
from search_or_label.models.cross_fitting import VERSIONS, WHOLE, choose_examples, witnesses
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores
from search_or_label.models.fitted import FITTED
from search_or_label.models.from_names import lift_of_pictures, read_name
from search_or_label.models.from_photos import PRIOR_LOG_ODDS, PRIOR_SLOPE
from search_or_label.models.from_web import search_shares
from search_or_label.models.parts import (
    HANDPICKED,
    INFORMED,
    PARTS,
    REGIONAL,
    has_examples,
    parameters_in,
)
from search_or_label.ranking import normalise
from search_or_label.sampling import FEWEST_EXAMPLES, fold_of

_PRIOR_TAG_ODDS = 3.0
"""The log-odds that a photo's own tag adds, until labels say otherwise."""
_TRUST = {"search": 0.5, "tag": 0.5, "zero_shot": 1.0}
"""Searches can return anything, and a tag model is flattered by a test against the tags."""
_FINDS_WORTH_THE_FREE_MODELS = 5
"""With about so many positives, the labels start out with as much weight as the free models."""
_TOP_SHARE = 0.02
_LIFT_OF_A_TRUE_NAME = 2.5
"""In standard deviations: how far above the collection a name that means them puts examples."""
_PRIOR_MACHINE_WEIGHT = 0.5
_BEYOND_CHANCE = 2.5


def fuse(spaces: Sequence[Scores], evidence: Evidence) -> ConceptModel:
    """Average each part over the spaces by merit, and weigh the parts up into `best`."""
    parameters = list(map(parameters_in, spaces))
    space_shares = {
        part: _share_out(part, spaces, evidence) for part in PARTS if in_spaces(spaces, part)
    }
    if not (space_shares or evidence.machines):
        return ConceptModel(parameters, {}, {}, {})
    blending = _Blending(spaces, space_shares, evidence.sampled)
    blend = blending.fit(with_tags=True)
    untagged = {name: weights for name, weights in blend.items() if name != OWN_TAG}
    if space_shares and (evidence.tagged.any() or evidence.machines):
        untagged = blending.fit(with_tags=False)
    return ConceptModel(parameters, space_shares, blend, untagged)


def _share_out(part: str, spaces: Sequence[Scores], evidence: Evidence) -> Floats:
    """Return (VERSIONS, spaces): each space's share in a part, by its own source alone."""
    if part in ("zero_shot", HANDPICKED) or len(in_spaces(spaces, part)) == 1:
        return equal_shares(spaces, part)
    if part == "search":
        found = search_shares([space for space in spaces if part in space])
        return np.tile(found, (VERSIONS, 1)).astype(np.float32)
    labels = evidence.sampled.labels if part in (INFORMED, REGIONAL) else evidence.labels
    positive, negative = labels == PRESENT, labels == ABSENT
    if part == "tag":
        positive, negative = evidence.tagged, ~evidence.tagged
    rows, _ = choose_examples(positive, negative, evidence.keys)
    held_out = np.stack(in_spaces(spaces, f"{part}_held_out"), axis=-1)
    by_version = []
    for version in range(VERSIONS):
        known = fold_of(evidence.keys[rows]) != version
        by_version.append(shares(held_out[known, version], positive[rows[known]] * 1.0))
    return np.array(by_version, dtype=np.float32)


class _Blending:
    """Weighs the parts by the labels that each version knows, starting from what is plausible."""

    def __init__(
        self, spaces: Sequence[Scores], space_shares: Mapping[str, Floats], evidence: Evidence
    ) -> None:
        self._spaces, self._shares, self._evidence = spaces, space_shares, evidence
        self._scores = average_parts(spaces, space_shares, evidence)
        self._trust = free_shares(spaces, self._scores, evidence)
        self._about_the_photo = own_evidence(evidence)
        self._rows, self._stands_for = choose_examples(
            evidence.labels == PRESENT, evidence.labels == ABSENT, evidence.keys
        )

    def fit(self, *, with_tags: bool) -> dict[str, Floats]:
        if len(self._rows) or REGIONAL in self._shares:
            versions = [self._fit_version(version, with_tags) for version in range(VERSIONS)]
        else:
            # With no labels, all the versions are the same.
            versions = [self._fit_version(WHOLE, with_tags)] * VERSIONS
        blend = {name: np.array([v[name] for v in versions], np.float32) for name in versions[0]}
        if HANDPICKED in self._shares:
            blend[HANDPICKED] = np.full(VERSIONS, FITTED.handpicking.reach, dtype=np.float32)
        return blend

    def _trust_in(self, machine: Floats, judged: Ints) -> tuple[float, float]:
        """Return the prior of a machine's weight, and the precision of that prior.

        It counts once it agrees with people, or with the free models, beyond chance. Otherwise
        the luck of a few labels would lend a useless machine some weight, and add its noise.
        """
        free = free_blend(self._spaces, self._scores, self._evidence)
        present = self._evidence.labels[judged] == PRESENT
        is_untested = free is None and min(present.sum(), (~present).sum()) < FEWEST_EXAMPLES
        agrees = _agreement(machine[judged], present * 1.0) > _BEYOND_CHANCE or (
            free is not None and _agreement(machine, free) > 2 * _BEYOND_CHANCE
        )
        return (_PRIOR_MACHINE_WEIGHT, 8.0) if agrees or is_untested else (0.0, 1e6)

    def _held_out(self, part: str, known: Bools, version: int) -> Floats:
        by_space = [
            scores[known, version] for scores in in_spaces(self._spaces, f"{part}_held_out")
        ]
        return weighted_sum(by_space, self._shares[part][version])

    def _fit_version(self, version: int, with_tags: bool) -> dict[str, float]:
        known = fold_of(self._evidence.keys[self._rows]) != version
        rows = self._rows[known]
        targets = (self._evidence.labels[rows] == PRESENT).astype(np.float64)
        columns = {model: self._scores[model][rows] for model in self._trust}
        prior = [PRIOR_SLOPE * share for share in self._trust.values()]
        if INFORMED in self._shares:
            columns[INFORMED] = self._held_out(INFORMED, known, version)
            kept = _FINDS_WORTH_THE_FREE_MODELS / (_FINDS_WORTH_THE_FREE_MODELS + targets.sum() + 1)
            prior = [weight * kept for weight in prior]
            prior.append(PRIOR_SLOPE - sum(prior))
        if REGIONAL in self._shares:
            columns[REGIONAL] = self._held_out(REGIONAL, known, version)
            claim = max(claims[version] for claims in in_spaces(self._spaces, f"{REGIONAL}_claim"))
            prior = [*(weight * (1 - claim) for weight in prior), PRIOR_SLOPE * claim]
        prior_precision = [WEIGHT_PRECISION] * len(prior)
        if with_tags:
            for name, values in self._about_the_photo.items():
                columns[name] = values[rows]
                start = (_PRIOR_TAG_ODDS, 0.5) if name == OWN_TAG else self._trust_in(values, rows)
                prior.append(start[0])
                prior_precision.append(start[1])
        scores = np.column_stack([np.empty((len(rows), 0)), *columns.values()])
        stands_for = self._stands_for[known]
        if (owners := self._evidence.owners) is not None and len(rows):
            # A clip scores as its best keyframe does, so that is the one which its label tests.
            stands_for = stands_for * witnesses((scores @ prior)[:, None], owners[rows])[:, 0]
        weights = fit_blend(
            scores,
            targets,
            stands_for,
            np.append(prior, PRIOR_LOG_ODDS),
            np.append(prior_precision, 0.2),
        )
        return dict(zip([*columns, INTERCEPT], weights.tolist(), strict=True))


def free_shares(
    spaces: Sequence[Scores], scores: Mapping[str, Floats], evidence: Evidence
) -> dict[str, float]:
    """How far to trust each free model among `scores` while there are no labels, in all at most 1.

    Tags serve as rough labels. Without them, web images have to show that they agree with the name,
    and the name that it agrees with the user's own examples.
    """
    free = [model for model in FREE_MODELS if model in scores]
    if len(free) > 1 and "tag" in free:
        rows, _ = choose_examples(evidence.tagged, ~evidence.tagged, evidence.keys)
        columns = np.column_stack([scores[model][rows] for model in free])
        found = shares(columns, evidence.tagged[rows] * 1.0, np.array([_TRUST[m] for m in free]))
        return dict(zip(free, found.tolist(), strict=True))
    if "zero_shot" not in free:
        return dict.fromkeys(free, 1.0)
    credit = reading.credit if (reading := read_name(spaces)) else 1.0
    if "search" not in free:
        return {"zero_shot": credit}
    search, name = scores["search"], scores["zero_shot"]
    if has_examples(spaces):
        claim, lift = 1.0, lift_of_pictures(spaces) or 0.0
        credit *= float(np.clip(lift / _LIFT_OF_A_TRUE_NAME, 0, 1)) ** 2
    else:
        named = name >= np.quantile(name, 1 - _TOP_SHARE)
        agreement = np.clip(search[named].mean() / max(name[named].mean(), 1e-6), 0, 1)
        claim = float(_TRUST["search"] * max(agreement**2, 1 - credit))
    return {"search": claim / (credit + claim), "zero_shot": credit / (credit + claim)}


def free_blend(
    spaces: Sequence[Scores], scores: Mapping[str, Floats], evidence: Evidence
) -> Floats | None:
    """The average of the free models among `scores`, by their `free_shares`, if there are any."""
    trust = free_shares(spaces, scores, evidence)
    weights = np.array(list(trust.values()), dtype=np.float32)
    return weighted_sum([scores[model] for model in trust], weights) if trust else None


def _agreement(first: Floats, second: Floats) -> float:
    """Their correlation, in standard errors of what chance would give."""
    return float(normalise(first) @ normalise(second)) / max(len(first), 1) ** 0.5
