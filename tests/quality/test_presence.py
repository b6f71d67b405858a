"""Estimates of AP from a probe, and from rough tags."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.papers.kennedy.indicators import read_indicators
from search_or_label.papers.kennedy.rough_tags import read_tags
from search_or_label.quality.presence import estimate_precision, expected_precision
from search_or_label.quality.probe import PROBE_SIZE, draw_probe
from search_or_label.ranking import average_precision
from tests.quality.rankings import Ranked


def test_expected_precision_of_known_labels_is_average_precision():
    assert expected_precision(np.array([1, 0, 1, 0, 0, 1])) == pytest.approx(13 / 18)


def test_with_every_photo_judged_the_estimate_is_exact():
    ranked = Ranked.draw(0, photos=500, search=1, best=2)
    for model, found in estimate_precision(ranked.scores, ranked.evidence(range(500))).items():
        assert [found.low, found.value, found.high] == pytest.approx([ranked.ap(model)] * 3)


@pytest.mark.parametrize("chosen", ["probe", "top"])
def test_the_estimate_is_free_of_the_bias_of_the_judged_photos(chosen):
    errors, naive_errors, held = [], [], []
    for seed in range(30):
        ranked = Ranked.draw(seed, photos=3000, search=1.5)
        scores = ranked.scores["search"]
        order = (
            draw_probe(ranked.scores, ranked.keys, None).items
            if chosen == "probe"
            else (-scores).argsort()
        )
        judged = order[:PROBE_SIZE]
        found = estimate_precision(ranked.scores, ranked.evidence(judged))["search"]
        truth = ranked.ap("search")
        errors.append(found.value - truth)
        naive_errors.append(average_precision(ranked.present[judged], scores[judged]) - truth)
        held.append(found.low <= truth <= found.high)
    assert abs(np.mean(errors)) < 0.05
    assert np.mean(naive_errors) > 0.15
    assert np.mean(held) >= 0.7


def test_a_collection_too_large_to_draw_whole_is_estimated_as_well():
    ranked = Ranked.draw(0, photos=100_000, prevalence=0.1, search=2)
    judged = draw_probe(ranked.scores, ranked.keys, None).items[:1000]
    found = estimate_precision(ranked.scores, ranked.evidence(judged))["search"]
    assert found.value == pytest.approx(ranked.ap("search"), abs=0.07)


def test_too_few_labels_give_no_estimate():
    ranked = Ranked.draw(0, search=2)
    positives, negatives = np.flatnonzero(ranked.present), np.flatnonzero(~ranked.present)
    for judged in ([*positives[:20], *negatives[:20]], [*positives[:2], *negatives[:200]]):
        assert estimate_precision(ranked.scores, ranked.evidence(judged)) == {}


@pytest.mark.parametrize(("recall", "precision"), [(0.9, 0.95), (0.25, 0.95), (0.5, 0.5)])
def test_rough_tags_reveal_what_they_miss(recall, precision):
    ranked = Ranked.draw(0, photos=8000, tag=4, search=1.5)
    tagged = ranked.tags(recall, precision)
    reading = read_tags(ranked.scores, "tag", tagged, ranked.keys)
    assert reading.prevalence == pytest.approx(0.05, rel=0.3)
    assert reading.tag_recall == pytest.approx(recall, abs=0.15)
    assert reading.precision == pytest.approx({m: ranked.ap(m) for m in ranked.scores}, abs=0.12)


@given(
    photos=st.integers(12, 200),
    models=st.sets(st.sampled_from(["search", "tag", "zero_shot", "annotation"])),
    judged=st.sampled_from([0, 12, 200]),
    prevalence=st.sampled_from([0, 0.1, 1]),
    constant=st.booleans(),
)
def test_indicators_are_finite_whatever_a_concept_has(photos, models, judged, prevalence, constant):
    ranked = Ranked.draw(0, photos, prevalence, **dict.fromkeys(sorted(models), 1))
    scores = {model: values * (not constant) for model, values in ranked.scores.items()}
    evidence = ranked.evidence(range(min(judged, photos)), tagged=np.arange(photos) < 6)
    kind, indicators = read_indicators(scores, evidence)
    assert bool(kind) == bool(indicators)
    assert np.isfinite(list(indicators.values())).all()
