"""Made-up features, in which a concept shifts every dimension, and the models of those."""

import numpy as np

from search_or_label.library.frames import Frames
from search_or_label.models.evidence import WebImages
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.sampling import keys_of


def examples(rng, present):
    return (rng.normal(size=(len(present), 6)) + 1.5 * present[:, None]).astype(np.float32)


def web_images(rng, name, present):
    return WebImages(
        examples(rng, np.full(40, present)), keys_of((f"{name}{i}" for i in range(40)), 0)
    )


def space_of(view, keys, name_vector=None, name="space"):
    """A feature space with one concept."""
    return FeatureSpace.of_views(name, [view], keys, () if name_vector is None else [name_vector])


def model_of(learner, spaces, evidence):
    """The model of one concept, on whole photos."""
    frames = Frames.of_whole_photos(evidence.keys)
    return Model(LEARNERS[learner], spaces, frames, ["concept"], lambda _: evidence)


def trained_in(learner, view, evidence):
    """The parts that a learner trains in one space."""
    space = space_of(view, evidence.keys)
    return model_of(learner, [space], evidence).train(0, space).arrays
