import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from search_or_label.arrays import NOT_JUDGED
from search_or_label.labels.answers import Answers
from search_or_label.quality.estimates import Bands, estimate_quality
from search_or_label.quality.thresholds import cut_scores, final_tags
from search_or_label.quality.weighing import Belief


def cut(scores, labels, **aim):
    return cut_scores(scores, labels, Belief.of(Answers.of(labels), scores), **aim)


def f1(tagged, truth):
    return 2 * (tagged & truth).sum() / max(1, tagged.sum() + truth.sum())


@pytest.mark.parametrize("photos", [8000, 300_000])
def test_a_concept_on_sixty_photos_stands_out_in_a_collection_of_any_size(photos):
    scores, truth = np.random.default_rng(0).normal(size=photos), np.arange(photos) < 60
    scores[truth] += 12
    labels = np.full(photos, NOT_JUDGED, dtype=np.int8)
    assert f1(final_tags(scores, labels, cut(scores, labels).threshold), truth) > 0.8


@pytest.fixture
def top_heavy():
    """Scores, the truth, and labels that a policy took from the top of a noisy ranking."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=40_000)
    truth = rng.random(len(scores)) < expit(3 * scores - 5)
    asked = rng.random(len(scores)) < 0.3 * expit(4 * scores - 6)
    return scores, truth, np.where(asked, truth, NOT_JUDGED).astype(np.int8)


def test_labels_from_the_top_still_give_a_near_best_threshold_and_fair_estimates(top_heavy):
    scores, truth, labels = top_heavy
    estimate = cut(scores, labels)
    tagged = final_tags(scores, labels, estimate.threshold)
    best = max(f1(final_tags(scores, labels, t), truth) for t in np.linspace(0, 3, 60))
    assert f1(tagged, truth) > best - 0.01
    belief = Belief.of(Answers.of(labels), scores)
    quality = estimate_quality(Bands.of(scores, tagged, labels != NOT_JUDGED, belief))
    assert quality.precision.value == pytest.approx(truth[tagged].mean(), abs=0.04)
    assert quality.recall.value == pytest.approx(tagged[truth].mean(), abs=0.04)


def test_the_models_own_tags_meet_the_precision_asked_for(top_heavy):
    scores, truth, labels = top_heavy
    threshold = cut(scores, labels, precision=0.8).threshold
    by_model = (scores >= threshold) & (labels == NOT_JUDGED)
    assert truth[by_model].mean() == pytest.approx(0.8, abs=0.04)


def test_a_precision_out_of_reach_tags_nothing():
    scores, labels = np.array([3.0, 2, 1]), np.array([0, 1, 0], np.int8)
    assert cut(scores, labels, precision=0.9).threshold == np.inf


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1))
def test_with_complete_labels_no_threshold_is_better(rows):
    scores, truth = (np.array(column) for column in zip(*rows, strict=True))
    scores, labels = scores.astype(float), truth.astype(np.int8)
    threshold = cut(scores, labels).threshold
    assert f1(scores >= threshold, truth) == pytest.approx(
        max(f1(scores >= t, truth) for t in scores)
    )


def test_a_concept_that_people_looked_for_in_vain_is_not_tagged():
    scores = np.random.default_rng(0).normal(size=300)
    labels = np.where(np.arange(300) < 150, 0, NOT_JUDGED).astype(np.int8)
    assert cut(scores, labels).threshold == np.inf
