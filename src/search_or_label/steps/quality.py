"""From scores and answers to the quality of the tags, and the next step."""

from search_or_label.files import write_json
from search_or_label.project.assessed import Assessed
from search_or_label.project.assessment import Assessment
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.paths import Project
from search_or_label.project.scored import Scored
from search_or_label.study.tables import write_csv


def assess_tags(project: Project) -> None:
    """Describe the tags that `export` would write now."""
    scored = Scored.by_last_run(Catalogue.read(project))
    assessment = Assessment(scored, scored.config.export)
    write_csv(project.quality, assessment.table)
    write_json(project.assessed, Assessed.of(assessment).model_dump(mode="json"))
