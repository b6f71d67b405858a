"""Indicators of what labelling would add: first estimates, from whatever evidence there is."""

import numpy as np
from scipy.special import logit

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats
from search_or_label.models.evidence import FREE_MODELS, Evidence, Scores
from search_or_label.papers.kennedy.agreement import pearson
from search_or_label.papers.kennedy.rough_tags import read_tags
from search_or_label.quality.presence import (
    PresenceModel,
    blend_heights,
    expected_precision,
    rank_heights,
)
from search_or_label.quality.probe import FEWEST_JUDGEMENTS
from search_or_label.ranking import normalise

TAGS, NAME, PROBE, TAGS_AND_PROBE = "tags", "zero-shot scores", "probe", "tags and probe"
"""The kinds of evidence that a concept can have of its own."""

Indicators = dict[str, float]
"""Shares are log-odds and counts are logarithms. Each free model's name holds a guess at its AP,
and `combined` a guess at that of the best blend of models, which labelling would improve on."""

_STANDS_OUT = 2.0
"""A zero-shot score this many standard deviations above the mean counts as a tag."""
_FEWEST_STAND_INS = 10


def read_indicators(scores: Scores, evidence: Evidence) -> tuple[str | None, Indicators]:
    """Return the kind of evidence that a concept has, if any, and what it shows.

    With no labels in `evidence`, only the free models in `scores` are looked at.
    """
    free = {model: scores[model] for model in FREE_MODELS if model in scores}
    if (evidence.labels != NOT_JUDGED).sum() >= FEWEST_JUDGEMENTS:
        indicators = _from_probe(free, scores.get("annotation"), evidence)
        if "tag" not in free:
            return PROBE, indicators
        by_tags = _from_tags(free, evidence)
        return TAGS_AND_PROBE, indicators | {"combined_by_tags": by_tags["combined"]}
    if "tag" in free:
        return TAGS, _from_tags(free, evidence)
    if "zero_shot" in free:
        return NAME, _from_name(free, evidence)
    return None, {}


def _from_tags(free: Scores, evidence: Evidence) -> Indicators:
    heights = {model: rank_heights(scores, evidence.keys) for model, scores in free.items()}
    rankings = heights | {"combined": blend_heights(heights, evidence.tagged * 1.0)}
    reading = read_tags(rankings, "combined", evidence.tagged, evidence.keys)
    shares = reading.precision | {
        "prevalence": reading.prevalence,
        "tag_recall": reading.tag_recall,
        "tag_precision": reading.tag_precision,
    }
    return _log_odds(shares) | {"examples": float(np.log(evidence.tagged.sum()))}


def _from_probe(free: Scores, annotation: Floats | None, evidence: Evidence) -> Indicators:
    """The indicators that a probe gives.

    `annotation` learned from the probe alone: if it adds to the free models, more labels will.
    """
    scores = free if annotation is None else free | {"annotation": annotation}
    model = PresenceModel(scores, evidence)
    presence = model.probabilities()
    rankings = {name: model.heights[name] for name in free} | {"combined": model.blend()}
    shares = {
        name: float(expected_precision(presence[np.lexsort((evidence.keys, -ranking))]))
        for name, ranking in rankings.items()
        if presence.any()
    }
    return _log_odds(dict.fromkeys(rankings, 0.0) | shares | {"prevalence": presence.mean()}) | {
        "positives": float(np.log1p(presence.sum())),
        "examples": float(np.log1p((evidence.labels == PRESENT).sum())),
        "student": 0.0 if annotation is None else model.slope("annotation"),
    }


def _from_name(free: Scores, evidence: Evidence) -> Indicators:
    """The indicators of a concept that has neither tags nor labels.

    A model that finds something has a tail of high scores; two that agree find the same thing.
    The photos that stand out by name serve as tags for the search model. They cannot judge the
    zero-shot model, which would be perfect by its own lights.
    """
    name = normalise(free["zero_shot"])
    indicators = {
        model: float(np.arcsinh(np.mean(normalise(scores) ** 3))) for model, scores in free.items()
    }
    indicators["combined"] = max(indicators.values())
    if "search" in free and np.ptp(name) > 0:
        stands_out = name >= min(_STANDS_OUT, np.sort(name)[-_FEWEST_STAND_INS:][0])
        reading = read_tags({"search": free["search"]}, "search", stands_out, evidence.keys)
        indicators |= _log_odds({"search_by_name": reading.precision["search"]})
        indicators["agreement"] = pearson(name, free["search"])
    return indicators


def _log_odds(shares: dict[str, float]) -> Indicators:
    return {name: float(logit(np.clip(share, 0.003, 0.99))) for name, share in shares.items()}
