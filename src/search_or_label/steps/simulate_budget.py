"""Simulate spending a budget on the fully labelled concepts, with a simulated annotator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, PRESENT, Floats, Ints
from search_or_label.effort.budget.simulation import Comparison, compare_policies
from search_or_label.effort.budget.trial import Trial, is_held_out
from search_or_label.effort.timing import Timings
from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json, written_whole
from search_or_label.models.evidence import Evidence
from search_or_label.models.sampling import sample
from search_or_label.steps.inputs import Catalogue, read_view
from search_or_label.steps.score_files import space_names
from search_or_label.study import budget_layout, layout
from search_or_label.study.plan import read_setting
from search_or_label.study.tables import read_csv, write_csv


def run(*concepts: str) -> None:
    catalogue = Catalogue.read()
    names = [read_json(layout.concept_name(concept)) for concept in concepts]
    evidence = [catalogue.evidence(concept) for concept in concepts]
    judged = np.logical_and.reduce([known.labels != NOT_JUDGED for known in evidence])
    rows = np.sort(sample(judged, catalogue.keys, read_setting("budget").max_photos))
    _check_usable(evidence, rows)
    views = [[read_view(catalogue, c, space) for space in space_names()] for c in concepts]
    trial = Trial(views, evidence, rows)
    timings = Timings(**read_json(layout.setting("timings")))
    comparison = compare_policies(trial, timings, _predicted_gains(names))

    write_csv(budget_layout.CURVE, comparison.curve)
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
    write_json(budget_layout.FACTS, facts)


def _check_usable(evidence: Sequence[Evidence], rows: Ints) -> None:
    held_out = is_held_out(evidence[0].keys[rows])
    shows_any = np.logical_or.reduce([known.labels[rows] == PRESENT for known in evidence])
    if not (shows_any[held_out].any() and shows_any[~held_out].any()):
        raise StudyError(
            f"Only {shows_any.sum()} of the {len(rows)} fully labelled photos show any concept: "
            "too few to split into photos to label and photos to score on. Label more of them."
        )


def _predicted_gains(names: list[str]) -> Floats | None:
    """The paper's predictions, each made without its own concept. Concepts with none go last."""
    paper = read_csv(layout.PAPER_GAINS).query("method == 'paper_nested'")
    predicted = paper.set_index("concept")["predicted"].reindex(names).astype(float)
    return predicted.fillna(-np.inf).to_numpy() if predicted.notna().any() else None


def _write_actions_and_scores(
    comparison: Comparison, trial: Trial, catalogue: Catalogue, names: list[str]
) -> None:
    asked = comparison.questions
    actions = pd.DataFrame(
        {
            "image": catalogue.images[trial.pool[asked.photo]],
            "concept": np.take(names, asked.concept),
            "present": trial.truth[asked.photo, asked.concept],
        }
    )
    images = catalogue.images[trial.held_out]
    scores = pd.concat(
        pd.DataFrame({"image": images, "concept": name, "at": at, "score": column})
        for at, matrix in comparison.scores.items()
        for name, column in zip(names, matrix.T, strict=True)
    )
    for path, table in ((budget_layout.ACTIONS, actions), (budget_layout.SCORES, scores)):
        with written_whole(path) as partial:
            table.to_parquet(partial, index=False)
