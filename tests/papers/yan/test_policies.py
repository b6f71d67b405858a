"""What every policy must do, whatever the collection, the timings and the people."""

import tracemalloc
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.asking.tasks import Answer, BrowseTask, TagTask
from search_or_label.labels.pace import Work
from search_or_label.papers.yan.job import MAX_DIMENSIONS, Job, join_features
from search_or_label.papers.yan.methods import METHODS
from search_or_label.papers.yan.policy import Cells
from search_or_label.papers.yan.simulation import ActionLog, annotate, answer_from, simulate
from search_or_label.settings.effort import AlgorithmSettings
from tests.papers.yan.jobs import jobs, scenes

every_method = pytest.mark.parametrize("method", METHODS)


def work_in(answer):
    """Keywords that were filled in cost nothing."""
    task, present = answer.task, set(answer.present)
    if isinstance(task, BrowseTask):
        return Work(hits=len(present), misses=len(task.images) - len(present))
    return Work(typed=len(present.difference(task.known)), tagged=1)


def cells_of(task, concepts):
    if isinstance(task, BrowseTask):
        return {(image, task.concept) for image in task.images}
    return {(task.image, concept) for concept in range(concepts)}


@every_method
@given(jobs())
def test_it_ends_and_finds_every_positive_once(method, case):
    job, truth = case
    policy = METHODS[method](job)
    answers = list(islice(annotate(policy, truth), truth.size + job.images))
    assert policy.next_task() is None
    assert policy.cells.answered.all()
    log = ActionLog.of(answers)
    found = sorted(zip(log.image[log.present], log.concept[log.present], strict=True))
    assert found == list(zip(*np.nonzero(truth), strict=True))
    browsed = list(zip(log.image[~log.tagged], log.concept[~log.tagged], strict=True))
    assert len(browsed) == len(set(browsed))
    by_task = sum(work_in(answer).seconds(job.timings) for answer in answers)
    assert log.hours(job.timings) * 3600 == pytest.approx(by_task)


@every_method
@given(jobs(), st.integers(0, 1000))
def test_several_people_who_answer_out_of_turn_finish_without_overlap(method, case, seed):
    job, truth = case
    policy, rng, out = METHODS[method](job), np.random.default_rng(seed), []
    for _ in range(10 * (truth.size + job.images)):
        while len(out) < 4 and (task := policy.next_task()):
            held = set().union(*(cells_of(other, job.concepts) for other in out))
            assert held.isdisjoint(cells_of(task, job.concepts))
            out.append(task)
        if not out:
            break
        policy.tell(answer_from(truth, out.pop(rng.integers(len(out)))))
    assert policy.cells.answered.all()
    assert (policy.cells.present == truth).all()


@every_method
@pytest.mark.parametrize("earlier", METHODS)
def test_after_a_restart_it_carries_on_from_the_answers_of_any_method(method, earlier):
    features, truth = scenes(60, 35)
    job = Job(features, 35, page_size=7, paper=AlgorithmSettings(batch_size=3))
    policy = METHODS[method](job)
    for answer in islice(annotate(METHODS[earlier](job), truth), 40):
        policy.tell(answer)
    known = policy.cells.answered.copy()
    log = simulate(policy, truth)
    assert not known[log.image[~log.tagged], log.concept[~log.tagged]].any()
    assert policy.cells.answered.all()
    assert (policy.cells.present == truth).all()


@every_method
def test_it_ends_when_the_person_is_never_sure(method):
    policy = METHODS[method](Job(scenes(30, 35)[0], 35))
    for task in islice(iter(policy.next_task, None), 30 * 35):
        policy.tell(Answer(task, unsure=task.images if isinstance(task, BrowseTask) else range(35)))
    assert policy.cells.answered.all()
    assert not policy.cells.judged.any()


@every_method
def test_the_seed_decides_every_action(method):
    features, truth = scenes(80, 35)
    first, again, other = (
        simulate(METHODS[method](Job(features, 35, seed=seed)), truth).image.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@every_method
def test_memory_is_far_below_a_matrix_of_image_pairs(method):
    features, truth = scenes(20_000, 35)
    tracemalloc.start()
    answers = list(islice(annotate(METHODS[method](Job(features, 35)), truth), 60))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(answers) == 60
    assert peak < 20_000**2 / 8


def test_an_answer_about_something_that_was_not_asked_is_refused():
    with pytest.raises(ValueError, match=r"names \[3\]"):
        Cells(5, 2).record(Answer(BrowseTask(0, (1, 2)), present=[3]))


def test_a_later_answer_replaces_an_earlier_one():
    cells = Cells(1, 3)
    cells.record(Answer(TagTask(0), present=[0, 1]))
    cells.record(Answer(TagTask(0), present=[1, 2], unsure=[2]))
    assert cells.present.tolist() == [[False, True, False]]
    assert cells.judged.tolist() == [[True, True, False]]


def test_joined_spaces_weigh_the_same_whatever_their_scale_and_size():
    rng = np.random.default_rng(0)
    joined = join_features([rng.normal(5, 1000, (50, 2)), rng.random((50, 40)), np.ones((50, 3))])
    weights = [np.square(part).sum() / 50 for part in np.split(joined, [2, 42], axis=1)]
    assert weights == pytest.approx([0.5, 0.5, 0], abs=1e-5)


def test_very_long_vectors_are_shortened_and_keep_their_distances():
    long = np.random.default_rng(0).standard_normal((20, MAX_DIMENSIONS + 50))
    short, standard = join_features([long]), (long - long.mean(axis=0)) / long.std(axis=0)
    assert short.shape == (20, MAX_DIMENSIONS)
    assert short @ short.T == pytest.approx(standard @ standard.T / long.shape[1], abs=1e-4)
