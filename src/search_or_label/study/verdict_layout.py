"""Where the evidence behind the verdict lies, relative to the study's folder."""

from search_or_label.study.layout import RESULTS

SIGNS = RESULTS / "gain/signs.csv"
VERDICTS = RESULTS / "gain/verdicts.csv"
"""recommendations.csv, with the further columns that the report draws on."""
