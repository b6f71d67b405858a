"""The collected tables, joined into one row a concept."""

import pandas as pd

from search_or_label.models.evidence import MODELS
from search_or_label.study import layout
from search_or_label.study.tables import read_csv


def read_concept_table() -> pd.DataFrame:
    """Return concepts.csv by concept, with each model's AP on the collection.

    That is known only for a fully `labelled` concept, and is NaN for any other: the photos that
    were judged for it are seldom a fair sample.
    """
    facts = read_csv(layout.FACTS).set_index("concept")
    ap = read_csv(layout.EVALUATION).pivot(index="concept", columns="model", values="ap")
    ap = ap.reindex(index=facts.index[facts["labelled"]], columns=[*MODELS, "best"])
    texts = {name: facts[name].astype("str").fillna("") for name in ("notes", "models")}
    return facts.join(ap.astype(float)).assign(**texts)
