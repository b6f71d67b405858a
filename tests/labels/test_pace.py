"""An annotator's timings, fitted to the time that their tasks took."""

import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.labels.pace import Work, fit_timings
from search_or_label.labels.timing import Timings

PAPER = Timings()
LIVE = Timings(t_f=4.01, t_s=2.02, t_p=1.16, t_n=0.17)


def timed_tasks(count, noise):
    rng = np.random.default_rng(0)
    work = [Work(typed=rng.integers(6), tagged=1) for _ in range(count)]
    work += [Work(hits=hits, misses=50 - hits) for hits in rng.integers(30, size=count)]
    return work, [task.seconds(LIVE) + rng.normal(0, noise) for task in work]


def test_with_many_tasks_the_fit_is_least_squares():
    work, seconds = timed_tasks(300, noise=2)
    fitted = astuple(fit_timings(work, seconds))
    assert fitted == pytest.approx(np.linalg.lstsq(work, seconds)[0], rel=0.02)
    assert fitted == pytest.approx(astuple(LIVE), rel=0.15)


def test_timings_that_no_task_shows_keep_their_prior():
    work, seconds = timed_tasks(40, noise=0)
    fitted = fit_timings(work[40:], seconds[40:], prior=Timings(t_f=9))
    assert astuple(fitted) == pytest.approx((9, 5.6, 1.16, 0.17), rel=0.01)
    assert astuple(fit_timings([], [])) == pytest.approx(astuple(PAPER))


@given(st.lists(st.tuples(st.tuples(*[st.integers(0, 50)] * 4), st.floats(0, 500)), max_size=8))
def test_fitted_timings_are_always_positive(tasks):
    fitted = fit_timings([Work(*counts) for counts, _ in tasks], [time for _, time in tasks])
    assert all(0 < timing < math.inf for timing in astuple(fitted))
