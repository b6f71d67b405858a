"""Putting sections together into one self-contained page."""

import re
from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from search_or_label.layout import Layout
from search_or_label.project.catalogue import Catalogue
from search_or_label.quality.overview import percent
from search_or_label.report.plotting import MODEL_NAMES
from search_or_label.workflow.plan import Summary

MOST_CONCEPTS_DRAWN = 40
"""Figures and galleries show at most this many concepts. Tables show all of them."""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    body: Markup


def render(template: str, **context: object) -> str:
    """Fill templates/<template>.html. Every value is escaped."""
    return _TEMPLATES.get_template(f"{template}.html").render(context)


def render_section(template: str, title: str, **context: object) -> Section:
    return Section(template, title, Markup(render(template, **context)))


def render_page(
    layout: Layout,
    study: Summary,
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
        photos=len(Catalogue.read(layout)),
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


def _percent(share: float | None) -> str:
    return _number(None) if share is None or pd.isna(share) else percent(share)


def _prose(message: str) -> Markup:
    """A message for the terminal, with what it has in backticks set as code."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", escape(message)))


_TEMPLATES = Environment(
    loader=PackageLoader("search_or_label.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": _number, "duration": _duration, "counted": _counted}
_TEMPLATES.filters |= {"percent": _percent, "prose": _prose}
_TEMPLATES.filters["exact_percent"] = lambda share: f"{100 * share:g}%"
_TEMPLATES.globals |= {"MODEL_NAMES": MODEL_NAMES, "MOST_CONCEPTS_DRAWN": MOST_CONCEPTS_DRAWN}
