"""What the study had to work with, and what it could not use."""

from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary
from search_or_label.project.results import read_concept_table
from search_or_label.report.page import Section, render_section
from search_or_label.study.tables import read_csv

_COUNTS = ["web_hits", "web_images", "tagged", "judged", "positives"]


def section(project: Project, study: Summary) -> Section:
    hits = read_csv(project.predictors).set_index("concept")["web_hits"]
    table = read_concept_table(project).join(hits)
    skipped = read_csv(project.skipped).groupby("reason")
    reasons = skipped.agg(files=("image", "size"), example=("image", "first"))
    return render_section(
        "inputs",
        "What went in",
        notices=study.notices,
        rows=table.reset_index().to_dict("records"),
        totals=table[_COUNTS].sum(min_count=1).to_dict(),
        reasons=reasons.sort_values("files", ascending=False).reset_index().to_dict("records"),
    )
