"""The tuned learner, and what holds for the fitted model of either learner."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.arrays import NOT_JUDGED
from search_or_label.models.concept_model import ConceptModel, rescaled
from search_or_label.models.evidence import MODELS, Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.linear import sigmoid
from search_or_label.models.parts import NewPhotos
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from tests.models.concepts import examples, model_of, space_of, web_images

PHOTOS = 300
KEYS = keys_of(map(str, range(PHOTOS)), 0)
RNG = np.random.default_rng(0)
SHOWN = RNG.random(PHOTOS) < 0.2
TAGGED = SHOWN & (RNG.random(PHOTOS) < 0.6)
VIEW = SpaceView(examples(RNG, SHOWN), web_images(RNG, "hit", 1), web_images(RNG, "other", 0))
CLEAR = space_of(VIEW, KEYS, name="clear")
NOISE = space_of(SpaceView(examples(RNG, np.zeros(PHOTOS))), KEYS, name="noise")
NAMED = space_of(
    replace(VIEW, photos=examples(RNG, SHOWN / 2)), KEYS, np.ones(6, np.float32), "named"
)


def evidence(judged=PHOTOS, tagged=TAGGED):
    labels = np.where(np.arange(PHOTOS) < judged, SHOWN, NOT_JUDGED).astype(np.int8)
    return Evidence(KEYS, labels, tagged)


def scores_of(learner, spaces, known):
    return model_of(learner, spaces, known).compared(0).scores


@pytest.mark.parametrize("judged", [0, 3, 100, PHOTOS])
def test_any_part_of_the_labels_gives_a_good_best(judged):
    scores = scores_of("tuned", [CLEAR], evidence(judged))
    assert ("annotation" in scores) == (judged >= 100)
    assert average_precision(SHOWN, scores["best"]) > 0.95


def test_a_useless_space_does_not_drag_down_a_good_one():
    alone, both = (scores_of("tuned", s, evidence()) for s in ([CLEAR], [CLEAR, NOISE]))
    for model in ("tag", "annotation", "best"):
        assert average_precision(SHOWN, both[model]) > average_precision(SHOWN, alone[model]) - 0.02


def test_handpicked_labels_train_the_model_of_the_labels_alone_in_several_spaces():
    known = replace(evidence(100), handpicked=SHOWN & (np.arange(PHOTOS) < 20))
    assert average_precision(SHOWN, scores_of("tuned", [CLEAR, NOISE], known)["annotation"]) > 0.9


def test_best_is_a_log_odds_whose_chances_add_up_to_the_positives():
    best = scores_of("tuned", [NAMED], evidence())["best"]
    assert sigmoid(best).sum() == pytest.approx(SHOWN.sum(), rel=0.15)


@pytest.mark.parametrize(
    ("learner", "models"), [("tuned", {*MODELS, "best"}), ("paper", set(MODELS))]
)
@settings(max_examples=8)
@given(photo=st.integers(0, 99), judged=st.sampled_from([100, PHOTOS]))
def test_flipping_a_label_never_changes_that_photos_own_score(learner, models, photo, judged):
    known = evidence(judged)
    flipped = replace(
        known, labels=np.where(np.arange(PHOTOS) == photo, 1 - known.labels, known.labels)
    )
    before, after = (scores_of(learner, [CLEAR, NAMED], each) for each in (known, flipped))
    for model in models:
        assert after[model][photo] == pytest.approx(before[model][photo], abs=1e-4), model
    assert np.abs(after["annotation"] - before["annotation"]).max() > 1e-2


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_unjudged_photo_scores_the_same_from_outside_the_collection(learner):
    # The paper's learner has no model of all the labels, but one for each fold.
    known, spaces = evidence(100 * (learner == "tuned"), np.zeros(PHOTOS, bool)), [CLEAR, NAMED]
    model = model_of(learner, spaces, known)
    restored = ConceptModel.from_arrays(model.detached(0).to_arrays())
    new = restored.score_new(NewPhotos([space.features[100:] for space in spaces]))
    np.testing.assert_allclose(new, model[0].best[100:], atol=1e-3)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.2])
def test_a_threshold_passes_the_same_share_of_photos_with_and_without_their_tags(share):
    column = model_of("tuned", [NAMED], evidence(0))[0]
    threshold = np.quantile(column.best, 1 - share)
    untagged = rescaled(column.untagged_scores(), column.for_new_photos.untagged_scale)
    assert (untagged >= threshold).mean() == pytest.approx(share, abs=0.005)
