"""How accurate each model is, and the four kinds of concept."""

from collections import defaultdict

import pandas as pd

from search_or_label.gain.decision import LARGE_GAIN, USEFUL_SKILL, kind_of_concept
from search_or_label.quality.presence import FEWEST_POSITIVES
from search_or_label.quality.probe import FEWEST_JUDGEMENTS
from search_or_label.report.accuracy_figures import precision_by_concept
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import MODEL_NAMES
from search_or_label.steps.concept_table import read_concept_table
from search_or_label.study import layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


def section(study: Summary) -> Section:
    concepts = read_concept_table()
    table = concepts.dropna(subset="best")
    table["chance"] = table["positives"] / table["judged"]
    ap = table[list(MODEL_NAMES)].dropna(axis="columns", how="all")
    drawn = table.nlargest(MOST_CONCEPTS_DRAWN, "positives").sort_values("best", ascending=False)
    kinds = defaultdict(list)
    for concept, row in table.dropna(subset=["search", "annotation"]).iterrows():
        kinds[kind_of_concept(row["search"], row["annotation"], row["chance"])].append(concept)
    estimates = read_csv(layout.EVALUATION).dropna(subset="estimate")
    partly = concepts[~concepts["labelled"] & (concepts["judged"] > 0)]
    return render_section(
        "accuracy",
        "How accurate the models are",
        figure=precision_by_concept(drawn[ap.columns], drawn["chance"]) if len(table) else None,
        means=ap.mean().to_dict(),
        counts=ap.count().to_dict(),
        measured=len(table),
        estimates=_by_concept_and_model(estimates),
        estimated_models=[model for model in MODEL_NAMES if model in set(estimates["model"])],
        too_few=list(partly.index.difference(estimates["concept"].tolist())),
        fewest_judgements=FEWEST_JUDGEMENTS,
        fewest_positives=FEWEST_POSITIVES,
        kinds=kinds,
        large_gain=LARGE_GAIN,
        useful_skill=USEFUL_SKILL,
    )


def _by_concept_and_model(rows: pd.DataFrame) -> dict[str, dict[str, object]]:
    nested: dict[str, dict[str, object]] = defaultdict(dict)
    for row in rows.to_dict("records"):
        nested[row["concept"]][row["model"]] = row
    return nested
