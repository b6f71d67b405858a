"""From features to each concept's model and scores."""

from dataclasses import replace

from search_or_label import hdf5
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.learners import LEARNERS
from search_or_label.project.catalogue import Catalogue, read_view
from search_or_label.project.fitted import fit_concept
from search_or_label.project.results import write_scores
from search_or_label.workflow.facts import measure_concept


def fit_basis(layout: Layout, space: str) -> None:
    """Do the part of the tuned learner's work that is the same for every concept and label."""
    catalogue = Catalogue.read(layout)
    frames, keys = (
        catalogue.features(space, by_frame=True),
        catalogue.keys[catalogue.keyframes.owners],
    )
    hdf5.write_arrays(layout.basis(space), MappedPhotos(frames, keys).to_arrays())


def train_models(layout: Layout, concept: str, space: str) -> None:
    """Train one concept's models in one space, and score every photo with them."""
    catalogue = Catalogue.read(layout, for_learning=True)
    learner, evidence = read_json(layout.setting("learner")), catalogue.frame_evidence(concept)
    frames = catalogue.features(space, by_frame=True).held_if_small()
    if learner == "tuned":
        frames = MappedPhotos(frames, evidence.keys, stored=hdf5.read_arrays(layout.basis(space)))
    view = replace(read_view(catalogue, concept, space), photos=frames)
    scores = LEARNERS[learner].train(view, evidence)
    # The plan moves on before the models do, and new photos must be described as these were.
    fingerprint = [layout.space_plan(space).read_text(encoding="utf-8")]
    hdf5.write_arrays(layout.space_scores(concept, space), {**scores, "fingerprint": fingerprint})


def fuse_models(layout: Layout, concept: str) -> None:
    """Fuse one concept's models across the spaces, and measure them against its labels."""
    catalogue, name = (
        Catalogue.read(layout, for_learning=True),
        read_json(layout.concept_name(concept)),
    )
    scores, fitted = fit_concept(catalogue, concept)
    hdf5.write_arrays(layout.fitted(concept), fitted)
    write_scores(layout.scores(concept), catalogue, name, scores)
    write_json(layout.concept_facts(concept), measure_concept(catalogue, concept, scores))
