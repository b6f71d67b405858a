"""The files in scores/: one a concept, with a row for each photo of the catalogue."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from search_or_label import hdf5
from search_or_label.files import read_json, written_whole
from search_or_label.models.evidence import MODELS, Scores
from search_or_label.steps.inputs import Catalogue
from search_or_label.study import layout


def space_names() -> list[str]:
    return [space["name"] for space in read_json(layout.setting("spaces"))]


def read_space_scores(concept: str) -> list[Scores]:
    """Return what the learner gave for each space, in the order of the `spaces` setting."""
    return [hdf5.read_arrays(layout.space_scores(concept, space)) for space in space_names()]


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


def read_scores(concept: str) -> Scores:
    """Return the fused scores of each model that exists, and `best` if any does."""
    file = pq.ParquetFile(layout.scores(concept))
    models = [model for model in MODELS if model in file.schema_arrow.names]
    table = file.read([*models, "best"] if models else [])
    return {model: table[model].to_numpy() for model in table.column_names}
