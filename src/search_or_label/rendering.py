"""Filling the HTML templates, and how they write numbers."""

import re

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from search_or_label.terminal import counted, exact_percent, percent


def render(template: str, **context: object) -> str:
    """Fill templates/<template>.html. Every value is escaped."""
    return _TEMPLATES.get_template(f"{template}.html").render(context)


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


def _percent(share: float | None) -> str:
    return _number(None) if share is None or pd.isna(share) else percent(share)


def _prose(message: str) -> Markup:
    """A message for the terminal, with what it has in backticks set as code."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", escape(message)))


_TEMPLATES = Environment(
    loader=PackageLoader("search_or_label"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"number": _number, "duration": _duration, "counted": counted}
_TEMPLATES.filters |= {"percent": _percent, "exact_percent": exact_percent, "prose": _prose}
