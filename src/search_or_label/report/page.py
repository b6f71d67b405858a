"""Putting sections together into one self-contained page."""

from dataclasses import dataclass

from markupsafe import Markup

from search_or_label import hdf5
from search_or_label.layout import Layout
from search_or_label.rendering import render
from search_or_label.report.plotting import MODEL_NAMES
from search_or_label.study.outline import Outline

MOST_CONCEPTS_DRAWN = 40
"""Figures and galleries show at most this many concepts."""
MOST_CONCEPTS_LISTED = 100
"""Tables show at most this many. The files beside the report have all of them."""

_IN_EVERY_SECTION = {
    "MODEL_NAMES": MODEL_NAMES,
    "MOST_CONCEPTS_DRAWN": MOST_CONCEPTS_DRAWN,
    "MOST_CONCEPTS_LISTED": MOST_CONCEPTS_LISTED,
}


@dataclass(frozen=True)
class Section:
    """One titled part of a page."""

    anchor: str
    title: str
    body: Markup


def render_section(template: str, title: str, **context: object) -> Section:
    return Section(template, title, Markup(render(template, **context, **_IN_EVERY_SECTION)))


def render_page(
    layout: Layout,
    study: Outline,
    sections: list[Section],
    evidence: list[Section],
    skipped: int = 0,
    notices: int = 0,
) -> str:
    """`evidence` follows the `sections`. The head links to `skipped` files and to `notices`."""
    return render(
        "page",
        sections=sections,
        evidence=evidence,
        study=layout.name,
        photos=readable_photos(layout),
        concepts=len(study.concepts),
        spaces=study.space_names,
        learner=study.config.learner,
        synthetic=study.is_synthetic,
        skipped=skipped,
        notices=notices,
    )


def readable_photos(layout: Layout) -> int:
    with hdf5.opened(layout.catalogue) as catalogue:
        return len(catalogue["images"])
