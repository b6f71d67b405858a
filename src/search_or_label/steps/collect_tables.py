"""Gather the concepts' counts, average precisions, predictors and indicators into tables."""

import pandas as pd

from search_or_label.files import read_json
from search_or_label.study import layout, verdict_layout
from search_or_label.study.plan import read_concepts
from search_or_label.study.tables import write_csv

_EVALUATION = ["concept", "model", "ap", "positives", "judged", "measured_on"]
_ESTIMATES = ["estimate", "estimate_low", "estimate_high"]


def run() -> None:
    facts, evaluation, predictors, indicators = [], [], [], []
    for concept in read_concepts():
        measured = read_json(layout.concept_facts(concept.key))
        facts.append(measured["facts"])
        scope = {"measured_on": "collection" if facts[-1]["labelled"] else "judged photos only"}
        evaluation += [facts[-1] | scope | row for row in measured["evaluation"]]
        named = {"concept": concept.name}
        predictors.append(named | read_json(layout.concept_predictors(concept.key)))
        indicators.append(named | measured["indicators"])
    write_csv(layout.FACTS, pd.DataFrame(facts))
    write_csv(layout.EVALUATION, pd.DataFrame(evaluation, columns=_EVALUATION + _ESTIMATES))
    write_csv(layout.PREDICTORS, pd.DataFrame(predictors))
    write_csv(verdict_layout.SIGNS, pd.DataFrame(indicators))
