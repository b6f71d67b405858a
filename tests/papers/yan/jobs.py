"""Synthetic collections for the policies to label."""

import numpy as np
from hypothesis import strategies as st

from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.job import Job, join_features
from search_or_label.papers.yan.methods import METHODS
from search_or_label.papers.yan.simulation import simulate
from search_or_label.settings.effort import AlgorithmSettings


def scenes(images, concepts, seed=0):
    """Each image is one of 12 scenes, which decides its features and its likely concepts."""
    rng = np.random.default_rng(seed)
    scene = rng.integers(12, size=images)
    chances = np.where(rng.random((12, concepts)) < 3 / concepts, 0.8, 0.003)
    features = rng.standard_normal((12, 16))[scene] + 0.4 * rng.standard_normal((images, 16))
    return join_features([features]), rng.random((images, concepts)) < chances[scene]


def patternless(images, frequencies, seed=0):
    """Neither the features nor the other concepts say anything about a concept."""
    rng = np.random.default_rng(seed)
    features = join_features([rng.standard_normal((images, 8))])
    return features, rng.random((images, len(frequencies))) < frequencies


def hours(method, features, truth, **settings):
    job = Job(features, truth.shape[1], **settings)
    return simulate(METHODS[method](job), truth).hours(job.timings)


@st.composite
def jobs(draw):
    """A tiny job of any shape, speed and setting, with its true labels."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    images, concepts = draw(st.integers(1, 40)), draw(st.sampled_from([1, 3, 35]))
    truth = rng.random((images, concepts)) < draw(st.sampled_from([0, 0.05, 0.5, 1]))
    # Few distinct values make identical images, on which the printed algorithm never ends.
    features = rng.integers(draw(st.sampled_from([1, 2, 50])), size=(images, 3)).astype(float)
    paper = AlgorithmSettings(
        batch_size=draw(st.integers(1, 10)),
        min_examples=draw(st.integers(0, 2)),
        refit=draw(st.booleans()),
        frequency_from=draw(st.sampled_from(["judged", "tagged"])),
    )
    seconds = st.floats(0.05, 10)
    timings = draw(st.just(Timings()) | st.builds(Timings, seconds, seconds, seconds, seconds))
    job = Job(join_features([features]), concepts, timings, 0, draw(st.integers(1, 20)), paper)
    return job, truth
