"""Putting sections together into one self-contained page."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from search_or_label.project.catalogue import Catalogue
from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary
from search_or_label.report.plotting import MODEL_NAMES

MOST_CONCEPTS_DRAWN = 40
"""Figures and galleries show at most this many concepts. Tables show all of them."""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    body: Markup


def render_section(template: str, title: str, **context: object) -> Section:
    """Fill templates/<template>.html. Every value is escaped."""
    body = _TEMPLATES.get_template(f"{template}.html").render(context)
    return Section(template, title, Markup(body))


def render_page(
    project: Project,
    study: Summary,
    sections: Sequence[Section],
    skipped: int = 0,
    notices: int = 0,
) -> str:
    """The head links to the `skipped` files and the `notices`, if there are any."""
    return _TEMPLATES.get_template("page.html").render(
        sections=sections,
        study=project.name,
        photos=len(Catalogue.read(project)),
        concepts=len(study.concepts),
        spaces=study.space_names,
        learner=study.config.learner,
        synthetic=study.is_synthetic,
        skipped=skipped,
        notices=notices,
    )


def _number(value: float | None, pattern: str = ",.0f") -> str:
    return (
        "\N{EN DASH}" if pd.isna(value) else format(value, pattern).replace("-", "\N{MINUS SIGN}")
    )


def _duration(hours: float | None) -> str:
    if hours is None or pd.isna(hours):
        return _number(None)
    if hours < 1 / 60:
        return f"{hours * 3600:.0f} s"
    return f"{hours * 60:.0f} min" if hours < 1 else f"{hours:,.1f} h"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


_TEMPLATES = Environment(
    loader=PackageLoader("search_or_label.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": _number, "duration": _duration, "counted": _counted}
_TEMPLATES.globals |= {"MODEL_NAMES": MODEL_NAMES, "MOST_CONCEPTS_DRAWN": MOST_CONCEPTS_DRAWN}
