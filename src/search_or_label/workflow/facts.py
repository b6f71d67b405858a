"""What each concept had to learn from, and how its models measure up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Floats
from search_or_label.files import read_json
from search_or_label.models.evidence import MODELS, Evidence, Scores
from search_or_label.papers.kennedy.indicators import read_indicators
from search_or_label.project.catalogue import Catalogue, kept_web_rows
from search_or_label.quality.presence import Estimate, estimate_precision
from search_or_label.ranking import average_precision
from search_or_label.sampling import FEWEST_EXAMPLES

_NEARLY_ALL = 0.99
"""A few photos that were added since do not undo complete labels."""


def measure_concept(
    catalogue: Catalogue, concept: str, scores: Scores, weights: Floats | None = None
) -> dict[str, Any]:
    """Return its row of concepts.csv, its rows of evaluation.csv, and its indicators.

    With the answers' `weights` of evidence, the estimates allow for their errors.
    """
    layout = catalogue.layout
    evidence = Evidence(
        catalogue.keys, catalogue.labels(concept), catalogue.tagged(concept), weights=weights
    )
    web_images = len(kept_web_rows(layout, concept)) if read_json(layout.has_web) else 0
    judged, present = evidence.labels != NOT_JUDGED, evidence.labels == PRESENT
    labelled = _is_fully_labelled(catalogue, concept)
    tags_judged = evidence.tagged & judged
    notes = _missing_models(scores, evidence, web_images) + _stray_labels(catalogue, concept)
    facts = {
        "concept": read_json(layout.concept_name(concept)),
        "photos": len(catalogue),
        "judged": int(judged.sum()),
        "positives": int(present.sum()),
        "labelled": labelled,
        "tagged": int(evidence.tagged.sum()),
        "tag_precision": present[tags_judged].mean() if labelled and tags_judged.any() else None,
        "web_images": web_images,
        "models": " ".join(model for model in MODELS if model in scores),
        "notes": "; ".join(notes),
    }
    # A fully labelled concept's verdict will be scored on its labels, and so must not see them.
    # Nor may an estimate see positives that were listed for being positives.
    withheld = catalogue.settled(concept).unsampled | labelled
    sampled = replace(
        evidence, labels=np.where(withheld, NOT_JUDGED, evidence.labels).astype(np.int8)
    )
    kind, indicators = read_indicators(scores, sampled)
    return {
        "facts": facts,
        "evaluation": _evaluation(scores, evidence, estimate_precision(scores, sampled)),
        "indicators": {"evidence": kind} | indicators,
    }


def _is_fully_labelled(catalogue: Catalogue, concept: str) -> bool:
    """Whether nearly every photo is answered, or most are and `labels_complete` is the reason."""
    covered, answered = catalogue.covered, catalogue.settled(concept).answered
    if covered.mean() >= 0.5 and not catalogue.chosen_by_policy(concept):
        answered = answered[covered]
    return bool(answered.mean() >= _NEARLY_ALL)


def _evaluation(
    scores: Scores, evidence: Evidence, estimates: Mapping[str, Estimate]
) -> list[dict[str, object]]:
    """Each model's AP on the judged photos and, where those are only some, its estimate for all."""
    judged, present = evidence.labels != NOT_JUDGED, evidence.labels == PRESENT
    if not (present.any() and (evidence.labels == ABSENT).any()):
        return []
    rows: list[dict[str, object]] = []
    for model, values in scores.items():
        ap = average_precision(present[judged], values[judged])
        rows.append({"model": model, "ap": ap})
        if found := estimates.get(model):
            rows[-1] |= {
                "estimate": found.value,
                "estimate_low": found.low,
                "estimate_high": found.high,
            }
    return rows


def _missing_models(scores: Scores, evidence: Evidence, web_images: int) -> list[str]:
    """Say why each missing model could not be trained."""
    sources = {
        "search": ("web images", web_images, FEWEST_EXAMPLES),
        "tag": ("tags", evidence.tagged.sum(), (~evidence.tagged).sum()),
        "annotation": ("labels", *((evidence.labels == s).sum() for s in (PRESENT, ABSENT))),
    }
    notes = []
    for model, (source, positives, negatives) in sources.items():
        if model in scores:
            continue
        if not positives and (model != "annotation" or not negatives):
            notes.append(f"no {source}")
        elif negatives < min(positives, FEWEST_EXAMPLES):
            notes.append(f"too few negatives in the {source} ({negatives})")
        else:
            kind = source if model == "search" else f"positives in the {source}"
            notes.append(f"too few {kind} ({positives})")
    return notes


def _stray_labels(catalogue: Catalogue, concept: str) -> list[str]:
    fates = ("gone", "changed since, and keeping their labels")
    counts = zip(fates, catalogue.count_strays(concept), strict=True)
    return [f"judged photos {fate} ({count:,})" for fate, count in counts if count]
