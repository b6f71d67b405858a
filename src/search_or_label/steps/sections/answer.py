"""What to label, for what gain, in how many hours."""

from search_or_label.report.page import Section, render_section
from search_or_label.study import layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


def section(study: Summary) -> Section:
    rows = read_csv(layout.RECOMMENDATIONS).to_dict("records")
    return render_section("answer", "The answer", rows=rows)
