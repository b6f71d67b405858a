"""Describe one shard's working copies with a pretrained model."""

from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.features.embedding import Embedder
from search_or_label.features.shards import write_features
from search_or_label.features.weights import fetch_weights
from search_or_label.features.working_copies import read_pixels
from search_or_label.files import read_json
from search_or_label.study import layout


def run(space: str, shard: str) -> None:
    copies = layout.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    vectors = load_embedder(space).embed_photos(read_pixels(copies)) if images else np.empty((0, 0))
    write_features(layout.features(space, shard), images, vectors)


def load_embedder(space: str) -> Embedder:
    weights = read_json(layout.weights(space))
    if not (folder := Path(weights["folder"])).is_dir():
        # The cache was cleared. Running the rule again would make hours of embeddings stale.
        # A cached model's folder is named after its revision, which the hub may have moved past.
        folder = fetch_weights(weights["model"], needs_text=False, revision=folder.name)
    return Embedder(folder, weights["precision"], weights.get("size"))
