"""The model of all concepts: what it trains again, and that every row has a score on one scale."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.arrays import NOT_JUDGED
from search_or_label.cache import Cache
from search_or_label.library.frames import Frames
from search_or_label.models import basis
from search_or_label.models import model as model_module
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS, TunedLearner
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from tests.models.concepts import examples, model_of, space_of, web_images

PHOTOS = 150
CONCEPTS = ["dog", "cat", "only_a_name"]
KEYS = keys_of(map(str, range(PHOTOS)), 0)
RNG = np.random.default_rng(0)
SHOWN = RNG.random(PHOTOS) < 0.3
FEATURES = examples(RNG, SHOWN)
NAMES = list(RNG.normal(1, size=(3, 6)).astype(np.float32))
VIEWS = [SpaceView(FEATURES, web_images(RNG, "hit", 1)), SpaceView(FEATURES), SpaceView(FEATURES)]
SPACE = FeatureSpace.of_views("space", VIEWS, KEYS, NAMES)
FRAMES = Frames.of_whole_photos(KEYS)


class CountingLearner(TunedLearner):
    """Notes each stage that it trains."""

    def __init__(self):
        self.trained = []

    def train_free(self, space, concept, evidence):
        self.trained.append("free")
        return super().train_free(space, concept, evidence)

    def train_labelled(self, space, evidence, free):
        self.trained.append("labelled")
        return super().train_labelled(space, evidence, free)


def evidence(judged=0, tagged=0, machine=False):
    """The first so many photos are judged, and the positives among the first so many tagged."""
    first = np.arange(PHOTOS)
    labels = np.where(first < judged, SHOWN, NOT_JUDGED).astype(np.int8)
    machines = [np.where(SHOWN, 0.8, 0.1).astype(np.float32)] if machine else []
    return Evidence(KEYS, labels, SHOWN & (first < tagged), machines)


KNOWN = [evidence(judged=60), evidence(judged=40, tagged=90), evidence()]


def stages_trained(cache, known=KNOWN, space=SPACE):
    """For each concept, what fitting it trains."""
    stages = []
    for concept in range(len(CONCEPTS)):
        learner = CountingLearner()
        Model(learner, [space], FRAMES, CONCEPTS, known.__getitem__, cache).fit([concept])
        stages.append(learner.trained)
    return stages


def columns(known, cache=None, learner="tuned"):
    return Model(LEARNERS[learner], [SPACE], FRAMES, CONCEPTS, known.__getitem__, cache).fit()


@pytest.mark.parametrize(
    ("changed", "stages"),
    [
        pytest.param(evidence(judged=40, tagged=90), [], id="nothing"),
        pytest.param(evidence(judged=41, tagged=90), ["labelled"], id="a label"),
        pytest.param(evidence(judged=40, tagged=120), ["free", "labelled"], id="rough tags"),
        pytest.param(evidence(judged=40, tagged=90, machine=True), [], id="a machine's answers"),
    ],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_only_the_concept_and_stage_that_changed_is_trained(tmp_path, changed, stages, restarts):
    cache = Cache(tmp_path)
    assert stages_trained(cache) == [["free", "labelled"], ["free", "labelled"], []]
    cache = Cache(tmp_path) if restarts else cache
    assert stages_trained(cache, [KNOWN[0], changed, KNOWN[2]]) == [[], stages, []]


def test_a_new_name_or_new_web_images_train_what_learns_from_them():
    stages_trained(cache := Cache())
    names = [NAMES[0], -NAMES[1], NAMES[2]]
    renamed = FeatureSpace.of_views("space", VIEWS, KEYS, names)
    assert stages_trained(cache, space=renamed) == [[], ["labelled"], []]
    views = [SpaceView(FEATURES, web_images(np.random.default_rng(1), "new", 1)), *VIEWS[1:]]
    searched = FeatureSpace.of_views("space", views, KEYS, names)
    assert stages_trained(cache, space=searched) == [["free", "labelled"], [], []]


def test_all_names_share_one_pass_over_the_features(monkeypatch):
    passes, train = [], model_module.train_zero_shot

    def counted(features, keys, names, concepts, *others):
        passes.append(len(concepts))
        return train(features, keys, names, concepts, *others)

    monkeypatch.setattr(model_module, "train_zero_shot", counted)
    cache = Cache()
    columns([evidence()] * 3, cache)
    columns(KNOWN, cache)
    assert passes == [3]


changes = st.tuples(
    st.integers(0, 2),
    st.builds(evidence, st.sampled_from([0, 3, 60]), st.sampled_from([0, 90]), st.booleans()),
)


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=6)
@given(st.lists(st.tuples(changes, st.booleans()), min_size=2, max_size=4))
def test_after_any_changes_and_restarts_the_scores_are_those_of_a_fresh_fit(
    tmp_path_factory, learner, steps
):
    folder = tmp_path_factory.mktemp("cache")
    cache, known = Cache(folder), list(KNOWN)
    for (concept, changed), restarts in steps:
        known[concept] = changed
        cache = Cache(folder) if restarts else cache
        cached = columns(known, cache, learner)
    for column, fresh in zip(cached, columns(known, learner=learner), strict=True):
        np.testing.assert_equal(column.scores, fresh.scores)


def test_a_concept_scores_the_same_whether_it_is_fitted_alone_or_with_others():
    for concept, together in enumerate(columns(KNOWN)):
        alone = Model(LEARNERS["tuned"], [SPACE], FRAMES, CONCEPTS, KNOWN.__getitem__)[concept]
        np.testing.assert_array_equal(alone.best, together.best)


@pytest.mark.parametrize("judged", [0, 200])
def test_rows_outside_the_reference_sample_are_on_the_same_scale(monkeypatch, judged):
    monkeypatch.setattr(basis, "REFERENCE_PHOTOS", 200)
    rng = np.random.default_rng(0)
    shown = rng.random(1000) < 0.1
    # Each picture is there twice, under keys that have nothing in common.
    features, keys = np.tile(examples(rng, shown), (2, 1)), keys_of(map(str, range(2000)), 0)
    labels = np.full(2000, NOT_JUDGED, np.int8)
    labels[:judged] = shown[:judged]
    space = space_of(SpaceView(features, web_images(rng, "hit", 1)), keys, np.ones(6, np.float32))
    best = model_of("tuned", [space], replace(Evidence.blank(keys), labels=labels))[0].best
    assert len(space.mapped.reference) == 200
    np.testing.assert_allclose(best[judged:1000], best[1000 + judged :], atol=1e-2)
    assert average_precision(shown, best[1000:]) > 0.9


def test_a_photo_scores_as_its_best_frame_and_one_with_none_has_no_score():
    # Each photo has two frames, but for the last. The first two rows' photo is gone.
    photos = np.arange(PHOTOS) // 2 - 1
    frames = replace(FRAMES, photo_count=PHOTOS // 2, photos=photos, keys=KEYS[photos])
    space = FeatureSpace.of_views("space", VIEWS, frames.keys, NAMES)
    labels = np.full(PHOTOS // 2, NOT_JUDGED, np.int8)
    labels[:30] = SHOWN.reshape(-1, 2).any(axis=1)[1:31]
    known = replace(Evidence.blank(KEYS[: PHOTOS // 2]), labels=labels)
    column = Model(LEARNERS["tuned"], [space], frames, CONCEPTS, lambda _: known)[0]
    pairs = column.by_frame["best"][2:].reshape(-1, 2)
    np.testing.assert_array_equal(column.best, [*pairs.max(axis=1), np.nan])
    np.testing.assert_array_equal(
        column.by_frame["best"][column.best_frames[:-1]], column.best[:-1]
    )


def test_a_concept_with_no_evidence_has_no_score():
    column = model_of("tuned", [space_of(SpaceView(FEATURES), KEYS)], evidence())[0]
    assert column.scores == {}
    assert np.isnan(column.best).all()
