"""Write report.html."""

from pathlib import Path

from search_or_label.files import write_text
from search_or_label.report.page import render_page
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.sections import (
    accuracy,
    answer,
    budget,
    downloads,
    gallery,
    inputs,
    labelling,
    prediction,
    simulation,
)
from search_or_label.study import layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv

SECTIONS = (answer, accuracy, gallery, prediction, budget, simulation, labelling, inputs, downloads)


def run() -> None:
    study = Summary.read()
    page = render_page(
        [section for module in SECTIONS if (section := module.section(study))],
        study=Path.cwd().name,
        photos=len(Catalogue.read()),
        concepts=len(study.concepts),
        spaces=study.space_names,
        learner=study.config.learner,
        synthetic=study.is_synthetic,
        skipped=len(read_csv(layout.SKIPPED)),
        notices=len(study.notices),
    )
    write_text(layout.REPORT, page)
