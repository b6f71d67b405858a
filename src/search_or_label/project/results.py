"""Results that several steps and commands read back."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.files import written_whole
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.models.evidence import MODELS, Scores
from search_or_label.project.catalogue import Catalogue
from search_or_label.settings.concepts import Concept
from search_or_label.workflow.plan import space_names

RUN_FIRST = "Do `search-or-label run` first, or let it finish."


def read_space_scores(layout: Layout, concept: str) -> list[Scores]:
    """Return what the learner gave for each space, in the order of the `spaces` setting."""
    return [hdf5.read_arrays(layout.space_scores(concept, space)) for space in space_names(layout)]


def write_scores(path: Path, catalogue: Catalogue, name: str, scores: Scores) -> None:
    """A concept with no model at all gets an empty `best`, which no one can take for a ranking."""
    best = scores.get("best", np.full(len(catalogue), np.nan))
    columns = {
        "image": pa.array(catalogue.images, pa.string()),
        "concept": pa.repeat(name, len(catalogue)),
        "best": pa.array(best.astype(np.float32), from_pandas=True),
        **{model: scores[model].astype(np.float32) for model in MODELS if model in scores},
    }
    with written_whole(path) as partial:
        pq.write_table(pa.table(columns), partial)


def read_scores(layout: Layout, concept: str) -> Scores:
    """Return the fused scores of each model that exists, and `best` if any does."""
    file = pq.ParquetFile(layout.scores(concept))
    models = [model for model in MODELS if model in file.schema_arrow.names]
    table = file.read([*models, "best"])
    return {
        name: table[name].to_numpy() for name in table.column_names if not table[name].null_count
    }


def read_best(layout: Layout, concept: Concept) -> "pd.Series[float]":
    """`best` by photo id, and NaN for a concept that has no model."""
    if not layout.scores(concept.key).exists():
        raise StudyError(f"'{concept.name}' has no scores yet. {RUN_FIRST}")
    table = pd.read_parquet(layout.scores(concept.key), columns=["image", "best"])
    return table.set_index("image")["best"].astype(float)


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
