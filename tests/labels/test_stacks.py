"""Bursts are asked about once, and count once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.labels.annotators import estimate_rates
from search_or_label.labels.stacks import one_per_stack
from search_or_label.quality.decisions import decide
from search_or_label.quality.weighing import weigh
from search_or_label.sampling import keys_of
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of

BURSTS = np.array([0, 0, 0, 3])
PAGE = (0, 0, PRESENT, "ann", "model")


def states_after(*rows, **options):
    return labels_of(rows, 4, bursts=BURSTS, **options)[0].states.tolist()


@pytest.mark.parametrize("purpose", ["model", "probe", "complete", "review"])
def test_an_answer_to_a_page_counts_for_the_burst_and_once(purpose):
    (labels,) = labels_of([(0, 1, PRESENT, "ann", purpose)], 4, bursts=BURSTS)
    assert labels.states.tolist() == [1, 1, 1, NOT_JUDGED]
    assert labels.sample.tolist() == [NOT_JUDGED, 1, NOT_JUDGED, NOT_JUDGED]
    assert labels.asked.tolist() == [False, True, False, False]
    assert labels.seen == labels.found == 1


@pytest.mark.parametrize("purpose", ["correction", "audit", "check", "import", "file", "example"])
def test_any_other_answer_is_about_its_photo_and_the_exact_copies(purpose):
    row = (0, 0, PRESENT, "ann", purpose)
    assert states_after(row) == [1, NOT_JUDGED, NOT_JUDGED, NOT_JUDGED]
    assert states_after(row, hashes="abac") == [1, NOT_JUDGED, 1, NOT_JUDGED]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("purpose", ["correction", "audit", "import", "file"])
def test_an_own_answer_beats_the_bursts(purpose, order):
    rows = [PAGE, (0, 1, ABSENT, "bob", purpose)][::order]
    assert states_after(*rows) == [1, 0, 1, NOT_JUDGED]


def test_the_first_shot_can_be_corrected_and_reviewed_alone():
    corrected = [PAGE, (0, 0, ABSENT, "ann", "correction")]
    assert states_after(*corrected) == [0, 1, 1, NOT_JUDGED]
    assert states_after(*corrected, (0, 0, ABSENT, "bob", "review")) == [0, 1, 1, NOT_JUDGED]


def test_a_withdrawal_voids_what_a_shot_has_inherited_until_then():
    rows = [PAGE, (0, 1, NOT_JUDGED, "ann", "withdrawn")]
    assert states_after(*rows) == [1, NOT_JUDGED, 1, NOT_JUDGED]
    assert states_after(*rows, (0, 0, ABSENT, "ann", "review")) == [0, 0, 0, NOT_JUDGED]


@given(
    st.lists(
        st.tuples(
            st.just(0),
            st.integers(0, 3),
            st.sampled_from([PRESENT, ABSENT, NOT_JUDGED]),
            st.sampled_from(["ann", "bob"]),
            st.sampled_from(["model", "review", "audit", "import", "correction", "seen", "file"]),
        ),
        max_size=10,
    )
)
def test_no_stack_is_in_the_sample_twice(rows):
    (labels,) = labels_of(rows, 4, hashes="abac", bursts=BURSTS)
    assert np.sum(labels.sample[:3] != NOT_JUDGED) <= 1
    assert len(set(labels.answers.independent.photos) - {3}) <= 1


def test_one_photo_stands_for_a_stack_by_the_first_choice_that_has_any():
    first, second = np.array([[0, 1, 1, 0], [1, 1, 1, 1]], dtype=bool)
    assert one_per_stack(BURSTS, first, second).tolist() == [False, True, False, True]


def repeated(size, kind):
    """Options for `labels_of`, under which each of 300 pictures comes `size` times in a row."""
    stacks = np.arange(300 * size) // size * size
    return {"bursts": stacks} if kind == "bursts" else {"hashes": stacks.astype(str)}


def tags_with_stacks_of(size, kind, answered):
    rng = np.random.default_rng(0)
    truth = 1 * (np.arange(300) % 4 == 0)
    scores = [np.repeat(3 * truth + rng.standard_normal(300), size)]
    rows = [(0, size * photo, truth[photo], "ann", "model") for photo in range(answered)]
    labels = list(labels_of(rows, 300 * size, **repeated(size, kind)))
    return decide(scores, labels, weigh(labels, scores, Relations(), {}), Relations())[0]


@pytest.mark.parametrize("kind", ["bursts", "copies"])
def test_ten_answers_about_stacks_of_ten_are_ten_answers(kind):
    tags = tags_with_stacks_of(10, kind, answered=10)
    assert tags.labels.answered.sum() == 100
    assert tags.bands.sampled == tags.labels.seen == 10
    assert tags.is_guess


@pytest.mark.parametrize("kind", ["bursts", "copies"])
@pytest.mark.parametrize("answered", [10, 150, 280])
def test_the_intervals_are_no_narrower_than_with_the_first_photos_alone(kind, answered):
    alone, stacked = (tags_with_stacks_of(size, kind, answered).quality for size in (1, 10))
    for one, many in ((alone.precision, stacked.precision), (alone.recall, stacked.recall)):
        assert many.high - many.low >= 0.95 * (one.high - one.low) > 0


@pytest.mark.parametrize("kind", ["bursts", "copies"])
def test_error_rates_are_no_surer_for_stacks(kind):
    def rates(size):
        said = np.random.default_rng(0).random((2, 300)) < np.where(np.arange(300) < 90, 0.8, 0.1)
        rows = [
            (0, size * photo, int(yes), name, "model")
            for name, answers in zip(["ann", "bob"], said, strict=True)
            for photo, yes in enumerate(answers)
        ]
        (labels,) = labels_of(rows, 300 * size, **repeated(size, kind))
        keys = np.repeat(keys_of(map(str, range(300)), 0), size)
        return estimate_rates([(labels.answers, None)], keys)

    assert rates(10) == rates(1)
