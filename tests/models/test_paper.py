from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from search_or_label.arrays import NOT_JUDGED
from search_or_label.models.evidence import MODELS, Evidence, SpaceView
from search_or_label.models.paper import fit_svm
from search_or_label.ranking import average_precision, highest, normalise
from search_or_label.sampling import PAPER_FOLDS, fold_of, keys_of
from tests.models.concepts import examples, model_of, space_of, trained_in, web_images

PHOTOS = 450


@pytest.fixture
def concept():
    rng = np.random.default_rng(0)
    present = rng.random(PHOTOS) < 0.2
    view = SpaceView(examples(rng, present), web_images(rng, "hit", 1), web_images(rng, "other", 0))
    tagged = present & (rng.random(PHOTOS) < 0.5)
    return view, Evidence(keys_of(map(str, range(PHOTOS)), 0), present.astype(np.int8), tagged)


def scores_of(view, evidence):
    return model_of("paper", [space_of(view, evidence.keys)], evidence).compared(0).scores


def test_average_precision_of_a_known_ranking():
    present = np.array([1, 0, 1, 0, 0, 1], dtype=bool)
    assert average_precision(present, -np.arange(6.0)) == pytest.approx(13 / 18)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_average_precision_is_scikit_learns_even_with_ties(rows):
    present, scores = map(np.array, zip((True, 2), *rows, strict=True))
    expected = average_precision_score(present, scores)
    assert average_precision(present, scores.astype(float)) == pytest.approx(expected)


@given(st.lists(st.sampled_from([0, 1, 2, -np.inf, np.nan]), max_size=40), st.integers(0, 45))
def test_the_highest_scores_are_the_start_of_a_stable_sort(scores, limit):
    scores = np.array(scores, dtype=float)
    assert highest(scores, limit).tolist() == np.argsort(-scores, kind="stable")[:limit].tolist()


def test_blocked_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    present = np.arange(800) < 400
    train, test = (examples(rng, p / 3) * 7 + 100 for p in (present, np.arange(5000) % 2))
    scaler = StandardScaler().fit(train)
    svm = SVC(gamma="auto", tol=1e-3).fit(scaler.transform(train), present)
    scores = fit_svm(train[present], train[~present]).score(test)
    np.testing.assert_allclose(scores, svm.decision_function(scaler.transform(test)), atol=2e-3)


def test_constant_scores_normalise_to_zero():
    assert normalise(np.full(4, 3.7)).tolist() == [0] * 4


def test_every_source_gives_a_model_that_finds_the_concept(concept):
    scores = scores_of(*concept)
    for model in ("search", "tag", "annotation", "best"):
        assert average_precision(concept[1].labels == 1, scores[model]) > 0.75


def test_labels_do_not_sway_the_scores_of_their_own_fold_or_the_free_models(concept):
    view, evidence = concept
    fold = fold_of(evidence.keys, PAPER_FOLDS) == 0
    flipped = replace(evidence, labels=np.where(fold, 1 - evidence.labels, evidence.labels))
    before, after = trained_in("paper", view, evidence), trained_in("paper", view, flipped)
    np.testing.assert_array_equal(before["annotation"][fold], after["annotation"][fold])
    assert not np.allclose(before["annotation"][~fold], after["annotation"][~fold])
    for model in ("search", "tag"):
        np.testing.assert_array_equal(before[model], after[model])


@pytest.mark.parametrize("has_background", [True, False])
def test_the_order_of_photos_changes_no_score(concept, has_background):
    view, evidence = concept
    view = view if has_background else replace(view, background=None)
    order = np.random.default_rng(1).permutation(PHOTOS)
    shuffled = scores_of(
        replace(view, photos=view.photos[order]),
        Evidence(evidence.keys[order], evidence.labels[order], evidence.tagged[order]),
    )
    for model, scores in scores_of(view, evidence).items():
        np.testing.assert_allclose(shuffled[model], scores[order], atol=1e-4)


def test_a_source_with_too_few_examples_gives_no_model(concept):
    view, evidence = concept
    scarce = Evidence(evidence.keys, np.full(PHOTOS, NOT_JUDGED, np.int8), np.arange(PHOTOS) < 4)
    assert set(MODELS) & set(scores_of(view, scarce)) == {"search"}
    assert scores_of(replace(view, web=None), scarce) == {}
