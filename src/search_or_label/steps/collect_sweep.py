"""Put the hours at every parameter and factor into one table."""

import pandas as pd

from search_or_label.files import read_json
from search_or_label.study import simulation_layout
from search_or_label.study.tables import read_csv, write_csv


def run() -> None:
    totals = read_csv(simulation_layout.TOTALS).set_index("method")["hours"].to_dict()
    rows = []
    for parameter in simulation_layout.SWEPT_PARAMETERS:
        varied = {
            float(factor): read_json(simulation_layout.variation(parameter, factor))
            for factor in simulation_layout.SWEEP_FACTORS
        }
        for factor in sorted([1.0, *varied]):
            # A method that the parameter does not affect keeps its usual hours.
            hours = totals | varied.get(factor, {})
            rows += [(parameter, factor, *pair) for pair in hours.items()]
    columns = ["parameter", "factor", "method", "hours"]
    write_csv(simulation_layout.SWEEP, pd.DataFrame(rows, columns=columns))
