"""What complete labels cost: the forecast, and the simulations where there are any."""

from typing import Any

from search_or_label import hdf5
from search_or_label.effort.complete.forecast import FEWEST_PHOTOS, LABELS_PER_TAG
from search_or_label.report import simulation_figures as figures
from search_or_label.report.page import Section, render_section
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.simulation_inputs import read_timings
from search_or_label.study import simulation_layout
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


def section(study: Summary) -> Section:
    forecast = read_csv(simulation_layout.FORECAST).set_index("method")
    photos, concepts, timings = len(Catalogue.read()), len(study.concepts), read_timings()
    simulated = _simulated(study) if study.complete else {}
    is_whole = simulated.get("shape") == (photos, concepts)
    return render_section(
        "simulation",
        "The hours for complete labels",
        photos=photos,
        concepts=concepts,
        timings=timings,
        only_browsing=timings.browsing_always_wins(concepts),
        names=figures.METHOD_NAMES,
        forecast=forecast.to_dict("index"),
        forecast_figure=figures.forecast_bars(forecast, simulated["hours"] if is_whole else None),
        simulated=simulated,
        is_whole=is_whole,
        fewest_photos=FEWEST_PHOTOS,
        labels_per_tag=LABELS_PER_TAG,
    )


def _simulated(study: Summary) -> dict[str, Any]:
    sample = hdf5.read_arrays(simulation_layout.SAMPLE, "truth", "labelled_photos")
    hours = read_csv(simulation_layout.TOTALS).set_index("method")["hours"]
    outcomes = {
        method: hdf5.read_arrays(simulation_layout.outcome(method))
        for method in simulation_layout.METHODS
    }
    part_way = hours.min() / 2
    has_sweep = study.config.simulation.sweep
    return {
        "shape": sample["truth"].shape,
        "labelled_photos": int(sample["labelled_photos"]),
        "hours": hours,
        "recall_figure": figures.recall_curves(read_csv(simulation_layout.RECALL)),
        "part_way": part_way,
        "matrix_figure": figures.filled_matrices(outcomes, part_way),
        "sweep_figure": has_sweep and figures.sweep_curves(read_csv(simulation_layout.SWEEP)),
    }
