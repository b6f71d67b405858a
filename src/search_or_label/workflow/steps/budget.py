"""What a budget of hours buys."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Ints
from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json
from search_or_label.formats.tables import read_csv, write_csv, write_table
from search_or_label.layout import Layout
from search_or_label.models.evidence import Evidence
from search_or_label.papers.budget.simulation import Comparison, compare_policies
from search_or_label.papers.budget.trial import Trial, is_held_out
from search_or_label.project.catalogue import Catalogue, read_view
from search_or_label.sampling import sample
from search_or_label.workflow.plan import read_setting, read_timings, space_names


def simulate_budget(layout: Layout, *concepts: str) -> None:
    """Simulate spending a budget on the fully labelled concepts, with a simulated annotator."""
    catalogue = Catalogue.read(layout)
    names = [read_json(layout.concept_name(concept)) for concept in concepts]
    evidence = [
        Evidence(catalogue.keys, catalogue.labels(c), catalogue.tagged(c)) for c in concepts
    ]
    judged = np.logical_and.reduce([known.labels != NOT_JUDGED for known in evidence])
    rows = np.sort(sample(judged, catalogue.keys, read_setting(layout, "budget").max_photos))
    _check_usable(evidence, rows)
    views = [[read_view(catalogue, c, space) for space in space_names(layout)] for c in concepts]
    trial = Trial(views, evidence, rows)
    timings = read_timings(layout)
    comparison = compare_policies(
        trial, timings, _predicted_gains(layout, names), read_setting(layout, "simulation").errors
    )

    write_csv(layout.budget_curve, comparison.curve)
    _write_actions_and_scores(comparison, trial, catalogue, names)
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
    comparison: Comparison, trial: Trial, catalogue: Catalogue, names: list[str]
) -> None:
    layout, asked = catalogue.layout, comparison.questions
    actions = pd.DataFrame(
        {
            "image": catalogue.images[trial.pool[asked.photo]],
            "concept": np.take(names, asked.concept),
            "present": asked.present,
        }
    )
    images = catalogue.images[trial.held_out]
    scores = pd.concat(
        pd.DataFrame({"image": images, "concept": name, "at": at, "score": column})
        for at, matrix in comparison.scores.items()
        for name, column in zip(names, matrix.T, strict=True)
    )
    write_table(layout.budget_actions, actions)
    write_table(layout.budget_scores, scores)
