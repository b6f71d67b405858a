"""What complete labels cost: the forecast, and the simulations."""

import logging
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from search_or_label import hdf5
from search_or_label.arrays import Bools, Ints
from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json, written_whole
from search_or_label.formats.tables import read_csv, write_csv
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.layout import (
    SIMULATED_METHODS,
    SWEEP_FACTORS,
    SWEPT_PARAMETERS,
    Layout,
)
from search_or_label.papers.yan.methods import run_method, varied_hours
from search_or_label.papers.yan.outcome import (
    BrowsingRecord,
    Recalls,
    browsing_record,
    matrix_filling,
    recall_curve,
)
from search_or_label.papers.yan.simulation import ActionLog
from search_or_label.sampling import sample
from search_or_label.study.snapshot import Snapshot
from search_or_label.workflow.simulations import (
    finished_photos,
    forecast_by_labels,
    forecast_by_tags,
    most_simulated,
    read_joined_features,
    read_sample,
    read_truth,
)

_PHOTOS_DRAWN, _CONCEPTS_DRAWN = 40, 32


def forecast_hours(layout: Layout) -> None:
    """Forecast the hours to label the whole collection, from the best evidence that there is."""
    snapshot = Snapshot.planned(layout)
    basis, photos, forecasts = forecast_by_labels(snapshot) or forecast_by_tags(snapshot)
    rows = [{"method": method, **asdict(forecast)} for method, forecast in forecasts.items()]
    table = pd.DataFrame(rows).round(6).assign(basis=basis, photos=photos)
    write_csv(layout.hours_forecast, table)


def draw_sample(layout: Layout, *keys: str) -> None:
    """Gather the features and labels that all the simulations share."""
    snapshot = Snapshot.planned(layout)
    concepts = [snapshot.collection.numbers[key] for key in keys]
    finished = finished_photos(snapshot, concepts)
    if not finished.any():
        raise StudyError("None of the photos that `labels_complete` is about could be read.")
    rows = np.sort(
        sample(finished, snapshot.library.keys, most_simulated(snapshot.config, len(concepts)))
    )
    if len(rows) < finished.sum():
        logging.warning(
            "The simulations run on a random sample of %s of the %s labelled photos, and their "
            "hours are for that sample. %s is for the whole collection.",
            f"{len(rows):,}",
            f"{finished.sum():,}",
            layout.hours_forecast,
        )
    hdf5.write_arrays(
        layout.simulated_sample,
        {
            "images": snapshot.library.images[rows],
            "concepts": [snapshot.concepts[concept].name for concept in concepts],
            "features": read_joined_features(snapshot, rows),
            "truth": read_truth(snapshot, concepts, rows),
            "labelled_photos": np.array(finished.sum()),
        },
    )


def simulate_method(layout: Layout, method: str) -> None:
    """Have a simulated annotator label the sample by one method, and keep all that it did."""
    job, said, truth = read_sample(layout)
    log = run_method(method, job, said)
    with written_whole(layout.simulated_actions(method)) as partial:
        pq.write_table(_action_table(layout, log), partial)
    hours, recalls = recall_curve(log, truth, job.timings, job.relations)
    filling = matrix_filling(log, truth.shape, job.timings)
    drawn = _cells_drawn(job.order(), truth)
    outcome = {
        "hours": hours,
        "work": np.array(log.work()),
        **recalls._asdict(),
        **browsing_record(log, said, job.timings)._asdict(),
        "cell_hours": filling.hours[drawn],
        "cell_browsed": filling.browsed[drawn],
        "cell_present": truth[drawn],
    }
    hdf5.write_arrays(layout.simulated_outcome(method), outcome)


def collect_simulations(layout: Layout) -> None:
    """Put the methods' hours, recall curves and browsing records side by side."""
    recall = pd.concat(_outcomes(layout, m, "hours", *Recalls._fields) for m in SIMULATED_METHODS)
    write_csv(layout.simulated_recall, recall)
    totals = recall.drop_duplicates("method", keep="last")
    write_csv(layout.simulated_totals, totals[["method", "hours"]])

    concepts = hdf5.read_arrays(layout.simulated_sample, "concepts")["concepts"]
    browsing = pd.concat(
        _outcomes(layout, method, *BrowsingRecord._fields).assign(concept=concepts)
        for method in ("hybrid_paper", "hybrid")
    )
    write_csv(layout.simulated_browsing, browsing[["method", "concept", *BrowsingRecord._fields]])


def vary_parameter(layout: Layout, parameter: str, factor: str) -> None:
    """Simulate again with one parameter multiplied by a factor."""
    hours = varied_hours(*read_sample(layout)[:2], parameter, float(factor))
    write_json(layout.variation(parameter, factor), hours)


def collect_sweep(layout: Layout) -> None:
    """Put the hours at every parameter and factor into one table."""
    totals = read_csv(layout.simulated_totals).set_index("method")["hours"].to_dict()
    rows = []
    for parameter in SWEPT_PARAMETERS:
        varied = {
            float(factor): read_json(layout.variation(parameter, factor))
            for factor in SWEEP_FACTORS
        }
        for factor in sorted([1.0, *varied]):
            # A method that the parameter does not affect keeps its usual hours.
            hours = totals | varied.get(factor, {})
            rows += [(parameter, factor, *pair) for pair in hours.items()]
    columns = ["parameter", "factor", "method", "hours"]
    write_csv(layout.sweep, pd.DataFrame(rows, columns=columns))


def _action_table(layout: Layout, log: ActionLog) -> pa.Table:
    names = hdf5.read_arrays(layout.simulated_sample, "images", "concepts")
    concepts = pa.array(log.concept, mask=log.concept == NO_CONCEPT)
    return pa.table(
        {
            "mode": pa.array(["browse", "tag"]).take(log.tagged.astype(np.int8)),
            "image": pa.array(names["images"]).take(log.image),
            "concept": pa.array(names["concepts"]).take(concepts),
            "present": log.present,
            "task": log.task,
        }
    )


def _cells_drawn(order: Ints, truth: Bools) -> tuple[Ints, ...]:
    """Spread rows over the order of work, and columns from the commonest concept to the rarest."""
    common_first = np.argsort(-truth.sum(axis=0), kind="stable")
    return np.ix_(_spread(order, _PHOTOS_DRAWN), _spread(common_first, _CONCEPTS_DRAWN))


def _spread(items: Ints, most: int) -> Ints:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _outcomes(layout: Layout, method: str, *columns: str) -> pd.DataFrame:
    outcome = hdf5.read_arrays(layout.simulated_outcome(method), *columns)
    # Sums of the same actions in another order differ in their last digits, and would not tie.
    return pd.DataFrame({"method": method, **outcome}).round(8)
