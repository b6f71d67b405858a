"""The default learner, across feature spaces and across the sources of evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.models.blending import fit_blend, shares
from search_or_label.models.cross_fitting import VERSIONS, WHOLE, choose_examples, fold_of
from search_or_label.models.evidence import FREE_MODELS, MODELS, Evidence, Scores
from search_or_label.models.from_photos import PRIOR_LOG_ODDS, PRIOR_SLOPE
from search_or_label.models.from_web import search_shares

INFORMED = "informed"
"""The model that learns from the labels with the free models' help. It only serves `best`."""

_PRIOR_TAG_ODDS = 3.0
"""The log-odds that a photo's own tag adds, until labels say otherwise."""
_TRUST = {"search": 0.5, "tag": 0.5, "zero_shot": 1.0}
"""Searches can return anything, and a tag model is flattered by a test against the tags."""
_TOP_SHARE = 0.02


class Fusion:
    """The weights that combine one concept's models, each in the versions of `cross_fitting`."""

    def __init__(self, spaces: Sequence[Scores], evidence: Evidence) -> None:
        self._spaces, self._evidence = spaces, evidence
        self._folds = fold_of(evidence.keys)
        self._rows, self._stands_for = choose_examples(
            evidence.labels == PRESENT, evidence.labels == ABSENT, evidence.keys
        )
        self._shares = {
            model: self._share_out(model) for model in (*MODELS, INFORMED) if _gather(spaces, model)
        }
        self._versions = np.where(evidence.labels == NOT_JUDGED, WHOLE, self._folds)
        self._scores = {
            model: self._average(model, spaces, self._folds if model == "tag" else self._versions)
            for model in self._shares
        }
        self._trust = free_shares(self._scores, evidence)

    def space_shares(self) -> Floats:
        """Each space's share in the model that learns from the labels."""
        return self._shares[INFORMED][WHOLE]

    def of_collection(self) -> Scores:
        """Return each model's scores, and `best`."""
        return self._with_best(self._scores, self._versions, self._evidence.tagged)

    def of_new_photos(self, spaces: Sequence[Scores], tagged: Bools | None = None) -> Scores:
        """The same, from new photos' scores in each space. Without `tagged`, tags are unknown."""
        whole = np.array([WHOLE])
        scores = {model: self._average(model, spaces, whole) for model in self._shares}
        return self._with_best(scores, whole, tagged)

    def _with_best(self, scores: Scores, versions: Ints, tagged: Bools | None) -> Scores:
        columns = [scores[model] for model in (*self._trust, INFORMED) if model in scores]
        if not columns:
            return {}
        if tagged is not None:
            columns.append(tagged.astype(np.float32))
        blends = np.zeros((VERSIONS, len(columns) + 1), dtype=np.float32)
        for version in np.unique(versions):
            blends[version] = self._blend(version, with_tags=tagged is not None)
        best = blends[versions, -1] + _weighted_sum(columns, blends[versions])
        return {model: scores[model] for model in MODELS if model in scores} | {"best": best}

    def _average(self, model: str, spaces: Sequence[Scores], versions: Ints) -> Floats:
        return _weighted_sum(_gather(spaces, model), self._shares[model][versions])

    def _share_out(self, model: str) -> Floats:
        """Return (VERSIONS, spaces): each space's share in a model, by its own source alone."""
        count = len(_gather(self._spaces, model))
        if model == "zero_shot" or count == 1:
            return np.full((VERSIONS, count), 1 / count, dtype=np.float32)
        if model == "search":
            found = search_shares([space for space in self._spaces if model in space])
            return np.tile(found, (VERSIONS, 1)).astype(np.float32)
        held_out = np.stack(_gather(self._spaces, f"{model}_held_out"), axis=-1)
        positive, rows = self._evidence.labels == PRESENT, self._rows
        if model == "tag":
            positive = self._evidence.tagged
            rows, _ = choose_examples(positive, ~positive, self._evidence.keys)
        by_version = []
        for version in range(VERSIONS):
            known = self._folds[rows] != version
            by_version.append(shares(held_out[known, version], positive[rows[known]] * 1.0))
        return np.array(by_version, dtype=np.float32)

    def _blend(self, version: int, *, with_tags: bool) -> Floats:
        """Weigh the models by the labels that a version knows, starting from what is plausible."""
        known = self._folds[self._rows] != version
        rows = self._rows[known]
        targets = (self._evidence.labels[rows] == PRESENT).astype(np.float64)
        columns = [self._scores[model][rows] for model in self._trust]
        prior = [PRIOR_SLOPE * share for share in self._trust.values()]
        if INFORMED in self._shares:
            held_out = [h[known, version] for h in _gather(self._spaces, f"{INFORMED}_held_out")]
            columns.append(_weighted_sum(held_out, self._shares[INFORMED][version]))
            earned = 1 - 5 / (targets.sum() + 6) if self._trust else 1
            prior = [weight * (1 - earned) for weight in prior] + [PRIOR_SLOPE * earned]
        firmness = [16.0] * len(prior)
        if with_tags:
            columns.append(self._evidence.tagged[rows].astype(np.float32))
            prior.append(_PRIOR_TAG_ODDS)
            firmness.append(0.5)
        return fit_blend(
            np.column_stack(columns),
            targets,
            self._stands_for[known],
            np.append(prior, PRIOR_LOG_ODDS),
            np.append(firmness, 0.2),
        )


def free_shares(scores: Mapping[str, Floats], evidence: Evidence) -> dict[str, float]:
    """How far to trust each free model among `scores` while there are no labels. The sum is 1.

    Tags serve as rough labels. Without them, the search model has to show that it agrees with
    the name.
    """
    free = [model for model in FREE_MODELS if model in scores]
    if len(free) < 2:
        return dict.fromkeys(free, 1.0)
    if "tag" in free:
        rows, _ = choose_examples(evidence.tagged, ~evidence.tagged, evidence.keys)
        columns = np.column_stack([scores[model][rows] for model in free])
        found = shares(columns, evidence.tagged[rows] * 1.0, np.array([_TRUST[m] for m in free]))
        return dict(zip(free, found.tolist(), strict=True))
    search, name = scores["search"], scores["zero_shot"]
    named = name >= np.quantile(name, 1 - _TOP_SHARE)
    agreement = np.clip(search[named].mean() / max(name[named].mean(), 1e-6), 0, 1)
    claim = float(_TRUST["search"] * agreement**2)
    return {"search": claim / (1 + claim), "zero_shot": 1 / (1 + claim)}


def free_blend(scores: Mapping[str, Floats], evidence: Evidence) -> Floats | None:
    """The average of the free models among `scores`, by their `free_shares`, if there are any."""
    trust = free_shares(scores, evidence)
    weights = np.array(list(trust.values()), dtype=np.float32)
    return _weighted_sum([scores[model] for model in trust], weights) if trust else None


def _gather(spaces: Sequence[Scores], name: str) -> list[Floats]:
    return [space[name] for space in spaces if name in space]


def _weighted_sum(columns: Sequence[Floats], weights: Floats) -> Floats:
    """`weights` has one for each column, either once (k,) or for every row (n, k)."""
    return np.sum([column * weights[..., index] for index, column in enumerate(columns)], axis=0)
