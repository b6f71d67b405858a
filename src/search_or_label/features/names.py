"""Concepts' names in a space that embeds text. Each is embedded once."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Floats
from search_or_label.cache import code_digest, digest
from search_or_label.errors import StudyError
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import read_json
from search_or_label.layout import Layout


def name_vectors(layout: Layout, space: str, names: Sequence[str]) -> list[Floats]:
    """Return a vector for each name. Those that the study has not stored take one batch."""
    weights, path = read_json(layout.weights(space)), layout.name_vectors(space)
    model = digest([weights, code_digest("features.embedding")])
    vectors: dict[str, Floats] = {}
    with suppress(StudyError):
        stored = hdf5.read_arrays(path)
        if stored["model"][0] == model:
            vectors = dict(zip(stored["names"], stored["vectors"], strict=True))
    if missing := sorted(set(names) - vectors.keys()):
        embedded = load_embedder(weights, layout.root).embed_names(missing)
        vectors |= zip(missing, embedded, strict=True)
        matrix = np.array(list(vectors.values()))
        with suppress(OSError):
            hdf5.write_arrays(path, {"model": [model], "names": list(vectors), "vectors": matrix})
    return [vectors[name] for name in names]


def embeds_text(layout: Layout, space: str) -> bool:
    return bool(read_json(layout.space_plan(space)).get("embeds_text"))
