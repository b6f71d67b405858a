"""How accurate each model is, and the four kinds of concept."""

from collections import defaultdict

from search_or_label.gain.kinds import LARGE_GAIN, USEFUL_SKILL, kind_of_concept
from search_or_label.report.accuracy_figures import precision_by_concept
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.plotting import MODEL_NAMES
from search_or_label.steps.concept_table import read_concept_table
from search_or_label.study.plan import Summary


def section(study: Summary) -> Section:
    table = read_concept_table().dropna(subset="best")
    table["chance"] = table["positives"] / table["judged"]
    ap = table[list(MODEL_NAMES)].dropna(axis="columns", how="all")
    drawn = table.nlargest(MOST_CONCEPTS_DRAWN, "positives").sort_values("best", ascending=False)
    kinds = defaultdict(list)
    for concept, row in table[table["labelled"]].dropna(subset="search").iterrows():
        kinds[kind_of_concept(row["search"], row["annotation"], row["chance"])].append(concept)
    return render_section(
        "accuracy",
        "How accurate the models are",
        figure=precision_by_concept(drawn[ap.columns], drawn["chance"]) if len(table) else None,
        means=ap.mean().to_dict(),
        counts=ap.count().to_dict(),
        measured=len(table),
        partial=list(table.index[table["judged"] < table["photos"]]),
        kinds=kinds,
        large_gain=LARGE_GAIN,
        useful_skill=USEFUL_SKILL,
    )
