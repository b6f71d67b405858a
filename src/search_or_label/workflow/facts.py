"""What each concept had to learn from, and how its models measure up."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools
from search_or_label.features.duplicates import kept_web_rows
from search_or_label.labels.annotators import anybody_errs
from search_or_label.labels.records import by_people_only
from search_or_label.labels.settling import ConceptLabels
from search_or_label.library.frames import NO_PHOTO
from search_or_label.models.evidence import MODELS, Evidence, Scores
from search_or_label.papers.kennedy.indicators import read_indicators
from search_or_label.quality.presence import Estimate, estimate_precision
from search_or_label.ranking import average_precision
from search_or_label.sampling import FEWEST_EXAMPLES
from search_or_label.study.snapshot import Snapshot

_NEARLY_ALL = 0.99
"""A few photos that were added since do not undo complete labels."""


class Measured(NamedTuple):
    """A concept's row of concepts.csv, its rows of evaluation.csv, and its indicators."""

    facts: dict[str, Any]
    evaluation: list[dict[str, object]]
    indicators: dict[str, Any]


def measure_concept(snapshot: Snapshot, concept: int, scores: Scores) -> Measured:
    """Where annotators err, the estimates allow for that."""
    collection, labels, weights = snapshot.collection, snapshot.labels[concept], None
    if (
        labels.answers.names
        and not labels.answered.all()
        and anybody_errs(labels.answers, snapshot.tags.rates)
    ):
        weights = snapshot.tags.without_promise(concept).belief.weights
    evidence = Evidence(
        snapshot.library.keys, labels.states, collection.rough_tags(concept), weights=weights
    )
    web_key = collection.web_key(concept)
    web_images = len(kept_web_rows(collection.layout, web_key)) if web_key else 0
    judged, present = evidence.labels != NOT_JUDGED, evidence.labels == PRESENT
    labelled = _is_fully_labelled(labels, collection.placer.covered)
    tags_judged = evidence.tagged & judged
    notes = _missing_models(scores, evidence, web_images) + _stray_labels(snapshot, concept)
    facts = {
        "concept": snapshot.concepts[concept].name,
        "photos": len(snapshot.library),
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
    unseen = np.full_like(labels.states, NOT_JUDGED)
    sampled = replace(evidence, labels=unseen if labelled else labels.sample)
    kind, indicators = read_indicators(scores, sampled)
    evaluation = _evaluation(scores, evidence, estimate_precision(scores, sampled))
    return Measured(facts, evaluation, {"evidence": kind} | indicators)


def _is_fully_labelled(labels: ConceptLabels, covered: Bools) -> bool:
    """Whether nearly every photo is answered, or most are and `labels_complete` is the reason."""
    answered = labels.answered
    if covered.mean() >= 0.5 and not labels.has_chosen_photos:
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


def _stray_labels(snapshot: Snapshot, concept: int) -> list[str]:
    """Count the judged photos that are gone, and those that now have other pixels."""
    answers = snapshot.answers
    rows = np.flatnonzero(answers["concept"].to_numpy() == concept)
    if not len(rows):
        return []
    judged = by_people_only(answers.iloc[rows]).drop_duplicates(["image", "pixels"])
    is_gone = judged["photo"] == NO_PHOTO
    has_changed = (judged["pixels"] != "") & (
        judged["pixels"] != snapshot.library.hashes[judged["photo"]]
    )
    counts = {
        "gone": is_gone.sum(),
        "changed since, and keeping their labels": (has_changed & ~is_gone).sum(),
    }
    return [f"judged photos {fate} ({count:,})" for fate, count in counts.items() if count]
