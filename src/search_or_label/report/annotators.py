"""How often each annotator errs, and the labels that are most in doubt."""

from search_or_label.files import read_json
from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary
from search_or_label.report.page import Section, render_section
from search_or_label.study.tables import read_csv

_MOST_ANNOTATORS, _MOST_SUSPECTS = 40, 10
_WORTH_A_LOOK = 0.1


def section(project: Project, study: Summary) -> Section | None:
    annotators, suspects = read_csv(project.annotators), read_csv(project.suspects)
    if annotators.empty:
        return None
    doubtful = suspects[suspects["chance_wrong"] >= _WORTH_A_LOOK]
    return render_section(
        "annotators",
        "How far to trust the answers",
        notices=read_json(project.weighed)["notices"],
        are_weighed=study.config.answers == "weigh",
        annotators=annotators.head(_MOST_ANNOTATORS).to_dict("records"),
        more=len(annotators) - _MOST_ANNOTATORS,
        suspects=doubtful.head(_MOST_SUSPECTS).to_dict("records"),
    )
