import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.papers.kennedy.agreement import spearman
from search_or_label.papers.kennedy.decision import (
    choose_within_budget,
    kind_of_concept,
    labelling_curves,
)
from search_or_label.papers.kennedy.regression import leave_one_out, predict_svr
from search_or_label.papers.kennedy.selection import (
    forward_selection,
    paper_methods,
    predict_nested,
)


def concepts(count=15, columns=4):
    """Gains of a realistic size, which follow the predictor in column 2."""
    rng = np.random.default_rng(0)
    predictors = rng.normal(size=(count, columns))
    return predictors, 0.08 + 0.04 * predictors[:, 2] + rng.normal(0, 0.005, count)


def test_the_regression_is_scikit_learns_svr():
    predictors, gains = concepts(30)
    svr = make_pipeline(StandardScaler(), SVR(gamma="auto"))
    svr = TransformedTargetRegressor(svr, transformer=StandardScaler()).fit(
        predictors[5:], gains[5:]
    )
    predicted = predict_svr(predictors[5:], gains[5:], predictors[:5])
    np.testing.assert_allclose(predicted, svr.predict(predictors[:5]), atol=1e-4)


@pytest.mark.parametrize("count", [15, 150])
def test_selection_finds_the_predictor_that_matters(count):
    predictors, gains = concepts(count)
    steps = forward_selection(predictors, gains)
    assert steps[0].column == 2
    assert spearman(steps[0].predicted, gains) > 0.7
    # With every predictor added, their order no longer matters.
    np.testing.assert_allclose(steps[-1].predicted, leave_one_out(predict_svr, predictors, gains))


def test_a_concepts_own_gain_does_not_sway_its_honest_predictions():
    predictors, gains = concepts(8, 5)
    changed = np.concatenate([[0.9], gains[1:]])
    before, after = (
        paper_methods(predictors, g, forward_selection(predictors, g)) for g in (gains, changed)
    )
    for method in ("mean", "paper_all", "paper_nested"):
        assert before[method][0] == after[method][0]
        assert before[method][1] != after[method][1]


@pytest.mark.parametrize("regressor", [predict_svr, predict_nested])
def test_a_predictor_that_the_study_lacks_is_dropped(regressor):
    predictors, gains = concepts(8, 3)
    padded = np.column_stack([predictors, np.full(8, np.nan)])
    np.testing.assert_allclose(
        regressor(padded[1:], gains[1:], padded[:1]),
        regressor(predictors[1:], gains[1:], predictors[:1]),
    )


def test_a_missing_value_takes_the_mean_of_the_training_concepts():
    predictors, gains = concepts()
    others = np.array([[0, 0, np.nan, 0], [0, 0, predictors[:, 2].mean(), 0], [0, 0, 2, 0]])
    imputed, at_mean, elsewhere = predict_svr(predictors, gains, others)
    assert imputed == pytest.approx(at_mean)
    assert imputed != pytest.approx(elsewhere)


def test_curves_from_the_papers_mean_average_precisions():
    gains = np.linspace(0, 2 * (0.198 - 0.121), 15)
    curves = labelling_curves(np.full(15, 0.121), gains, -gains, np.full(15, 2.0))
    after = curves.pivot(index="concepts_labelled", columns="order", values="map")
    assert after.loc[4, "random"] == pytest.approx(0.141533, abs=1e-6)
    assert after.loc[4, "predicted"] < after.loc[4, "random"] < after.loc[4, "oracle"]
    assert after.loc[15].tolist() == pytest.approx([0.198] * 3)
    assert curves["hours"].max() == 30


def test_the_budget_goes_to_the_most_gain_for_each_hour():
    gains, hours = np.array([0.3, 0.2, 0.1, 0.001, np.nan]), np.array([3, 1, 0.9, 0.01, 0.01])
    assert np.flatnonzero(choose_within_budget(gains, hours, 2)).tolist() == [1, 2]
    assert not choose_within_budget(gains, hours, 0).any()


def test_hours_follow_the_browsing_equation():
    assert sum(browsing_seconds(1000, hits, Timings()) for hits in (100, 10)) == pytest.approx(532)


@pytest.mark.parametrize(
    ("search", "annotation", "kind"),
    [(0.5, 0.52, "a"), (0.04, 0.05, "b"), (0.2, 0.5, "c"), (0.03, 0.4, "d")],
)
def test_the_four_kinds(search, annotation, kind):
    assert kind_of_concept(search, annotation, prevalence=0.02) == kind
