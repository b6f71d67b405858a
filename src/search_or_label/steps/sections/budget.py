from search_or_label.report.page import Section
from search_or_label.study.plan import Summary


def section(study: Summary) -> Section | None:
    return None
