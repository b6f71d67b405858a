"""Results of a run that later jobs and the report read back."""

from typing import Self

import pandas as pd
from pydantic import BaseModel

from search_or_label.files import read_json
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.models.evidence import MODELS
from search_or_label.quality.overview import Prospects


class RunOverview(BaseModel):
    """What a run's last words and its report need besides quality.csv."""

    prospects: Prospects
    notices: list[str]
    seconds_left: float

    @classmethod
    def read(cls, layout: Layout) -> Self:
        return cls.model_validate(read_json(layout.overview))


def read_concept_table(layout: Layout) -> pd.DataFrame:
    """Return concepts.csv by concept, with each model's AP on the collection.

    That is known only for a fully `labelled` concept, and is NaN for any other: the photos that
    were judged for it are seldom a fair sample.
    """
    facts = read_csv(layout.facts).set_index("concept")
    ap = read_csv(layout.evaluation).pivot(index="concept", columns="model", values="ap")
    ap = ap.reindex(index=facts.index[facts["labelled"]], columns=[*MODELS, "best"])
    texts = {name: facts[name].astype("str").fillna("") for name in ("notes", "models")}
    return facts.join(ap.astype(float)).assign(**texts)
