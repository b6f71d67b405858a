"""Results of a run that later jobs and the report read back."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel

from search_or_label.cache import digest
from search_or_label.files import read_json
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.models.evidence import MODELS
from search_or_label.quality.overview import StudyStatus


class RunOverview(BaseModel):
    """What a run's last words and its report need besides quality.csv."""

    status: StudyStatus
    notices: list[str]
    seconds_left: float
    fetched: dict[str, str] = {}
    """`Inputs.to_fetch`, as the run found it."""
    spaces: dict[str, str] = {}
    """The `space_digest` of each space in which it had every photo's features."""
    made_from: str = ""
    """The `Snapshot.digest` of what it assessed."""

    @classmethod
    def read(cls, layout: Layout) -> Self:
        return cls.model_validate(read_json(layout.overview))


def space_digest(layout: Layout, space: str) -> str:
    """The digest of how the plan has photos decoded, and described in a space."""
    return digest([read_json(layout.decoder), read_json(layout.space_plan(space))])


def has_outdated_features(layout: Layout, space: str) -> bool:
    """Whether a space's plan has changed since the last run that came to its end."""
    planned = space_digest(layout, space)
    return _last_overview(layout).get("spaces", {}).get(space, planned) != planned


def not_yet_fetched(layout: Layout, to_fetch: Mapping[str, str]) -> set[str]:
    """The keys of the concepts whose web images or examples no run has finished with."""
    fetched = _last_overview(layout).get("fetched", to_fetch)
    return {key for key, wanted in to_fetch.items() if fetched.get(key) != wanted}


def are_made_from(layout: Layout, snapshot_digest: str) -> bool:
    """Whether the tables and the report in `results/` are about the study in this state."""
    return _last_overview(layout).get("made_from") == snapshot_digest


def _last_overview(layout: Layout) -> dict[str, Any]:
    if layout.overview.exists():
        return read_json(layout.overview)
    # Release 07118bf wrote none, and a study that it has finished is taken to be up to date.
    return {} if layout.recommendations.exists() else {"fetched": {}}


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
