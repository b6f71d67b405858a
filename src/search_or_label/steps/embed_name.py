"""Place one concept's name in an embedding space, for its zero-shot model."""

from search_or_label import hdf5
from search_or_label.files import read_json
from search_or_label.steps.embed_photos import load_embedder
from search_or_label.study import layout
from search_or_label.study.concepts import Concept


def run(space: str, concept: str) -> None:
    name = Concept(name=read_json(layout.concept_name(concept))).spoken_name
    vector = load_embedder(space).embed_name(name)
    hdf5.write_arrays(layout.name_vector(space, concept), {"vector": vector})
