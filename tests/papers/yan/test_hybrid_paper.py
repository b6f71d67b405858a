import numpy as np
import pytest

from search_or_label.asking.tasks import BrowseTask
from search_or_label.papers.yan.hybrid_paper import PaperHybrid
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.simulation import annotate, simulate
from search_or_label.settings.effort import AlgorithmSettings
from tests.papers.yan.jobs import hours, patternless, scenes

LITERAL = AlgorithmSettings(min_examples=0)


def identical(images):
    return np.zeros((images, 1)), np.ones((images, 1), dtype=bool)


def test_the_literal_start_browses_after_one_example():
    features, truth = identical(60)
    policy = PaperHybrid(Job(features, 1, page_size=100, paper=LITERAL))
    tasks = (answer.task for answer in annotate(policy, truth))
    assert len(next(task for task in tasks if isinstance(task, BrowseTask)).images) == 59
    assert policy.thresholds[0] == 1 / 8


@pytest.mark.parametrize(
    ("method", "images", "seconds"),
    [("hybrid_paper", 60, 425.4), ("tag", 60, 744), ("browse", 60, 84), ("hybrid_paper", 10, 124)],
)
def test_the_seconds_for_identical_images(method, images, seconds):
    assert hours(method, *identical(images), paper=LITERAL) * 3600 == pytest.approx(seconds)


def test_by_default_one_example_does_not_start_browsing():
    assert hours("hybrid_paper", *identical(60)) * 3600 == pytest.approx(744)


@pytest.mark.parametrize("changes", [{}, {"refit": True}, {"frequency_from": "tagged"}])
def test_it_tags_every_image_yet_beats_tagging_where_features_help(changes):
    features, truth = scenes(400, 20)
    job = Job(features, 20, paper=AlgorithmSettings(batch_size=10, **changes))
    log = simulate(PaperHybrid(job), truth)
    assert set(log.image[log.tagged]) == set(range(400))
    assert log.hours(job.timings) < 0.7 * hours("tag", features, truth)


@pytest.mark.parametrize("changes", [{"refit": True}, {"frequency_from": "tagged"}])
def test_each_option_changes_what_is_browsed(changes):
    collection = patternless(300, [0.3] * 4)
    plain, changed = (AlgorithmSettings(batch_size=10, **options) for options in ({}, changes))
    assert hours("hybrid_paper", *collection, paper=plain) != hours(
        "hybrid_paper", *collection, paper=changed
    )


def test_it_stops_browsing_for_a_keyword_once_precision_is_too_low():
    features, truth = patternless(2000, [0.01])
    log = simulate(PaperHybrid(Job(features, 1)), truth)
    assert 50 <= np.count_nonzero(~log.tagged) < 500
