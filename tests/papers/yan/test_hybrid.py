import numpy as np
import pytest

from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.hybrid import Hybrid
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.keyword_model import keyword_frequencies
from search_or_label.papers.yan.simulation import annotate, simulate
from tests.papers.yan.jobs import hours, patternless, scenes


@pytest.mark.parametrize("concepts", [1, 15, 28])
def test_with_few_concepts_it_is_plain_browsing(concepts):
    collection = scenes(200, concepts)
    assert hours("hybrid", *collection) == pytest.approx(hours("browse", *collection))


@pytest.mark.parametrize(
    ("frequencies", "timings"),
    [
        (np.full(150, 0.005), Timings()),
        (np.full(60, 0.035), Timings()),
        (np.full(32, 0.02), Timings()),
        (np.full(40, 0.3), Timings()),
        (0.5 / np.arange(1, 81), Timings()),
        (np.full(10, 0.2), Timings(t_f=1, t_s=0.5, t_p=2, t_n=1)),
    ],
)
def test_with_nothing_to_learn_it_keeps_up_with_the_better_simple_method(frequencies, timings):
    collection = patternless(600, frequencies)
    simple = min(hours(method, *collection, timings=timings) for method in ("tag", "browse"))
    assert hours("hybrid", *collection, timings=timings) < 1.02 * simple


def test_it_gains_from_features_and_from_the_keywords_already_known():
    features, truth = scenes(800, 80)
    rng = np.random.default_rng(0)
    both = hours("hybrid", features, truth)
    keywords_only = hours("hybrid", rng.permutation(features), truth)
    neither = hours("hybrid", features, rng.permuted(truth, axis=0))
    assert both < 0.95 * keywords_only
    assert keywords_only < 0.95 * neither
    assert both < 0.8 * min(hours(method, features, truth) for method in ("tag", "browse"))


def test_it_follows_new_timings_while_it_runs():
    features, truth = scenes(300, 60)
    job = Job(features, 60)
    policy = Hybrid(job)
    answers = annotate(policy, truth)
    while policy.cells.answered.all(axis=1).sum() < 100:
        next(answers)
    job.timings = Timings(t_s=100)
    assert np.count_nonzero(simulate(policy, truth).tagged) < 60


def test_frequencies_are_pooled_only_where_keywords_look_alike():
    judged = np.full(40, 100)
    alike = keyword_frequencies(np.tile([1, 2, 3, 2], 10), judged)
    unlike = keyword_frequencies(np.tile([0, 1, 60, 0], 10), judged)
    assert alike == pytest.approx(0.02, abs=0.002)
    assert unlike[:3] == pytest.approx([0, 0.01, 0.6], abs=0.006)
