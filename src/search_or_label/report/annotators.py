"""How often each annotator errs, and the labels that are most in doubt."""

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.report.page import Section, render_section
from search_or_label.study.outline import Outline
from search_or_label.study.results import RunOverview

_MOST_ANNOTATORS, _MOST_SUSPECTS = 40, 10
_WORTH_A_LOOK = 0.1


def section(layout: Layout, study: Outline) -> Section | None:
    annotators, suspects = read_csv(layout.annotators), read_csv(layout.suspects)
    if annotators.empty:
        return None
    doubtful = suspects[suspects["chance_wrong"] >= _WORTH_A_LOOK]
    return render_section(
        "annotators",
        "How far to trust the answers",
        notices=RunOverview.read(layout).notices,
        are_weighed=study.config.answers == "weigh",
        annotators=annotators.head(_MOST_ANNOTATORS).to_dict("records"),
        more=len(annotators) - _MOST_ANNOTATORS,
        suspects=doubtful.head(_MOST_SUSPECTS).to_dict("records"),
    )
