"""From scores to the verdict on each concept."""

from dataclasses import replace

import pandas as pd

from search_or_label.files import read_json, write_json
from search_or_label.formats.tables import read_csv, write_csv
from search_or_label.labels.timing import SECONDS_PER_HOUR, browsing_seconds
from search_or_label.layout import Layout
from search_or_label.models.evidence import FREE_MODELS, MODELS, Evidence
from search_or_label.papers.kennedy.advice import advise, gains_of_best
from search_or_label.papers.kennedy.decision import labelling_curves
from search_or_label.papers.kennedy.forecast import read_coefficients
from search_or_label.papers.kennedy.predictors import paper_predictors
from search_or_label.papers.kennedy.selection import paper_experiment
from search_or_label.papers.kennedy.verdict import predict_gains
from search_or_label.project.assessed import Assessed
from search_or_label.project.catalogue import Catalogue, read_view
from search_or_label.project.results import read_concept_table, read_space_scores
from search_or_label.workflow.plan import (
    budget_hours_left,
    read_concepts,
    read_setting,
    read_timings,
    space_names,
)

_EVALUATION = ["concept", "model", "ap", "positives", "judged", "measured_on"]
_ESTIMATES = ["estimate", "estimate_low", "estimate_high"]
_RECOMMENDATIONS = [
    *("decision", "free_model", "predicted_gain", "gain_low", "gain_high", "basis", "hours"),
    *("best_gain", "best_gain_low", "best_gain_high"),
]


def compute_predictors(layout: Layout, concept: str, web_listing: str | None = None) -> None:
    """Compute the paper's predictors for one concept."""
    catalogue = Catalogue.read(layout)
    evidence = replace(Evidence.blank(catalogue.keys), tagged=catalogue.tagged(concept))
    predictors = paper_predictors(
        views={s: read_view(catalogue, concept, s, by_frame=True) for s in space_names(layout)},
        scores=read_space_scores(layout, concept),
        evidence=evidence.among(catalogue.keyframes.owners),
        web_hits=read_json(layout.root / web_listing)["hits"] if web_listing else None,
        depth=read_json(layout.setting("agreement_depth")),
    )
    write_json(layout.concept_predictors(concept), predictors)


def collect_tables(layout: Layout, weighed: str | None = None) -> None:
    """Gather what was measured of each concept into tables."""
    facts, evaluation, predictors, indicators = [], [], [], []
    despite_errors = read_json(layout.root / weighed)["measured"] if weighed else {}
    for concept in read_concepts(layout):
        measured = despite_errors.get(concept.key) or read_json(layout.concept_facts(concept.key))
        facts.append(measured["facts"])
        scope = {"measured_on": "collection" if facts[-1]["labelled"] else "judged photos only"}
        evaluation += [facts[-1] | scope | row for row in measured["evaluation"]]
        named = {"concept": concept.name}
        predictors.append(named | read_json(layout.concept_predictors(concept.key)))
        indicators.append(named | measured["indicators"])
    write_csv(layout.facts, pd.DataFrame(facts))
    write_csv(layout.evaluation, pd.DataFrame(evaluation, columns=_EVALUATION + _ESTIMATES))
    write_csv(layout.predictors, pd.DataFrame(predictors))
    write_csv(layout.indicators, pd.DataFrame(indicators))


def fit_gain(layout: Layout) -> None:
    """Run the paper's experiment: predict each concept's gain over its search model."""
    table = read_concept_table(layout)
    predictors = read_csv(layout.predictors).set_index("concept").astype(float)
    selection, predictions = paper_experiment(predictors, table["annotation"] - table["search"])
    write_csv(layout.gain_selection, selection)
    write_csv(layout.paper_gains, predictions)


def recommend(layout: Layout) -> None:
    """Say what complete labels would add to each concept, and whether they are worth their time."""
    table, assessed = read_concept_table(layout), Assessed.read(layout).concepts
    indicators = read_csv(layout.indicators).set_index("concept")
    predictors = read_csv(layout.predictors).set_index("concept")
    coefficients = read_coefficients(read_setting(layout, "learner"))

    def gains_over(free: set[str]) -> pd.DataFrame:
        models = {
            str(name): free.intersection(has.split()) for name, has in table["models"].items()
        }
        return predict_gains(indicators, models, predictors, table[list(MODELS)], coefficients)

    def hours(photos: "pd.Series[int]", positives: "pd.Series[float]") -> "pd.Series[float]":
        seconds = [browsing_seconds(*pair, timings) for pair in zip(photos, positives, strict=True)]
        return pd.Series(seconds, photos.index) / SECONDS_PER_HOUR

    allowed, timings = set(read_setting(layout, "free_models")), read_timings(layout)
    gains = gains_over(allowed)
    over_any = gains if allowed == set(FREE_MODELS) else gains_over(set(FREE_MODELS))
    table["next_step"] = read_csv(layout.quality).set_index("concept")["next_step"]
    table["hours"] = [assessed[name].seconds_unanswered / SECONDS_PER_HOUR for name in table.index]
    positives = pd.Series({name: own.positives for name, own in assessed.items()})[table.index]
    verdicts = advise(table, indicators, gains, allowed, budget_hours_left(layout), hours).join(
        gains_of_best(over_any, table["positives"], positives).mask(
            table["hours"] == 0, 0.0, axis=0
        )
    )
    write_csv(layout.verdicts, verdicts.reset_index())
    write_csv(layout.recommendations, verdicts[_RECOMMENDATIONS].reset_index())
    _write_tests(layout, verdicts.dropna(subset=["actual_gain", "predicted_gain"]))


def _write_tests(layout: Layout, tested: pd.DataFrame) -> None:
    """Set the predictions beside the truth, and beside those of the paper's methods."""
    actual, paper = tested["actual_gain"], read_csv(layout.paper_gains).dropna(subset="actual")
    predictions = {"default": tested["predicted_gain"]}
    if len(tested) > 1:
        predictions["default_mean"] = (actual.sum() - actual) / (len(actual) - 1)
    own = [
        pd.DataFrame({"method": method, "actual": actual, "predicted": predicted})
        .assign(over=tested["free_model"])
        .reset_index()
        for method, predicted in predictions.items()
    ]
    write_csv(layout.gain_loo, pd.concat([paper.assign(over="search"), *own]))
    curve = pd.DataFrame(columns=["order", "concepts_labelled", "hours", "map"])
    if len(tested):
        columns = ["actual_free_ap", "actual_gain", "predicted_gain", "actual_hours"]
        curve = labelling_curves(*tested[columns].to_numpy().T)
    write_csv(layout.gain_curve, curve)
