"""Put the methods' hours, recall curves and browsing records side by side."""

import pandas as pd

from search_or_label import hdf5
from search_or_label.effort.complete.outcome import BrowsingRecord, Recalls
from search_or_label.study import simulation_layout
from search_or_label.study.tables import write_csv


def run() -> None:
    recall = pd.concat(_table(m, "hours", *Recalls._fields) for m in simulation_layout.METHODS)
    write_csv(simulation_layout.RECALL, recall)
    totals = recall.drop_duplicates("method", keep="last")
    write_csv(simulation_layout.TOTALS, totals[["method", "hours"]])

    concepts = hdf5.read_arrays(simulation_layout.SAMPLE, "concepts")["concepts"]
    browsing = pd.concat(
        _table(method, *BrowsingRecord._fields).assign(concept=concepts)
        for method in ("hybrid_paper", "hybrid")
    )
    write_csv(simulation_layout.BROWSING, browsing[["method", "concept", *BrowsingRecord._fields]])


def _table(method: str, *columns: str) -> pd.DataFrame:
    outcome = hdf5.read_arrays(simulation_layout.outcome(method), *columns)
    # Sums of the same actions in another order differ in their last digits, and would not tie.
    return pd.DataFrame({"method": method, **outcome}).round(8)
