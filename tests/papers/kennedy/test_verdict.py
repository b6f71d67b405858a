"""From indicators to gains and decisions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from search_or_label.models.evidence import FREE_MODELS
from search_or_label.models.learners import LEARNERS
from search_or_label.papers.kennedy.correction import correct
from search_or_label.papers.kennedy.decision import decide
from search_or_label.papers.kennedy.forecast import read_coefficients
from search_or_label.papers.kennedy.indicators import read_indicators
from search_or_label.papers.kennedy.verdict import NO_BASIS, predict_gains
from search_or_label.quality.probe import PROBE_SIZE, draw_probe
from tests.quality.rankings import Ranked


def indicators_of(probed=False, **separations):
    ranked = Ranked.draw(0, **separations)
    judged = draw_probe(ranked.scores, ranked.keys, None).items[: PROBE_SIZE * probed]
    tagged = ranked.tags(0.5, 0.8) if "tag" in separations else None
    kind, indicators = read_indicators(ranked.scores, ranked.evidence(judged, tagged))
    return {"evidence": kind} | indicators


def gains(rows, models, learner="tuned", true_ap=None):
    indicators = pd.DataFrame(rows)
    return predict_gains(
        indicators,
        dict.fromkeys(indicators.index, models),
        pd.DataFrame(index=indicators.index),
        pd.DataFrame(true_ap),
        read_coefficients(learner),
    )


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    ("basis", "others"),
    [
        ("tags", {"tag": 3}),
        ("probe", {"probed": True, "annotation": 3}),
        ("tags and probe", {"probed": True, "annotation": 3, "tag": 3}),
    ],
)
def test_a_poor_search_model_leaves_more_to_gain(learner, basis, others):
    found = gains([indicators_of(search=d, **others) for d in (0.7, 4)], ["search"], learner)
    assert set(found["basis"]) == {basis}
    assert found["gain"][0] > found["gain"][1] + 0.2
    assert (found["low"] < found["gain"]).all()
    assert (found["gain"] < found["high"]).all()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("strongest", FREE_MODELS)
def test_tags_name_the_strongest_free_model(learner, strongest):
    indicators = indicators_of(**dict.fromkeys(FREE_MODELS, 1.2) | {strongest: 3})
    assert gains([indicators], FREE_MODELS, learner)["model"][0] == strongest


def test_without_tags_the_name_is_trusted_over_a_search_that_merely_disagrees():
    found = gains([indicators_of(search=2.5, zero_shot=2.5)], ["search", "zero_shot"])
    assert list(found.loc[0, ["model", "basis"]]) == ["zero_shot", "zero-shot scores"]


def test_a_name_alone_does_not_rule_out_that_labels_give_a_perfect_model():
    found = gains([indicators_of(zero_shot=0.5)], ["zero_shot"]).loc[0]
    assert found["free_ap"] + found["high"] == pytest.approx(1)


def test_a_search_model_alone_is_no_basis():
    found = gains([indicators_of(search=3)], ["search"]).loc[0]
    assert (found["model"], found["basis"]) == ("search", NO_BASIS)
    assert found[["gain", "low", "high"]].isna().all()


def test_with_no_free_model_a_probe_gives_the_gain_over_a_random_order():
    found = gains([indicators_of(probed=True, annotation=3, prevalence=0.2)], []).loc[0]
    assert pd.isna(found["model"])
    assert found["gain"] > 0.3


def test_a_thousand_concepts_get_verdicts():
    rng = np.random.default_rng(0)
    kinds = [
        indicators_of(search=1, tag=2),
        indicators_of(search=1),
        indicators_of(search=1, probed=True),
    ]
    true_ap = pd.DataFrame(rng.random((600, 2)), columns=["annotation", "search"])
    found = gains([kinds[n % 3] for n in range(1000)], ["search"], true_ap=true_ap)
    assert found["gain"].notna().all()
    assert list(found["basis"][-3:]) == [
        "400 labelled concepts",
        "probe",
        "tags and 200 labelled concepts",
    ]


def labelled_study(seed, concepts, with_forecast):
    """Gains that follow one predictor, and forecasts that run high and claim too much."""
    rng = np.random.default_rng(seed)
    predictors = rng.normal(size=(concepts, 2))
    actual = 0.2 + 0.05 * predictors[:, 0] + rng.normal(0, 0.02, concepts)
    forecasts = np.where(np.arange(concepts)[:, None] < with_forecast, [0.3, 0.29, 0.31], np.nan)
    return forecasts, predictors, actual


@given(st.integers(0, 100), st.sampled_from([6, 12, 35]), st.integers(0, 35))
def test_no_row_depends_on_its_own_gain(seed, concepts, with_forecast):
    assume(with_forecast != concepts - 1)  # A lone concept without a forecast may teach nobody.
    forecasts, predictors, actual = labelled_study(seed, concepts, with_forecast)
    before = correct(forecasts, predictors, actual).intervals
    actual[seed % concepts] += 0.5
    after = correct(forecasts, predictors, actual).intervals
    np.testing.assert_array_equal(before[seed % concepts], after[seed % concepts])
    assert (before != after).any()


@pytest.mark.parametrize("with_forecast", [0, 300])
def test_labelled_concepts_correct_both_the_gain_and_its_interval(with_forecast):
    forecasts, predictors, actual = labelled_study(0, 300, with_forecast)
    known = np.where(np.arange(300) < 150, actual, np.nan)
    gain, low, high = correct(forecasts, predictors, known).intervals[150:].T
    assert np.std(gain - actual[150:]) < 0.6 * np.std(actual)
    assert 0.7 <= np.mean((low <= actual[150:]) & (actual[150:] <= high)) <= 0.9


def test_four_labelled_concepts_teach_nothing():
    forecasts, predictors, actual = labelled_study(0, 4, 2)
    np.testing.assert_array_equal(correct(forecasts, predictors, actual).intervals, forecasts)


@pytest.mark.parametrize(
    ("interval", "hours", "probed", "decision"),
    [
        ((0.2, 0.1, 0.3), 1, False, "label"),
        ((0.2, 0.1, 0.3), 3, False, "search"),
        ((0.0, -0.02, 0.03), 1, False, "search"),
        ((0.1, -0.05, 0.3), 1, False, "probe"),
        ((0.1, -0.05, 0.3), 1, True, "search"),
        ((0.1, 0.005, 0.3), 1, True, "label"),
        ((np.nan,) * 3, 1, False, "probe"),
    ],
)
def test_decisions(interval, hours, probed, decision):
    row = pd.DataFrame([interval], columns=["gain", "low", "high"])
    assert decide(row, np.array([hours]), np.array([probed]), budget_hours=2) == [decision]


def test_the_budget_goes_to_the_most_gain_an_hour_and_none_to_a_probe():
    rows = [(0.3, -0.1, 0.6), *((gain, gain, gain) for gain in (0.3, 0.2, 0.2, 0.1))]
    table = pd.DataFrame(rows, columns=["gain", "low", "high"])
    decisions = decide(table, np.array([1, 2, 1, 1, 0]), np.zeros(5, bool), budget_hours=2)
    assert decisions == ["probe", "search", "label", "label", "label"]
