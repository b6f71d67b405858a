"""Train one concept's models in one space, and score every photo with them."""

from search_or_label import hdf5
from search_or_label.files import read_json
from search_or_label.models.learners import LEARNERS
from search_or_label.steps.inputs import Catalogue, read_view
from search_or_label.study import layout


def run(concept: str, space: str) -> None:
    catalogue = Catalogue.read()
    learner = LEARNERS[read_json(layout.setting("learner"))]
    scores = learner.train(read_view(catalogue, concept, space), catalogue.evidence(concept))
    # The plan moves on before the models do, and new photos must be described as these were.
    fingerprint = [layout.space_plan(space).read_text()]
    hdf5.write_arrays(layout.space_scores(concept, space), {**scores, "fingerprint": fingerprint})
