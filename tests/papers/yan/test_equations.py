import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.labels.pace import Work
from search_or_label.labels.timing import Timings, browsing_seconds, tagging_seconds
from search_or_label.papers.yan.equations import (
    hybrid_seconds,
    least_browsing_precision,
    least_browsing_recall,
)

PAPER = Timings()
LIVE = Timings(t_f=4.01, t_s=2.02, t_p=1.16, t_n=0.17)


def test_break_even_precision():
    assert PAPER.break_even_precision == pytest.approx(1 / 28)
    assert LIVE.break_even_precision == pytest.approx(0.0562914)
    assert Timings(t_f=1, t_p=2).break_even_precision == 1


def test_browsing_always_wins_up_to_28_concepts():
    assert PAPER.browsing_always_wins(28)
    assert not PAPER.browsing_always_wins(29)
    assert not Timings(t_f=1, t_p=9).browsing_always_wins(1)


@pytest.mark.parametrize(
    ("work", "seconds"),
    [
        (Work(tagged=405, typed=706), 3649.16),
        (Work(hits=1393, misses=11693), 3603.69),
        (Work(tagged=194, typed=321, hits=1009, misses=3527), 3449.12),
    ],
)
def test_table_1(work, seconds):
    assert work.seconds(LIVE) == pytest.approx(seconds)


def test_equation_3_gives_the_hybrid_row_of_table_1():
    seconds = hybrid_seconds(194, [1009 + 321], [0.758647], [0.222443], LIVE)
    assert seconds == pytest.approx(3449.12, abs=0.01)


def test_equations_1_to_3():
    assert tagging_seconds(1000, 110, PAPER) == pytest.approx(6348)
    assert browsing_seconds(2 * 1000, 110, PAPER) == pytest.approx(532)
    assert hybrid_seconds(1000, [100, 10], [0.8, 0], [0.5, 0], PAPER) == pytest.approx(5932)


@pytest.mark.parametrize(
    ("positives", "recall", "least_recall", "least_precision", "cost"),
    [(100, 0.8, 2 / 3, 2 / 11, 320), (100, 1, 2 / 3, 0.1, 320), (10, 0.8, 0, 1 / 28, 68)],
)
def test_equation_4(positives, recall, least_recall, least_precision, cost):
    assert least_browsing_recall(1000, positives, PAPER) == pytest.approx(least_recall)
    assert least_browsing_precision(1000, positives, recall, PAPER) == pytest.approx(
        least_precision
    )
    assert hybrid_seconds(0, [positives], [recall], [least_precision], PAPER) == pytest.approx(cost)


@given(st.integers(1, 1000), st.floats(0.01, 1))
def test_at_the_bound_a_hybrid_ties_with_the_better_simple_method(positives, recall):
    precision = least_browsing_precision(1000, positives, recall, PAPER)
    if recall < least_browsing_recall(1000, positives, PAPER) - 1e-9:
        assert precision > 1
    else:
        simple = min(tagging_seconds(0, positives, PAPER), browsing_seconds(1000, positives, PAPER))
        assert hybrid_seconds(0, [positives], [recall], [precision], PAPER) == pytest.approx(simple)


def test_the_bounds_hold_at_their_edges():
    assert least_browsing_recall(1000, 0, PAPER) == 0
    assert least_browsing_precision(1000, 0, 0, PAPER) == pytest.approx(1 / 28)
    assert least_browsing_precision(1000, 500, 0.1, PAPER) == math.inf
    assert least_browsing_recall(10, 10, Timings(t_f=1, t_p=2)) == 0
