"""The collected tables, joined into one row a concept."""

import pandas as pd

from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings, browsing_seconds
from search_or_label.models.evidence import MODELS
from search_or_label.study import layout
from search_or_label.study.plan import read_setting
from search_or_label.study.tables import read_csv

_ASSUMED_PREVALENCE = 0.05


def read_concept_table() -> pd.DataFrame:
    """Return concepts.csv by concept, with each model's AP (NaN if unknown) and `labelled`.

    A concept is `labelled` when its AP can stand for the collection's: its annotation model
    exists, and at least half of the photos or a thousand of them are judged.
    """
    facts = read_csv(layout.FACTS).set_index("concept")
    ap = read_csv(layout.EVALUATION).pivot(index="concept", columns="model", values="ap")
    table = facts.join(ap.reindex(columns=[*MODELS, "best"]).astype(float))
    enough = table["judged"] >= (table["photos"] / 2).clip(upper=1000)
    return table.assign(
        labelled=enough & table["annotation"].notna(), notes=table["notes"].fillna("")
    )


def browsing_hours(table: pd.DataFrame) -> "pd.Series[float]":
    """The time to browse the whole collection for each concept of `read_concept_table`.

    Without labels, the positives are estimated from the tags, scaled as in the labelled concepts.
    """
    timings = Timings(**read_setting("timings").model_dump())
    prevalence = (table["positives"] / table["judged"]).where(table["labelled"])
    tag_share = (table["tagged"] / table["photos"]).where(table["tagged"] > 0)
    ratios, known = (prevalence / tag_share).dropna(), prevalence.dropna()
    prevalence = prevalence.fillna(tag_share * (ratios.median() if len(ratios) else 1))
    prevalence = prevalence.fillna(known.median() if len(known) else _ASSUMED_PREVALENCE).clip(0, 1)
    photos = table["photos"].max()
    return prevalence.map(
        lambda p: browsing_seconds(photos, p * photos, timings) / SECONDS_PER_HOUR
    )
