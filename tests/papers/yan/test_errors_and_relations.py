"""Policies with simulated annotators who err, and with concepts that constrain each other."""

import numpy as np
import pytest

from search_or_label.asking.tasks import Answer, BrowseTask
from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.methods import METHODS
from search_or_label.papers.yan.outcome import recall_curve
from search_or_label.papers.yan.simulation import (
    answer_from,
    as_perceived,
    error_chances,
    simulate,
)
from search_or_label.settings.effort import ErrorSettings
from search_or_label.settings.relations import Relations
from tests.papers.yan.jobs import scenes

FAMILY = Relations([(child, 0) for child in range(1, 6)], [(6, 7)], [(6, 7)])


def related(images):
    features, truth = scenes(images, 8)
    truth[:, 1:6] &= np.random.default_rng(0).random((images, 1)) < 0.2
    truth[:, 0], truth[:, 7] = truth[:, 1:6].any(axis=1), ~truth[:, 6]
    return features, truth


@pytest.mark.parametrize("method", METHODS)
def test_no_page_asks_what_is_implied_and_the_labels_end_right(method):
    features, truth = related(200)
    policy = METHODS[method](Job(features, 8, relations=FAMILY))
    while task := policy.next_task():
        if isinstance(task, BrowseTask):
            assert not policy.cells.implied[list(task.images), task.concept].any()
        policy.tell(answer_from(truth, task))
    assert policy.cells.judged.all()
    assert (policy.cells.present == truth).all()


def test_relations_save_hours_and_implied_finds_count():
    features, truth = related(600)
    flat, ours = (
        simulate(METHODS["hybrid"](Job(features, 8, relations=r)), truth)
        for r in (Relations(), FAMILY)
    )
    assert ours.hours(Timings()) < 0.8 * flat.hours(Timings())
    assert recall_curve(ours, truth, Timings(), FAMILY)[1].micro[-1] == 1


def test_a_changed_answer_reopens_what_followed_from_it():
    policy, page = (
        METHODS["browse"](Job(np.zeros((1, 1)), 8, relations=FAMILY)),
        BrowseTask(0, (0,)),
    )
    policy.tell(Answer(page))
    assert not policy.cells.open[0, :6].any()
    simulate(policy, np.eye(1, 8, 7, dtype=bool))
    policy.tell(Answer(page, [0]))
    assert policy.next_task() == BrowseTask(1, (0,))


@pytest.mark.parametrize("hard", [False, True])
def test_a_simulated_annotator_errs_at_the_given_rates(hard):
    features = np.random.default_rng(0).standard_normal((20_000, 1))
    truth = features > 0.5
    chances = error_chances(
        truth, features, ErrorSettings(miss_rate=0.2, false_rate=0.05, on_hard_photos=hard)
    )
    wrong = as_perceived(truth, chances) != truth
    assert (wrong[truth].mean(), wrong[~truth].mean()) == pytest.approx((0.2, 0.05), abs=0.015)
    assert (wrong[truth & (features < 0.8)].mean() > 0.3) == hard
