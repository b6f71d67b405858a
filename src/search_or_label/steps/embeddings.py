"""The steps that need a pretrained model."""

import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.weights import load_embedder, model_folder, model_source
from search_or_label.features.working_copies import read_pixels
from search_or_label.files import read_json, write_json
from search_or_label.project.paths import Project
from search_or_label.study.concepts import Concept


def fetch_weights(project: Project, space: str) -> None:
    """Fetch an embedding space's model, so that the jobs which use it need no network."""
    plan = read_json(project.space_plan(space))
    folder = model_folder(model_source(plan, project.root), needs_text=plan["embeds_text"])
    write_json(project.weights(space), plan | {"folder": str(folder)})


def embed_photos(project: Project, space: str, shard: str) -> None:
    """Describe one shard's working copies with a pretrained model."""
    copies = project.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    vectors = (
        load_embedder(read_json(project.weights(space)), project.root).embed_photos(
            read_pixels(copies)
        )
        if images
        else np.empty((0, 0))
    )
    write_features(project.features(space, shard), images, vectors)


def embed_name(project: Project, space: str, concept: str) -> None:
    """Place one concept's name in an embedding space, for its zero-shot model."""
    name = Concept(name=read_json(project.concept_name(concept))).spoken_name
    vector = load_embedder(read_json(project.weights(space)), project.root).embed_name(name)
    hdf5.write_arrays(project.name_vector(space, concept), {"vector": vector})
