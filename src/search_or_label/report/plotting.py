"""The look that all figures share, and how one gets into the page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

INK, MUTED, GRID = "#1c2430", "#667085", "#e4e7ec"
# Okabe and Ito's colours, which people with any kind of colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)

MODEL_COLOURS = {
    "search": ORANGE,
    "tag": GREEN,
    "zero_shot": PURPLE,
    "annotation": BLUE,
    "best": INK,
}
MODEL_NAMES = {
    "search": "web search",
    "tag": "rough tags",
    "zero_shot": "name alone",
    "annotation": "human labels",
    "best": "all evidence",
}

_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    # Concept names are the user's text: a dollar sign is not mathematics, and the browser has
    # fonts for scripts that Matplotlib lacks.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "axes.edgecolor": GRID,
    "axes.labelcolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "grid.color": GRID,
    "xtick.color": GRID,
    "ytick.color": GRID,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.linewidth": 2,
}


@contextmanager
def new_figure(height: float, width: float = 9) -> Iterator[Figure]:
    """Yield a figure in the report's style, sized in inches. Call `as_image` inside the block."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure(figsize=(width, height), layout="constrained")


def as_image(figure: Figure) -> str:
    """Return the figure as a URI for an <img>."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return data_uri(svg.getvalue(), "image/svg+xml")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def short(name: str, most: int = 28) -> str:
    """Cut a name to what fits beside an axis."""
    return name if len(name) <= most else name[: most - 1] + "…"
