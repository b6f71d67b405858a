"""Have a simulated annotator label the sample by one method, and keep all that it did."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from search_or_label import hdf5
from search_or_label.arrays import Bools, Ints
from search_or_label.effort.complete.methods import run_method
from search_or_label.effort.complete.outcome import browsing_record, matrix_filling, recall_curve
from search_or_label.effort.simulation import NO_CONCEPT, ActionLog
from search_or_label.files import written_whole
from search_or_label.steps.simulation_inputs import read_sample
from search_or_label.study import simulation_layout

_PHOTOS_DRAWN, _CONCEPTS_DRAWN = 40, 32


def run(method: str) -> None:
    job, truth = read_sample()
    log = run_method(method, job, truth)
    with written_whole(simulation_layout.actions(method)) as partial:
        pq.write_table(_action_table(log), partial)
    hours, recalls = recall_curve(log, truth, job.timings)
    filling = matrix_filling(log, truth.shape, job.timings)
    drawn = _cells_drawn(job.order(), truth)
    outcome = {
        "hours": hours,
        **recalls._asdict(),
        **browsing_record(log, truth, job.timings)._asdict(),
        "cell_hours": filling.hours[drawn],
        "cell_browsed": filling.browsed[drawn],
        "cell_present": truth[drawn],
    }
    hdf5.write_arrays(simulation_layout.outcome(method), outcome)


def _action_table(log: ActionLog) -> pa.Table:
    names = hdf5.read_arrays(simulation_layout.SAMPLE, "images", "concepts")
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
