"""Where the files about annotation time lie. As in `layout`, a bare call gives a rule's pattern."""

from pathlib import Path

from search_or_label.study.layout import RESULTS

METHODS = ("tag", "browse", "hybrid_paper", "hybrid")
SWEPT_PARAMETERS = ("t_f", "t_s", "t_p", "t_n", "rho", "batch_size")
SWEEP_FACTORS = ("0.5", "0.7", "1.4", "2")

FOLDER = RESULTS / "simulation"
FORECAST = FOLDER / "forecast.csv"
SAMPLE = FOLDER / "sample.h5"
TOTALS = FOLDER / "totals.csv"
RECALL = FOLDER / "recall.csv"
BROWSING = FOLDER / "browsing.csv"
SWEEP = FOLDER / "sweep.csv"
REPORT = FOLDER / "report.html"


def actions(method: str = "{method}") -> Path:
    return FOLDER / f"actions/{method}.parquet"


def outcome(method: str = "{method}") -> Path:
    return FOLDER / f"outcomes/{method}.h5"


def variation(parameter: str = "{parameter}", factor: str = "{factor}") -> Path:
    return FOLDER / f"variations/{parameter}/{factor}.json"
