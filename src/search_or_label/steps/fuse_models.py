"""Fuse one concept's models across the spaces, and measure them against its labels."""

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.files import read_json, write_json
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.learners import LEARNERS
from search_or_label.models.metrics import average_precision
from search_or_label.models.sampling import FEWEST_EXAMPLES
from search_or_label.steps.inputs import Catalogue, kept_web_rows
from search_or_label.steps.score_files import read_space_scores, write_scores
from search_or_label.study import layout


def run(concept: str) -> None:
    catalogue = Catalogue.read()
    evidence = catalogue.evidence(concept)
    learner = LEARNERS[read_json(layout.setting("learner"))]
    fused = learner.fuse(read_space_scores(concept), evidence)
    scores = {model: values.astype(np.float32) for model, values in fused.items()}
    name = read_json(layout.concept_name(concept))
    write_scores(layout.scores(concept), catalogue, name, scores)

    web_images = len(kept_web_rows(concept)) if read_json(layout.HAS_WEB) else 0
    judged, present = evidence.labels != NOT_JUDGED, evidence.labels == PRESENT
    tags_judged = evidence.tagged & judged
    facts = {
        "concept": name,
        "photos": len(catalogue),
        "judged": int(judged.sum()),
        "positives": int(present.sum()),
        "tagged": int(evidence.tagged.sum()),
        "tag_precision": present[tags_judged].mean() if tags_judged.any() else None,
        "web_images": web_images,
        "notes": "; ".join(_missing_models(scores, evidence, web_images)),
    }
    measurable = present.any() and (evidence.labels == ABSENT).any()
    ap = {
        model: average_precision(present[judged], values[judged])
        for model, values in scores.items()
        if measurable
    }
    write_json(layout.concept_facts(concept), {"facts": facts, "ap": ap})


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
