import numpy as np
import pytest

from search_or_label.asking.tasks import BrowseTask, TagTask
from search_or_label.labels.timing import Timings
from search_or_label.papers.yan.equations import hybrid_seconds
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.methods import run_method, varied_hours
from search_or_label.papers.yan.outcome import (
    browsing_record,
    matrix_filling,
    recall_curve,
    recalls_at,
)
from search_or_label.papers.yan.simulation import ActionLog, answer_from
from search_or_label.settings.effort import AlgorithmSettings
from tests.papers.yan.jobs import hours, scenes


def test_the_three_recalls_leave_out_concepts_without_positives():
    found = np.array([0] * 9 + [1])
    recalls = recalls_at(np.array([0, 10]), np.arange(1, 11), found, np.array([10, 2, 0]))
    assert pytest.approx(np.array([[0, 0, 0], [0.7, 5 / 6, 35 / 46]])) == np.array(recalls).T


def test_a_small_log_replayed():
    truth = np.array([[True, True], [False, False]])
    tasks = [BrowseTask(0, (0, 1)), TagTask(1), TagTask(0, known=(0,))]
    log, timings = ActionLog.of(answer_from(truth, task) for task in tasks), Timings()
    assert log.seconds(timings) == pytest.approx([1.4, 0.2, 5.6, 12.4])
    filling = matrix_filling(log, truth.shape, timings)
    assert filling.hours * 3600 == pytest.approx(np.array([[1.4, 19.6], [1.6, 7.2]]))
    assert filling.browsed.tolist() == [[True, False], [True, False]]
    clock, recalls = recall_curve(log, truth, timings)
    assert clock[-1] * 3600 == pytest.approx(19.6)
    assert recalls.micro[[0, 50, -1]].tolist() == [0, 0.5, 1]


def test_equation_3_gives_the_simulated_time():
    features, truth = scenes(300, 4)
    job = Job(features, 4, paper=AlgorithmSettings(batch_size=10))
    log = run_method("hybrid_paper", job, truth)
    record = browsing_record(log, truth, job.timings)
    assert (record.recall > 0).all()
    seconds = hybrid_seconds(300, truth.sum(axis=0), record.recall, record.precision, job.timings)
    assert seconds == pytest.approx(log.hours(job.timings) * 3600)


def test_the_browse_baseline_takes_the_commonest_concept_first():
    truth = np.array([[False, True, True], [False, True, False]])
    log = run_method("browse", Job(np.zeros((2, 1)), 3), truth)
    assert log.concept.tolist() == [1, 1, 2, 2, 0, 0]


def test_a_varied_parameter_reaches_the_policy():
    features, truth = scenes(150, 35)
    job = Job(features, 35, paper=AlgorithmSettings(batch_size=10))
    slower = varied_hours(job, truth, "t_n", 2)
    assert slower["hybrid"] == hours("hybrid", features, truth, timings=Timings(t_n=0.4))
    halved = hours("hybrid_paper", features, truth, paper=AlgorithmSettings(batch_size=5))
    assert varied_hours(job, truth, "batch_size", 0.5) == {"hybrid_paper": halved}
