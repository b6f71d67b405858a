"""Write the report's section on annotation time as a page of its own, which needs no models."""

from pathlib import Path

from search_or_label.files import write_text
from search_or_label.report.page import render_page
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.sections import simulation
from search_or_label.study import simulation_layout
from search_or_label.study.plan import Summary


def run() -> None:
    study = Summary.read()
    page = render_page(
        [simulation.section(study)],
        study=Path.cwd().name,
        photos=len(Catalogue.read()),
        concepts=len(study.concepts),
        spaces=study.space_names,
        learner=study.config.learner,
        synthetic=study.is_synthetic,
        # The page lacks the section that these two would link to.
        skipped=0,
        notices=0,
    )
    write_text(simulation_layout.REPORT, page)
