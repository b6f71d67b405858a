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
from search_or_label.papers.kennedy.predictors import paper_predictors, predictor_names
from search_or_label.papers.kennedy.selection import paper_experiment
from search_or_label.papers.kennedy.verdict import predict_gains
from search_or_label.study.outline import Outline
from search_or_label.study.results import RunOverview, read_concept_table
from search_or_label.study.snapshot import Snapshot

_RECOMMENDATIONS = [
    *("decision", "free_model", "predicted_gain", "gain_low", "gain_high", "basis", "hours"),
    *("best_gain", "best_gain_low", "best_gain_high"),
]


def compute_predictors(layout: Layout, concept: str, web_listing: str | None = None) -> None:
    """Compute the paper's predictors for one concept. No label affects them."""
    snapshot = Snapshot.planned(layout)
    collection, number = snapshot.collection, snapshot.collection.numbers[concept]
    evidence = replace(Evidence.blank(snapshot.library.keys), tagged=collection.rough_tags(number))
    predictors = paper_predictors(
        views={space.name: space.view(number) for space in collection.spaces},
        scores=[snapshot.model.train_free(number, space) for space in collection.spaces],
        evidence=evidence.by_frame(snapshot.library.frames),
        web_hits=read_json(layout.root / web_listing)["hits"] if web_listing else None,
        depth=snapshot.config.agreement_depth,
    )
    write_json(layout.concept_predictors(concept), predictors)


def collect_predictors(layout: Layout) -> None:
    """Gather them into one table. A concept that has only its name has none."""
    outline = Outline.read(layout)
    computed = {key: read_json(layout.concept_predictors(key)) for key in outline.with_free_models}
    rows = [
        {"concept": concept.name, **computed.get(concept.key, {})} for concept in outline.concepts
    ]
    write_csv(
        layout.predictors,
        pd.DataFrame(rows, columns=["concept", *predictor_names(outline.space_names)]),
    )


def fit_gain(layout: Layout) -> None:
    """Run the paper's experiment: predict each concept's gain over its search model."""
    table = read_concept_table(layout)
    predictors = read_csv(layout.predictors).set_index("concept").astype(float)
    selection, predictions = paper_experiment(predictors, table["annotation"] - table["search"])
    write_csv(layout.gain_selection, selection)
    write_csv(layout.paper_gains, predictions)


def recommend(layout: Layout) -> None:
    """Say what complete labels would add to each concept, and whether they are worth their time."""
    table, outline = read_concept_table(layout), Outline.read(layout)
    unanswered = read_csv(layout.unanswered).set_index("concept")
    indicators = read_csv(layout.indicators).set_index("concept")
    predictors = read_csv(layout.predictors).set_index("concept")
    coefficients = read_coefficients(outline.config.learner)

    def gains_over(free: set[str]) -> pd.DataFrame:
        models = {
            str(name): free.intersection(has.split()) for name, has in table["models"].items()
        }
        return predict_gains(indicators, models, predictors, table[list(MODELS)], coefficients)

    def hours(photos: "pd.Series[int]", positives: "pd.Series[float]") -> "pd.Series[float]":
        seconds = [browsing_seconds(*pair, timings) for pair in zip(photos, positives, strict=True)]
        return pd.Series(seconds, photos.index) / SECONDS_PER_HOUR

    allowed, timings = set[str](outline.config.free_models), outline.timings
    gains = gains_over(allowed)
    over_any = gains if allowed == set(FREE_MODELS) else gains_over(set(FREE_MODELS))
    table["next_step"] = read_csv(layout.quality).set_index("concept")["next_step"]
    table["hours"] = unanswered["hours"]
    hours_left = RunOverview.read(layout).seconds_left / SECONDS_PER_HOUR
    best_gains = gains_of_best(over_any, table["positives"], unanswered["positives"])
    best_gains = best_gains.mask(table["hours"] == 0, 0.0, axis=0)
    verdicts = advise(table, indicators, gains, allowed, hours_left, hours).join(best_gains)
    write_csv(layout.verdicts, verdicts.reset_index())
    write_csv(layout.recommendations, verdicts[_RECOMMENDATIONS].reset_index())
    _write_tests(layout, verdicts.dropna(subset=["actual_gain", "predicted_gain"]))


def _write_tests(layout: Layout, tested: pd.DataFrame) -> None:
    """Set the predictions beside the truth, and beside those of the paper's methods."""
    actual, paper = tested["actual_gain"], read_csv(layout.paper_gains).dropna(subset="actual")
    predictions = {"default": tested["predicted_gain"]}
    if len(tested) > 1:
        predictions["default_mean"] = (actual.sum() - actual) / (len(actual) - 1)
    ours = [
        pd.DataFrame({"method": method, "actual": actual, "predicted": predicted})
        .assign(over=tested["free_model"])
        .reset_index()
        for method, predicted in predictions.items()
    ]
    write_csv(layout.gain_loo, pd.concat([paper.assign(over="search"), *ours]))
    curve = pd.DataFrame(columns=["order", "concepts_labelled", "hours", "map"])
    if len(tested):
        columns = ["actual_free_ap", "actual_gain", "predicted_gain", "actual_hours"]
        curve = labelling_curves(*tested[columns].to_numpy().T)
    write_csv(layout.gain_curve, curve)
