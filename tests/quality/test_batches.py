"""A batch decides tags, and is no sample."""

import numpy as np
import pytest

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.asking.policy import BudgetPolicy
from search_or_label.labels.placing import ListedLabels, Placer
from search_or_label.labels.records import answer_table
from search_or_label.library.finder import PhotoFinder
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of
from tests.quality.named import KINDS, PHOTOS, answers, f1, noise, tags_of

TRUTH = KINDS < 2
MATCHES = [6 * TRUTH + noise(1.5)]
SAMPLE = answers(0, range(100), TRUTH)
WRONG = np.random.default_rng(0).choice(np.flatnonzero(~TRUTH[100:]) + 100, 50, replace=False)
HALF_WRONG = np.append(np.flatnonzero(TRUTH[100:]) + 100, WRONG)


def batch(photos, state=PRESENT, number=1):
    return [(0, photo, state, "ann", f"batch {number}") for photo in photos]


def with_a_check(rows, truth=TRUTH):
    (page,) = BudgetPolicy(tags_of(MATCHES, rows)).pages_of(0)
    assert page.checks_batches
    return rows + answers(0, page.images, truth, "check")


@pytest.mark.parametrize(
    ("said", "decided"),
    [
        ([(ABSENT, "review"), (PRESENT, "batch 1")], PRESENT),
        ([(PRESENT, "file"), (ABSENT, "batch 1")], ABSENT),
        ([(PRESENT, "batch 1"), (ABSENT, "batch 2")], ABSENT),
        ([(PRESENT, "batch 1"), (ABSENT, "model")], ABSENT),
        ([(PRESENT, "model"), (PRESENT, "batch 1"), (ABSENT, "audit")], ABSENT),
        ([(PRESENT, "batch 1"), (NOT_JUDGED, "model"), (ABSENT, "machine")], PRESENT),
        ([(PRESENT, "batch 1"), (NOT_JUDGED, "retracted")], NOT_JUDGED),
        ([(PRESENT, "batch 1"), (NOT_JUDGED, "withdrawn")], NOT_JUDGED),
    ],
)
def test_a_batch_stands_until_somebody_answers_for_the_photo(said, decided):
    (labels,) = labels_of([(0, 0, state, "ann", purpose) for state, purpose in said], 1)
    assert labels.decided[0] == decided


@pytest.mark.parametrize("order", [1, -1])
def test_of_a_batch_and_an_answer_about_a_related_concept_the_later_stands(order):
    said = [("dog", PRESENT, "batch"), ("animal", ABSENT, "correction")][::order]
    stored = answer_table(
        [
            (
                number,
                "task",
                "ann",
                purpose,
                "browse",
                name,
                "a.jpg",
                "",
                state,
                None,
                False,
                *[None] * 5,
            )
            for number, (name, state, purpose) in enumerate(said)
        ]
    )
    concepts = [Concept(name="animal"), Concept(name="dog")]
    placer = Placer(PhotoFinder(["a.jpg"]), concepts, Relations([(1, 0)]), ListedLabels.none())
    _, dog = placer.labels(placer.place(stored))
    assert len(dog.batches) == (order == -1)


def test_a_check_counts_once_for_exact_copies():
    (labels,) = labels_of([*batch(range(3)), (0, 0, ABSENT, "ann", "check")], 3, hashes="aab")
    assert labels.decided.tolist() == [ABSENT, ABSENT, PRESENT]
    assert labels.checks.photos.tolist() == [0]


def test_batches_that_cover_every_photo_check_nothing():
    rows = batch(np.flatnonzero(TRUTH)) + batch(np.flatnonzero(~TRUTH), ABSENT, 2)
    tags = tags_of(MATCHES, rows)
    np.testing.assert_array_equal(tags[0].by_person, TRUTH)
    assert tags.rows[0]["basis"] == "guess"
    assert (tags[0].belief.sampled == NOT_JUDGED).all()
    assert not tags.rates
    assert BudgetPolicy(tags).next_pages()


def test_a_sample_under_a_batch_stays_as_it_was():
    before, after = (tags_of(MATCHES, SAMPLE + rows)[0] for rows in ([], batch(range(200))))
    np.testing.assert_array_equal(after.belief.sampled, before.belief.sampled)
    np.testing.assert_allclose(
        after.belief.curve.coefficients, before.belief.curve.coefficients, atol=0.05
    )
    assert after.tagged[:200].all()


def test_a_careless_batch_is_never_stated_as_right_and_spoils_no_other_tags():
    rows, others = SAMPLE + batch(HALF_WRONG), ~np.isin(np.arange(PHOTOS), HALF_WRONG)
    before, unchecked, checked = (
        tags_of(MATCHES, r)[0] for r in (SAMPLE, rows, with_a_check(rows))
    )
    assert (before.is_guess, unchecked.is_guess, checked.is_guess) == (False, True, False)
    for tags in (unchecked, checked):
        assert tags.quality.precision.value == pytest.approx(TRUTH[tags.tagged].mean(), abs=0.08)
        assert (
            f1(tags.tagged[others], TRUTH[others])
            >= f1(before.tagged[others], TRUTH[others]) - 0.05
        )


def test_a_check_shows_that_a_batch_knew_better_and_vouches_for_no_later_one():
    truth = TRUTH | (np.isin(KINDS, (7, 8)) & (np.arange(PHOTOS) >= 100))
    rows = with_a_check(SAMPLE + batch(np.flatnonzero(truth & ~TRUTH)), truth)
    tags = tags_of(MATCHES, rows)[0]
    assert not tags.is_guess
    assert tags.quality.precision.value == pytest.approx(truth[tags.tagged].mean(), abs=0.08)
    later = tags_of(MATCHES, rows + batch(np.flatnonzero(KINDS > 17), number=2))[0]
    assert later.is_guess
    assert later.quality.precision.value < truth[later.tagged].mean() + 0.08


def test_a_check_that_was_all_unsure_is_not_waited_for():
    unsure = [(0, photo, NOT_JUDGED, "ann", "check") for photo in WRONG]
    tags = tags_of(MATCHES, SAMPLE + batch(WRONG) + unsure)[0]
    assert tags.tagged[WRONG].all()
    assert not len(tags.to_check)


def test_a_batch_leads_to_more_under_a_name_that_finds_nothing():
    tags = tags_of([noise()], batch(np.flatnonzero(KINDS == 0)[:12]))[0]
    assert f1(tags.tagged, KINDS == 0) > 0.85
