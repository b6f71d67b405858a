"""The pages and pictures that tell the result."""

from search_or_label.files import read_json, write_text, written_whole
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.report import (
    accuracy,
    annotators,
    budget,
    counts,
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
from search_or_label.study.outline import Outline
from search_or_label.study.snapshot import Snapshot


def write_report(layout: Layout) -> None:
    """Write report.html."""
    study, snapshot = Outline.read(layout), Snapshot.planned(layout, unreadable=True)
    answers = [*tags.sections(layout, study), counts.section(snapshot), gallery.section(snapshot)]
    evidence = [
        *(
            part.section(layout, study)
            for part in (verdict, accuracy, prediction, budget, simulation)
        ),
        labelling.section(snapshot),
        *(part.section(layout, study) for part in (annotators, inputs, downloads)),
    ]
    sections = [list(filter(None, parts)) for parts in (answers, evidence)]
    skipped, notices = len(read_csv(layout.skipped)), len(study.notices)
    write_text(
        layout.report, render_page(layout, study, sections[0], sections[1], skipped, notices)
    )


def write_simulation_report(layout: Layout) -> None:
    """Write the section on annotation time as a page of its own, which needs no models."""
    study = Outline.read(layout)
    page = render_page(layout, study, [simulation.section(layout, study)], [])
    write_text(layout.simulation_report, page)


def plot_budget(layout: Layout) -> None:
    """Draw the budget simulation's curves as a picture of its own."""
    curve, facts = read_csv(layout.budget_curve), read_json(layout.budget_facts)
    with (
        budget.accuracy_against_hours(curve, facts["stop_share"]) as figure,
        written_whole(layout.budget_plot) as partial,
    ):
        figure.savefig(partial, format="png", dpi=160)
