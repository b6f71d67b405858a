"""The pages and pictures that tell the result."""

from search_or_label.files import read_json, write_text, written_whole
from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary
from search_or_label.report import (
    accuracy,
    annotators,
    budget,
    downloads,
    gallery,
    inputs,
    labelling,
    prediction,
    simulation,
    tags,
    verdict,
)
from search_or_label.report.page import render_page
from search_or_label.study.tables import read_csv

EVIDENCE = (
    verdict,
    accuracy,
    prediction,
    budget,
    simulation,
    labelling,
    annotators,
    inputs,
    downloads,
)


def write_report(project: Project) -> None:
    """Write report.html."""
    study = Summary.read(project)
    answers = [*tags.sections(project, study), *filter(None, [gallery.section(project, study)])]
    evidence = [section for module in EVIDENCE if (section := module.section(project, study))]
    skipped, notices = len(read_csv(project.skipped)), len(study.notices)
    write_text(project.report, render_page(project, study, answers, evidence, skipped, notices))


def write_simulation_report(project: Project) -> None:
    """Write the section on annotation time as a page of its own, which needs no models."""
    study = Summary.read(project)
    page = render_page(project, study, [simulation.section(project, study)], [])
    write_text(project.simulation_report, page)


def plot_budget(project: Project) -> None:
    """Draw the budget simulation's curves as a picture of its own."""
    curve, facts = read_csv(project.budget_curve), read_json(project.budget_facts)
    with (
        budget.accuracy_against_hours(curve, facts["stop_share"]) as figure,
        written_whole(project.budget_plot) as partial,
    ):
        figure.savefig(partial, format="png", dpi=160)
