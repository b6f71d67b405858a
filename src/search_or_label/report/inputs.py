"""What the study had to work with, and what it could not use."""

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.report.page import MOST_CONCEPTS_LISTED, Section, render_section
from search_or_label.study.outline import Outline
from search_or_label.study.results import read_concept_table

_COUNTS = ["web_hits", "web_images", "tagged", "judged", "positives"]


def section(layout: Layout, study: Outline) -> Section:
    hits = read_csv(layout.predictors).set_index("concept")["web_hits"]
    table = read_concept_table(layout).join(hits)
    listed = table
    if len(table) > MOST_CONCEPTS_LISTED:
        evidence = table[["web_images", "tagged", "judged"]].sum(axis="columns")
        listed = table.loc[evidence[evidence > 0].nlargest(MOST_CONCEPTS_LISTED).index]
    skipped = read_csv(layout.skipped).groupby("reason")
    reasons = skipped.agg(files=("image", "size"), example=("image", "first"))
    return render_section(
        "inputs",
        "What went in",
        notices=study.notices,
        rows=listed.reset_index().to_dict("records"),
        concepts=len(table),
        totals=table[_COUNTS].sum(min_count=1).to_dict(),
        reasons=reasons.sort_values("files", ascending=False).reset_index().to_dict("records"),
    )
