"""Gather the concepts' counts, average precisions and predictors into one table each."""

import pandas as pd

from search_or_label.files import read_json
from search_or_label.study import layout
from search_or_label.study.plan import read_concepts
from search_or_label.study.tables import write_csv


def run() -> None:
    facts, evaluation, predictors = [], [], []
    for concept in read_concepts():
        measured = read_json(layout.concept_facts(concept.key))
        counts = measured["facts"]["positives"], measured["facts"]["judged"]
        facts.append(measured["facts"])
        evaluation += [(concept.name, model, ap, *counts) for model, ap in measured["ap"].items()]
        predictors.append(
            {"concept": concept.name} | read_json(layout.concept_predictors(concept.key))
        )
    write_csv(layout.FACTS, pd.DataFrame(facts))
    columns = ["concept", "model", "ap", "positives", "judged"]
    write_csv(layout.EVALUATION, pd.DataFrame(evaluation, columns=columns))
    write_csv(layout.PREDICTORS, pd.DataFrame(predictors))
