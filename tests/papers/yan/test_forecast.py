from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.forecast import (
    forecast_from_sample,
    forecast_from_size,
    forecast_from_tags,
)
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.methods import METHODS
from tests.papers.yan.jobs import hours, jobs, patternless, scenes


@pytest.mark.parametrize(
    "collection", [scenes(1500, 60), patternless(1500, 0.4 / np.arange(1, 61))]
)
def test_300_photos_foretell_each_method(collection):
    features, truth = collection
    forecasts = forecast_from_sample(Job(features[:300], 60), truth[:300], 1500)
    for method in METHODS:
        assert forecasts[method].hours == pytest.approx(hours(method, features, truth), rel=0.15)


def test_the_range_holds_the_truth_about_four_times_in_five():
    features, truth = patternless(5000, np.full(10, 0.15))
    actual, held = hours("tag", features, truth), []
    for rows in np.split(np.arange(5000), 100):
        forecast = forecast_from_sample(Job(features[rows], 10), truth[rows], 5000)["tag"]
        held.append(forecast.low <= actual <= forecast.high)
    assert 0.7 <= np.mean(held) <= 0.9


def test_with_every_photo_labelled_nothing_is_uncertain():
    features, truth = scenes(100, 35)
    forecast = forecast_from_sample(Job(features, 35), truth, 100)["hybrid_paper"]
    assert astuple(forecast) == pytest.approx([hours("hybrid_paper", features, truth)] * 3)


@pytest.mark.parametrize(("kept", "false"), [(0.35, 0), (1, 0.05)])
def test_the_range_from_tags_allows_for_missing_and_for_wrong_ones(kept, false):
    features, truth = scenes(600, 25)
    tags = np.random.default_rng(0).random(truth.shape) < np.where(truth, kept, false)
    forecasts = forecast_from_tags(Job(features[:300], 25), tags[:300], 600)
    for method in ("tag", "browse", "hybrid"):
        assert forecasts[method].low < hours(method, features, truth) < forecasts[method].high


@given(jobs(), st.integers(1, 10**6))
def test_every_forecast_lies_in_its_range_and_the_default_is_never_worse(case, photos):
    job, labels = case
    for forecasts in (
        forecast_from_sample(job, labels, photos),
        forecast_from_tags(job, labels, photos),
        forecast_from_size(job.concepts, photos, job.timings),
    ):
        assert all(0 <= f.low <= f.hours <= f.high < np.inf for f in forecasts.values())
        simple = min(forecasts["tag"].hours, forecasts["browse"].hours)
        assert forecasts["hybrid"].hours <= simple * (1 + 1e-9)


def test_from_size_alone_few_concepts_mean_browsing():
    forecasts = forecast_from_size(10, 3600, Timings())
    assert forecasts["hybrid"] == forecasts["browse"]
    assert forecasts["browse"].hours == pytest.approx(1.5 * 1.4 + 8.5 * 0.2)
