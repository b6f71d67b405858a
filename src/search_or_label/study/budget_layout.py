"""Where the results of `snakemake budget` lie."""

from search_or_label.study.layout import RESULTS

CURVE = RESULTS / "budget/curve.csv"
ACTIONS = RESULTS / "budget/actions.parquet"
SCORES = RESULTS / "budget/scores.parquet"
FACTS = RESULTS / "budget/facts.json"
PLOT = RESULTS / "budget/curve.png"
