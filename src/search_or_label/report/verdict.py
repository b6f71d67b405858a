"""The question of Kennedy et al.: what would labelling every photo add to a free model?"""

import pandas as pd

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.models.evidence import FREE_MODELS
from search_or_label.papers.kennedy.regression import FEWEST_CONCEPTS
from search_or_label.report.page import MOST_CONCEPTS_LISTED, Section, render_section
from search_or_label.report.shortlist import Shortlist
from search_or_label.study.outline import Outline
from search_or_label.study.results import read_concept_table


def section(layout: Layout, study: Outline) -> Section:
    table = read_concept_table(layout)
    verdicts = read_csv(layout.verdicts).set_index("concept")
    verdicts["lacks"] = _own_notes(table["notes"])
    listed = Shortlist.of(read_csv(layout.quality), MOST_CONCEPTS_LISTED).shown["concept"]
    rows = verdicts[verdicts.index.isin(listed)]
    rows = rows.sort_values("predicted_gain", ascending=False).reset_index()
    tested = verdicts.dropna(subset=["actual_gain", "predicted_gain"])
    compared = [model for model in FREE_MODELS if model in study.config.free_models]
    return render_section(
        "verdict",
        "Search or label?",
        rows=rows.astype(object).where(rows.notna(), None).to_dict("records"),
        concepts=len(verdicts),
        no_basis=verdicts["predicted_gain"].isna().all(),
        narrowed_to=compared if len(compared) < len(FREE_MODELS) else None,
        paper_lacks=study.config.learner == "paper" and table["labelled"].sum() < FEWEST_CONCEPTS,
        fewest_concepts=FEWEST_CONCEPTS,
        tested=len(tested),
        held=int(tested["actual_gain"].between(tested["gain_low"], tested["gain_high"]).sum()),
    )


def _own_notes(notes: "pd.Series[str]") -> list[list[str]]:
    """What each concept lacks, less what all of them lack and the labels that most do."""
    lists = [[note for note in text.split("; ") if note] for text in notes]
    usual = {"no labels"} | {"no tags", "no web images"}.intersection(*lists)
    return [[note for note in listed if note not in usual] for listed in lists]
