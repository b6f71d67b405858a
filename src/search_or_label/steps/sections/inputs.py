"""What the study had to work with, and what it could not use."""

from search_or_label.report.page import Section, render_section
from search_or_label.steps.concept_table import read_concept_table
from search_or_label.study import layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv

_COUNTS = ["web_hits", "web_images", "tagged", "judged", "positives"]


def section(study: Summary) -> Section:
    hits = read_csv(layout.PREDICTORS).set_index("concept")["web_hits"]
    table = read_concept_table().join(hits)
    skipped = read_csv(layout.SKIPPED).groupby("reason")
    reasons = skipped.agg(files=("image", "size"), example=("image", "first"))
    return render_section(
        "inputs",
        "What went in",
        notices=study.notices,
        rows=table.reset_index().to_dict("records"),
        totals=table[_COUNTS].sum(min_count=1).to_dict(),
        reasons=reasons.sort_values("files", ascending=False).reset_index().to_dict("records"),
    )
