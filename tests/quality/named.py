"""A synthetic space that reads names, in which a test sets each name's match with each photo."""

import numpy as np

from search_or_label.library.frames import Frames
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.quality.tags import Tags
from search_or_label.quality.weighing import labels_to_learn
from search_or_label.sampling import keys_of
from search_or_label.settings.concepts import Concept
from tests.labels.votes import labels_of

PHOTOS = 600
KEYS = keys_of(map(str, range(PHOTOS)), 0)
KINDS = np.arange(PHOTOS) % 20
"""Photos of one kind look alike."""
_LOOKS = 48


def noise(spread=1.2, seed=0):
    return spread * np.random.default_rng(seed).standard_normal(PHOTOS)


def features_with(matches):
    """A dimension for each name, and further ones for how the photos look."""
    rng, named = np.random.default_rng(1), np.column_stack(matches) / 100
    looks = rng.standard_normal((20, _LOOKS))[KINDS] + 0.5 * rng.standard_normal((PHOTOS, _LOOKS))
    looks *= np.sqrt((1 - np.square(named).sum(axis=1)) / np.square(looks).sum(axis=1))[:, None]
    return np.hstack([named, looks]).astype(np.float32)


def tags_of(matches, rows=(), examples=(), reads_names=True):
    """`rows` are as `labels_of` takes them. `examples` are the first concept's."""
    features, count = features_with(matches), len(matches)
    directions = np.eye(features.shape[1], dtype=np.float32)
    everyday = 0.1 * np.vstack([directions[count:], -directions[count:]])
    views = [SpaceView(features).with_examples(features[list(examples)])]
    views += [SpaceView(features)] * (count - 1)
    names = directions[:count] if reads_names else ()
    spaces = [FeatureSpace.of_views("space", views, KEYS, names, everyday)]
    labels = labels_of([*((0, p, 1, "", "example") for p in examples), *rows], PHOTOS, count)

    def evidence(concept):
        to_learn, handpicked = labels_to_learn(labels[concept], KEYS)
        machines = list(labels[concept].machines.values())
        return Evidence(KEYS, to_learn, np.zeros(PHOTOS, bool), machines, handpicked=handpicked)

    concepts = [Concept(name=f"name {number}") for number in range(count)]
    keys, frames = [concept.key for concept in concepts], Frames.of_whole_photos(KEYS)
    return Tags(concepts, labels, Model(LEARNERS["tuned"], spaces, frames, keys, evidence), KEYS)


def answers(concept, photos, truth, purpose="model"):
    return [(concept, photo, int(truth[photo]), "ann", purpose) for photo in photos]


def f1(tagged, truth):
    return 2 * (tagged & truth).sum() / (tagged.sum() + truth.sum())
