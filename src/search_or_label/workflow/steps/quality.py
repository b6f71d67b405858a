"""From scores and answers to the quality of the tags, and the next step."""

from search_or_label.files import write_json
from search_or_label.formats.tables import write_csv
from search_or_label.layout import Layout
from search_or_label.project.assessed import Assessed
from search_or_label.project.assessment import Assessment
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.scored import Scored


def assess_tags(layout: Layout) -> None:
    """Describe the tags that `export` would write now."""
    scored = Scored.by_last_run(Catalogue.read(layout))
    assessment = Assessment(scored, scored.config.export)
    write_csv(layout.quality, assessment.table)
    write_json(layout.assessed, Assessed.of(assessment).model_dump(mode="json"))
