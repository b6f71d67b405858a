"""The default learner, across feature spaces and across the sources of evidence."""

from collections.abc import Mapping, Sequence

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.models.blending import fit_blend, shares
from search_or_label.models.cross_fitting import VERSIONS, WHOLE, choose_examples, fold_of
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores

PRIOR_LOG_ODDS = -3.5
"""Of an average photo, until labels say otherwise."""
_PRIOR_SLOPE = 1.5
"""The log-odds that one standard deviation of a model's score adds."""
_PRIOR_TAG_ODDS = 3.0
"""The log-odds that a photo's own tag adds."""
_PRIOR_TRUST = {"search": 0.4, "tag": 0.4, "zero_shot": 1.0}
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
            model: self._share_out(model)
            for model in (*FREE_MODELS, "labelled")
            if any(model in space for space in spaces)
        }
        self._free = {
            model: self._across_spaces(model, spaces, self._folds if model == "tag" else WHOLE)
            for model in FREE_MODELS
            if model in self._shares
        }
        self._trust = free_shares(self._free, evidence)

    def space_shares(self) -> Floats:
        """Each space's share in the model that learns from the labels."""
        return self._shares["labelled"][WHOLE]

    def of_collection(self) -> Scores:
        """Return each model's scores, and `best`."""
        judged = self._evidence.labels != NOT_JUDGED
        versions = np.where(judged, self._folds, WHOLE)
        return self._with_best(self._free, self._spaces, versions, self._evidence.tagged)

    def of_new_photos(self, spaces: Sequence[Scores], tagged: Bools | None = None) -> Scores:
        """The same, from new photos' scores in each space. Without `tagged`, tags are unknown."""
        free = {model: self._across_spaces(model, spaces, WHOLE) for model in self._free}
        return self._with_best(free, spaces, np.array([WHOLE]), tagged)

    def _with_best(
        self, free: Scores, spaces: Sequence[Scores], versions: Ints, tagged: Bools | None
    ) -> Scores:
        fused, columns = dict(free), list(free.values())
        if "labelled" in self._shares:
            columns.append(self._across_spaces("labelled", spaces, versions))
            if any("annotation" in space for space in self._spaces):
                fused["annotation"] = columns[-1]
        if not columns:
            return {}
        if tagged is not None:
            columns.append(tagged.astype(np.float32))
        blends = np.zeros((VERSIONS, len(columns) + 1), dtype=np.float32)
        for version in np.unique(versions):
            blends[version] = self._blend(version, with_tags=tagged is not None)
        fused["best"] = blends[versions, -1] + _weighted_sum(columns, blends[versions])
        return fused

    def _across_spaces(self, model: str, spaces: Sequence[Scores], versions: Ints | int) -> Floats:
        return _weighted_sum(_gather(spaces, model), self._shares[model][versions])

    def _share_out(self, model: str) -> Floats:
        """Return (VERSIONS, spaces): each space's share in a model, by its own source alone."""
        count = len(_gather(self._spaces, model))
        if model == "zero_shot" or count == 1:
            return np.full((VERSIONS, count), 1 / count, dtype=np.float32)
        held_out = np.stack(_gather(self._spaces, f"{model}_held_out"), axis=-1)
        if model == "search":
            targets = _gather(self._spaces, "search_targets")[0]
            return np.tile(shares(held_out, targets), (VERSIONS, 1)).astype(np.float32)
        evidence = self._evidence
        positive, rows = evidence.labels == PRESENT, self._rows
        if model == "tag":
            positive = evidence.tagged
            rows, _ = choose_examples(positive, ~positive, evidence.keys)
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
        columns = [scores[rows] for scores in self._free.values()]
        prior = [_PRIOR_SLOPE * self._trust[model] for model in self._free]
        if "labelled" in self._shares:
            held_out = [h[known, version] for h in _gather(self._spaces, "labelled_held_out")]
            columns.append(_weighted_sum(held_out, self._shares["labelled"][version]))
            earned = targets.sum() / (targets.sum() + 10) if self._free else 1
            prior = [weight * (1 - earned) for weight in prior] + [_PRIOR_SLOPE * earned]
        firmness = [8.0] * len(prior)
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


def free_shares(free: Mapping[str, Floats], evidence: Evidence) -> dict[str, float]:
    """How far to trust each free model while there are no labels. The shares sum to 1.

    Tags serve as rough labels. Without them, the search model has to show that it agrees with
    the name, since a search can return anything.
    """
    if len(free) < 2:
        return dict.fromkeys(free, 1.0)
    if "tag" in free or evidence.tagged.any():
        rows, _ = choose_examples(evidence.tagged, ~evidence.tagged, evidence.keys)
        columns = np.column_stack([scores[rows] for scores in free.values()])
        prior = np.array([_PRIOR_TRUST[model] for model in free])
        found = shares(columns, evidence.tagged[rows] * 1.0, prior)
        return dict(zip(free, found.tolist(), strict=True))
    search, name = free["search"], free["zero_shot"]
    named = name >= np.quantile(name, 1 - _TOP_SHARE)
    agreement = np.clip(search[named].mean() / max(name[named].mean(), 1e-6), 0, 1)
    claim = float(_PRIOR_TRUST["search"] * agreement**2)
    return {"search": claim / (1 + claim), "zero_shot": 1 / (1 + claim)}


def _gather(spaces: Sequence[Scores], name: str) -> list[Floats]:
    return [space[name] for space in spaces if name in space]


def _weighted_sum(columns: Sequence[Floats], weights: Floats) -> Floats:
    """`weights` has one for each column, either once (k,) or for every row (n, k)."""
    return np.sum([column * weights[..., index] for index, column in enumerate(columns)], axis=0)
