"""What complete labels cost: the forecast, and the simulations where there are any."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.formats.tables import read_csv
from search_or_label.labels.pace import Work
from search_or_label.layout import SIMULATED_METHODS, Layout
from search_or_label.papers.yan.forecast import FEWEST_PHOTOS, LABELS_PER_TAG
from search_or_label.report.page import Section, readable_photos, render_section
from search_or_label.report.plotting import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    PURPLE,
    RED,
    as_image,
    new_figure,
)
from search_or_label.study.outline import Outline

METHOD_NAMES = {
    "tag": "tagging",
    "browse": "browsing",
    "hybrid_paper": "the paper's hybrid",
    "hybrid": "hybrid (default)",
}
_COLOURS = {"tag": ORANGE, "browse": GREEN, "hybrid_paper": PURPLE, "hybrid": BLUE}
# The default often takes exactly as long as browsing, and must not hide it.
_LINES = {"tag": "-", "browse": "-", "hybrid_paper": "-", "hybrid": (0, (3, 1.5))}
_CELLS = {
    "not yet settled": "#f6f8fa",
    "browsed, absent": "#b7dbf0",
    "browsed, marked": BLUE,
    "tagged, absent": "#fbe7b8",
    "tagged, typed": RED,
}


def section(layout: Layout, study: Outline) -> Section:
    forecast = read_csv(layout.hours_forecast).set_index("method")
    photos, concepts, timings = readable_photos(layout), len(study.concepts), study.timings
    simulated = _simulated(layout, study) if study.complete else {}
    is_whole = simulated.get("shape") == (photos, concepts)
    return render_section(
        "simulation",
        "The hours for complete labels",
        photos=photos,
        concepts=concepts,
        timings=timings,
        only_browsing=timings.browsing_always_wins(concepts),
        names=METHOD_NAMES,
        forecast=forecast.to_dict("index"),
        forecast_figure=forecast_bars(forecast, simulated["hours"] if is_whole else None),
        simulated=simulated,
        is_whole=is_whole,
        fewest_photos=FEWEST_PHOTOS,
        labels_per_tag=LABELS_PER_TAG,
    )


def _simulated(layout: Layout, study: Outline) -> dict[str, Any]:
    sample = hdf5.read_arrays(layout.simulated_sample, "truth", "labelled_photos")
    hours = read_csv(layout.simulated_totals).set_index("method")["hours"]
    outcomes = {
        method: hdf5.read_arrays(layout.simulated_outcome(method)) for method in SIMULATED_METHODS
    }
    part_way = hours.min() / 2
    has_sweep = study.config.simulation.sweep
    return {
        "shape": sample["truth"].shape,
        "labelled_photos": int(sample["labelled_photos"]),
        "hours": hours,
        "work": {method: Work(*arrays["work"].tolist()) for method, arrays in outcomes.items()},
        "recall_figure": recall_curves(read_csv(layout.simulated_recall)),
        "part_way": part_way,
        "matrix_figure": filled_matrices(outcomes, part_way),
        "sweep_figure": has_sweep and sweep_curves(read_csv(layout.sweep)),
    }


def forecast_bars(forecast: pd.DataFrame, simulated: "pd.Series[float] | None") -> str:
    """Each method's forecast and range, or its simulated hours with the forecast laid over them."""
    with new_figure(2.4) as figure:
        axes = figure.subplots()
        rows, hours = np.arange(len(forecast)), forecast["hours"]
        bars = hours if simulated is None else simulated[forecast.index]
        axes.barh(rows, bars, height=0.6, color=[_COLOURS[method] for method in forecast.index])
        reach = [hours - forecast["low"], forecast["high"] - hours]
        axes.errorbar(hours, rows, xerr=reach, fmt="o", color=INK, elinewidth=1, capsize=4, ms=4)
        axes.set_yticks(rows, [METHOD_NAMES[method] for method in forecast.index])
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="hours of labelling")
        axes.grid(axis="y", visible=False)
        return as_image(figure)


def recall_curves(recall: pd.DataFrame) -> str:
    """Figure 6 of Yan et al., from the rows of simulation/recall.csv."""
    with new_figure(3.3) as figure:
        panels = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, measure in zip(panels, ("macro", "micro", "hybrid"), strict=True):
            _plot_methods(axes, recall, "hours", measure)
            axes.set(title=f"{measure} recall", xlabel="hours", xlim=0, ylim=(0, 1.02))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        return as_image(figure)


def filled_matrices(outcomes: Mapping[str, Mapping[str, NDArray[Any]]], part_way: float) -> str:
    """Figure 2 of Yan et al.: each method's cells after `part_way` hours, and at the end."""
    colours = ListedColormap(list(_CELLS.values()))
    with new_figure(5.6) as figure:
        panels = figure.subplots(2, len(outcomes), squeeze=False)
        for (method, cells), column in zip(outcomes.items(), panels.T, strict=True):
            kinds = np.where(cells["cell_browsed"], 1, 3) + cells["cell_present"]
            for axes, hours in zip(column, (part_way, np.inf), strict=True):
                settled = np.where(cells["cell_hours"] <= hours, kinds, 0)
                axes.imshow(settled, colours, vmin=0, vmax=4, aspect="auto", interpolation="none")
                axes.set(xticks=[], yticks=[])
            column[0].set_title(METHOD_NAMES[method])
            column[1].set_xlabel("concepts")
        panels[0, 0].set_ylabel("photos, part way")
        panels[1, 0].set_ylabel("photos, at the end")
        keys = [Patch(color=colour, label=label) for label, colour in _CELLS.items()]
        figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
        return as_image(figure)


def sweep_curves(sweep: pd.DataFrame) -> str:
    """Hours against each parameter, from the rows of simulation/sweep.csv."""
    with new_figure(5) as figure:
        panels = figure.subplots(2, 3, sharex=True, sharey=True)
        parameters = sweep.groupby("parameter", sort=False)
        for axes, (parameter, rows) in zip(panels.flat, parameters, strict=True):
            _plot_methods(axes, rows, "factor", "hours")
            axes.set(title=parameter, xscale="log")
            axes.set_xticks([0.5, 1, 2], ["half", "as set", "double"])
            axes.minorticks_off()
        panels[0, 0].set_ylim(bottom=0)
        for axes in panels[:, 0]:
            axes.set_ylabel("hours")
        legend = panels[0, 0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside upper center", ncols=4)
        return as_image(figure)


def _plot_methods(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    for method, name in METHOD_NAMES.items():
        rows = table[table["method"] == method]
        axes.plot(rows[x], rows[y], linestyle=_LINES[method], color=_COLOURS[method], label=name)
