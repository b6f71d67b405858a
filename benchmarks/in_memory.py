"""The product's model and tags for concepts that are given as arrays, with no study's folder."""

from dataclasses import replace

import numpy as np
import pandas as pd

from search_or_label.cache import Cache
from search_or_label.labels.labels import Labels
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import Frames
from search_or_label.models.evidence import Evidence
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.papers.budget.trial import SIMULATED
from search_or_label.papers.yan.simulation import ActionLog
from search_or_label.quality.tags import Tags
from search_or_label.settings.concepts import Concept


def feature_spaces(concepts, cache=None):
    """The spaces of a study's concepts. A `cache` keeps their bases."""
    spaces, keys = [], concepts[0].keys
    for number, first in enumerate(concepts[0].views):
        views = [replace(concept.views[number], photos=first.photos) for concept in concepts]
        names = [concept.name_vectors[number] for concept in concepts]
        names = [name for name in names if name is not None]
        space = FeatureSpace.of_views(f"space {number}", views, keys, names)
        spaces.append(replace(space, cache=cache or Cache()))
    return spaces


def model_of(spaces, evidence, learner="tuned", cache=None):
    """`evidence` has an entry for each concept. A `cache` saves training what is unchanged."""
    names = [f"concept_{number}" for number in range(len(evidence))]
    frames = Frames.of_whole_photos(spaces[0].keys)
    return Model(LEARNERS[learner], spaces, frames, names, evidence.__getitem__, cache)


def tags_after(answers, spaces, names, cache=None):
    """The tags of concepts that have no rough tags, after a simulated annotator's answers."""
    log, keys = ActionLog.of(answers), spaces[0].keys
    columns = {"concept": log.concept, "photo": log.image, "state": log.present.astype(np.int8)}
    table = pd.DataFrame(columns).assign(annotator=SIMULATED, purpose="model", probability=np.nan)
    labels = Labels(table, PhotoFinder(map(str, range(len(keys)))), len(names))
    evidence = [replace(Evidence.blank(keys), labels=settled.states) for settled in labels]
    concepts = [Concept(name=name) for name in names]
    return Tags(concepts, labels, model_of(spaces, evidence, cache=cache), keys)
