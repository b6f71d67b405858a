"""The steps that need a pretrained model."""

import logging
import time

import numpy as np

from search_or_label import hdf5
from search_or_label.features.names import names_and_everyday_words
from search_or_label.features.pace import note_pace
from search_or_label.features.runtimes import load_embedder, make_ready
from search_or_label.features.shards import write_features
from search_or_label.features.weights import model_folder, model_source, reading_of
from search_or_label.features.working_copies import read_jpegs
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.study.outline import Outline
from search_or_label.workflow.inheritance import inherit_features

_PHOTOS_A_REPORT = 25
"""`run` reads the log to tell how far a job has come."""


def fetch_weights(layout: Layout, space: str) -> None:
    """Fetch and convert an embedding space's model, so that its jobs need no network."""
    plan = read_json(layout.space_plan(space))
    folder = model_folder(model_source(plan, layout.root), needs_text=plan["embeds_text"])
    make_ready(folder, plan["precision"], plan["size"])
    write_json(layout.weights(space), plan | {"folder": str(folder), "reading": reading_of(folder)})


def embed_photos(layout: Layout, space: str, shard: str) -> None:
    """Describe one shard's working copies with a pretrained model."""
    copies, weights = layout.working_copies(shard), read_json(layout.weights(space))
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    if inherit_features(layout, space, shard, images):
        return
    # The setting is no input of the rule, as features stay when it changes.
    vectors, times, device = [], [], read_json(layout.setting("device"))
    embedder = load_embedder(weights, layout.root, device) if images else None
    for vector in embedder.each_vector(read_jpegs(copies)) if embedder else ():
        vectors.append(vector)
        times.append(time.monotonic())
        if len(vectors) % _PHOTOS_A_REPORT == 1:
            logging.info("%d of %d are done.", len(vectors), len(images))
    write_features(layout.features(space, shard), images, np.array(vectors, ndmin=2)[: len(images)])
    if len(times) > _PHOTOS_A_REPORT:
        note_pace(weights, device, (times[-1] - times[0]) / (len(times) - 1))


def embed_names(layout: Layout, space: str) -> None:
    """Place the concepts' names in an embedding space, for their zero-shot models."""
    outline = Outline.read(layout)
    spoken = [concept.spoken_name for concept in outline.concepts]
    names_and_everyday_words(layout, space, spoken, outline.config.device)
