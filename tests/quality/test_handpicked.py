"""Labels whose photos were chosen for what they show are no sample."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of
from tests.quality.named import KINDS, PHOTOS, answers, f1, noise, tags_of

TRUTH = KINDS < 2
MATCHES = [6 * TRUTH + noise(2.2)]


@pytest.fixture(scope="module")
def before():
    return tags_of(MATCHES)[0]


@settings(max_examples=10)
@given(wrong_finds=st.integers(0, 10), misses=st.integers(0, 4), seed=st.integers(0, 99))
def test_true_corrections_do_no_harm_and_check_nothing(before, wrong_finds, misses, seed):
    rng = np.random.default_rng(seed)
    clicked = [
        *rng.permutation(np.flatnonzero(before.tagged & ~TRUTH))[:wrong_finds],
        *rng.permutation(np.flatnonzero(~before.tagged & TRUTH))[:misses],
    ]
    after = tags_of(MATCHES, answers(0, clicked, TRUTH, "correction"))[0]
    plain = np.where(np.isin(np.arange(PHOTOS), clicked), TRUTH, before.tagged)
    assert f1(after.tagged, TRUTH) > f1(plain, TRUTH) - 0.05
    assert after.cut.threshold == pytest.approx(before.cut.threshold, abs=1e-4)
    assert after.is_guess


@pytest.mark.parametrize("depth", [3, 12, 25])
def test_a_glance_at_the_top_leaves_the_cut_alone_and_checks_nothing(before, depth):
    top = before.view("finds")[:depth]
    errors = [*top[:-1][~TRUTH[top[:-1]]], top[-1]]
    rows = answers(0, errors, TRUTH, "correction") + answers(0, top, TRUTH, "seen")
    after = tags_of(MATCHES, rows)[0]
    assert after.cut.threshold == pytest.approx(before.cut.threshold, abs=1e-4)
    assert after.is_guess


def test_a_glance_that_shows_most_finds_wrong_teaches_as_a_page_does():
    matches, truth = [6 + noise(0.6)], KINDS < 3
    top = tags_of(matches)[0].view("finds")[:18]
    rows = answers(0, top[~truth[top]], truth, "correction") + answers(0, top, truth, "seen")
    assert f1(tags_of(matches, rows)[0].tagged, truth) > f1(np.ones(PHOTOS, bool), truth) + 0.2


def test_a_correction_moves_the_photos_that_are_like_it(before):
    denied = np.flatnonzero(KINDS == 5)[:4]
    after = tags_of(MATCHES, answers(0, denied, TRUTH, "correction"))[0]
    moves = after.scores - before.scores
    assert moves[KINDS == 5].mean() < -0.5
    assert abs(moves[KINDS != 5].mean()) < 0.1


def test_no_correction_sways_its_own_photos_score():
    rows = answers(0, range(1, 30), TRUTH, "correction")
    yes, no = (tags_of(MATCHES, [*rows, (0, 0, s, "ann", "correction")])[0] for s in (1, 0))
    assert yes.scores[0] == pytest.approx(no.scores[0], abs=1e-4)
    assert np.abs(yes.scores - no.scores).max() > 0.05


def test_a_list_of_positives_leads_to_more_under_a_name_that_finds_nothing():
    listed = np.flatnonzero(KINDS == 0)[:12]
    after = tags_of([noise()], answers(0, listed, KINDS == 0, "import"))[0]
    assert f1(after.tagged, KINDS == 0) > 0.85


@pytest.mark.parametrize(
    ("purposes", "is_handpicked"),
    [
        (["correction"], True),
        (["example"], True),
        (["model", "correction"], False),
        (["correction", "seen"], False),
        (["correction", "seen", "withdrawn", "correction"], True),
    ],
)
def test_how_a_photo_was_first_chosen_decides(purposes, is_handpicked):
    (labels,) = labels_of([(0, 0, PRESENT, "ann", purpose) for purpose in purposes], photos=1)
    assert (labels.states[0], labels.handpicked[0]) == (PRESENT, is_handpicked)


def test_what_follows_from_a_correction_is_handpicked_too():
    rows = [(0, 0, PRESENT, "ann", "correction"), (0, 1, PRESENT, "ann", "model")]
    _, parent = labels_of(rows, 2, concepts=2, relations=Relations([(0, 1)]))
    assert parent.handpicked.tolist() == [True, False]


def test_a_withdrawal_voids_all_that_came_before_for_every_copy():
    rows = [
        *((0, photo, PRESENT, "ann", "model") for photo in range(3)),
        (0, 0, NOT_JUDGED, "bob", "withdrawn"),
    ]
    (labels,) = labels_of(rows, 3, hashes=["same", "same", "other"])
    assert labels.answered.tolist() == [False, False, True]
    (labels,) = labels_of([*rows, (0, 1, ABSENT, "ann", "model")], 3, hashes=["a", "a", "b"])
    assert labels.states.tolist() == [ABSENT, ABSENT, PRESENT]


@pytest.mark.parametrize("purpose", ["file", "example"])
def test_a_withdrawal_leaves_what_the_users_files_say(purpose):
    said = [(PRESENT, purpose), (ABSENT, "correction"), (NOT_JUDGED, "withdrawn")]
    (labels,) = labels_of([(0, 0, state, "ann", how) for state, how in said], 1)
    assert labels.states[0] == PRESENT
