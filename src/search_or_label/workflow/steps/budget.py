"""What a budget of hours buys."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, PRESENT, Excerpt, Floats, Ints
from search_or_label.errors import StudyError
from search_or_label.files import write_json
from search_or_label.formats.tables import read_csv, write_csv, write_table
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.models.evidence import Evidence
from search_or_label.models.spaces import FeatureSpace
from search_or_label.papers.budget.simulation import Comparison, compare_policies
from search_or_label.papers.budget.trial import Trial, is_held_out
from search_or_label.sampling import sample
from search_or_label.study.snapshot import Snapshot, timings_for


def simulate_budget(layout: Layout, *keys: str) -> None:
    """Simulate spending a budget on the fully labelled concepts, with a simulated annotator."""
    snapshot = Snapshot.planned(layout)
    collection, config, library = snapshot.collection, snapshot.config, snapshot.library
    concepts = [collection.numbers[key] for key in keys]
    names = [snapshot.concepts[concept].name for concept in concepts]
    evidence = [
        Evidence(library.keys, snapshot.labels[concept].states, collection.rough_tags(concept))
        for concept in concepts
    ]
    judged = np.logical_and.reduce([known.labels != NOT_JUDGED for known in evidence])
    rows = np.sort(sample(judged, library.keys, config.budget.max_photos))
    _check_usable(evidence, rows)
    spaces = [_by_photo(space, library, concepts) for space in collection.spaces]
    trial, timings = Trial(spaces, evidence, rows), timings_for(config, snapshot.record)
    gains = _predicted_gains(layout, names)
    comparison = compare_policies(trial, timings, gains, config.simulation.errors)
    write_csv(layout.budget_curve, comparison.curve)
    _write_actions_and_scores(comparison, trial, snapshot, names)
    measured = np.isfinite(trial.average_precisions(comparison.scores["full"]))
    facts = {
        "concepts": len(concepts),
        "unmeasured": np.compress(~measured, names).tolist(),
        "labelled_photos": int(judged.sum()),
        "pool": len(trial.pool),
        "held_out": len(trial.held_out),
        "stop_share": comparison.stop_share,
    }
    write_json(layout.budget_facts, facts)


def _by_photo(space: FeatureSpace, library: Library, concepts: Sequence[int]) -> FeatureSpace:
    """The space with one row for each photo, and with only these concepts."""
    names = space.names and space.names()
    kept = names and names.among(concepts)
    return replace(
        space,
        features=Excerpt(space.features, library.frames.first),
        keys=library.keys,
        names=(lambda: kept) if kept else None,
        pictures_of=lambda place: space.pictures_of(concepts[place]),
    )


def _check_usable(evidence: Sequence[Evidence], rows: Ints) -> None:
    held_out = is_held_out(evidence[0].keys[rows])
    shows_any = np.logical_or.reduce([known.labels[rows] == PRESENT for known in evidence])
    if not (shows_any[held_out].any() and shows_any[~held_out].any()):
        raise StudyError(
            f"Only {shows_any.sum()} of the {len(rows)} fully labelled photos show any concept: "
            "too few to split into photos to label and photos to score on. Label more of them."
        )


def _predicted_gains(layout: Layout, names: list[str]) -> Floats | None:
    """The paper's predictions, each made without its own concept. Concepts with none go last."""
    paper = read_csv(layout.paper_gains).query("method == 'paper_nested'")
    predicted = paper.set_index("concept")["predicted"].reindex(names).astype(float)
    return predicted.fillna(-np.inf).to_numpy() if predicted.notna().any() else None


def _write_actions_and_scores(
    comparison: Comparison, trial: Trial, snapshot: Snapshot, names: list[str]
) -> None:
    layout, asked = snapshot.collection.layout, comparison.questions
    actions = pd.DataFrame(
        {
            "image": snapshot.library.images[trial.pool[asked.photo]],
            "concept": np.take(names, asked.concept),
            "present": asked.present,
        }
    )
    images = snapshot.library.images[trial.held_out]
    scores = pd.concat(
        pd.DataFrame({"image": images, "concept": name, "at": at, "score": column})
        for at, matrix in comparison.scores.items()
        for name, column in zip(names, matrix.T, strict=True)
    )
    write_table(layout.budget_actions, actions)
    write_table(layout.budget_scores, scores)
