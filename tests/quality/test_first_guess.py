"""What a name tags before any answer, and how examples, answers and other concepts overrule it."""

import numpy as np
import pytest

from search_or_label.asking.policy import BudgetPolicy
from search_or_label.models.concept_model import ConceptModel
from search_or_label.models.parts import NewPhotos
from tests.quality.named import KINDS, PHOTOS, answers, f1, features_with, noise, tags_of

FIRST, SECOND = KINDS == 0, KINDS == 1


@pytest.mark.parametrize("level", [-2, 0, 1.5])
def test_a_name_that_is_in_no_photo_tags_none(level):
    assert not tags_of([level + noise()])[0].tagged.any()


@pytest.mark.parametrize("count", [1, 2])
def test_a_name_that_is_beyond_doubt_in_a_photo_or_two_tags_those(count):
    truth = np.arange(PHOTOS) < count
    np.testing.assert_array_equal(tags_of([np.where(truth, 13, noise())])[0].tagged, truth)


def test_a_name_that_fits_every_photo_tags_them():
    assert tags_of([6 + noise(0.8)])[0].tagged.mean() > 0.95


def test_a_name_that_fits_most_photos_leaves_out_those_that_it_does_not_match():
    matches = np.where(KINDS < 2, -1, 5) + noise(0.7)
    assert np.mean(tags_of([matches])[0].tagged == (KINDS >= 2)) > 0.99


@pytest.mark.parametrize("kinds", [1, 8])
def test_as_much_is_found_of_a_rare_concept_as_of_a_common_one(kinds):
    truth = kinds > KINDS
    assert f1(tags_of([12 * truth + noise(0.8)])[0].tagged, truth) > 0.9


def test_of_two_like_names_a_photo_gets_the_one_that_matches_better():
    one, other = (
        np.select([own, like], [13, 11], 0) + noise(0.2, seed)
        for seed, (own, like) in enumerate([(FIRST, SECOND), (SECOND, FIRST)])
    )
    alone, together = tags_of([one])[0], tags_of([one, other])[0]
    assert alone.tagged[SECOND].mean() > 0.5
    assert together.tagged[FIRST].all()
    assert together.tagged[SECOND].mean() < 0.25


def test_what_resembles_the_subject_of_every_photo_is_in_none():
    subject, like, unlike = tags_of([level + noise(0.7, level) for level in (13, 9, 5)])
    assert subject.tagged.all()
    assert like.tagged.mean() < 0.02
    assert not unlike.tagged.any()


@pytest.mark.parametrize("yeses", [0, 2])
def test_a_machines_answers_do_not_make_an_absent_name_tag_many(yeses):
    rows = answers(0, range(50), np.arange(PHOTOS) < yeses, "machine")
    assert tags_of([noise()], rows)[0].tagged.sum() <= 12 * yeses


def test_a_new_photo_meets_the_same_rivals():
    matches = [13 * FIRST + 11 * SECOND + noise(), 13 * SECOND + noise(seed=1)]
    model = tags_of(matches).model
    restored = ConceptModel.from_arrays(model.detached(0).to_arrays())
    new = restored.score_new(NewPhotos([features_with(matches)]))
    np.testing.assert_allclose(new, model[0].best, atol=1e-3)


@pytest.mark.parametrize(
    "matches", [1 + noise(), 13 * SECOND + noise()], ids=["meaningless", "of something else"]
)
def test_examples_do_as_well_under_a_useless_name_as_under_none(matches):
    examples = np.flatnonzero(FIRST)[:3]
    named, nameless = (tags_of([matches], (), examples, reads)[0] for reads in (True, False))
    assert named.by_person[examples].all()
    assert f1(named.tagged, FIRST) > max(0.8, f1(nameless.tagged, FIRST) - 0.05)


@pytest.mark.parametrize(
    "matches",
    [noise(), 6 + noise(0.6), 13 * (KINDS == 9) + noise()],
    ids=["not found", "fitting all", "of something else"],
)
def test_a_few_pages_overrule_a_useless_name(matches):
    truth, rows = KINDS < 3, []
    for _ in range(4):
        for page in BudgetPolicy(tags_of([matches], rows)).next_pages():
            rows += answers(0, page.images, truth)
    assert f1(tags_of([matches], rows)[0].tagged, truth) > 0.85


def test_names_that_fitted_all_in_vain_cast_doubt_on_the_next():
    matches = [6 + noise(0.6, seed) for seed in range(4)]
    rows = [row for concept in range(3) for row in answers(concept, range(60), concept == KINDS)]
    before, after = (tags_of(matches, given)[3].belief.chance.mean() for given in ([], rows))
    assert before > 0.9
    assert after < 0.5


def test_common_concepts_raise_the_guess_for_the_next_but_not_for_an_absent_one():
    matches = [*(3 + noise(2, seed) for seed in range(4)), noise(seed=9)]
    rows = [row for c in range(3) for row in answers(c, range(60), matches[c] > 3.5)]
    before, after = tags_of(matches), tags_of(matches, rows)
    assert after[3].belief.chance.sum() > 2 * before[3].belief.chance.sum()
    assert not after[4].tagged.any()


def test_every_concept_gets_a_page_before_any_gets_two():
    matches, rows, asked = [12 * FIRST + noise(), 3 + noise(2, 1), 6 + noise(0.6, 2)], [], []
    for _ in matches:
        page, *_ = BudgetPolicy(tags_of(matches, rows)).next_pages()
        rows += answers(page.concept, page.images, page.concept == KINDS)
        asked.append(page.concept)
    assert sorted(asked) == [0, 1, 2]


def test_figures_are_told_only_of_what_answers_have_checked():
    matches = [12 * FIRST + noise(), 12 * SECOND + noise(seed=1)]
    assert "%" not in str(tags_of(matches).overview)
    overview = tags_of(matches, answers(0, range(PHOTOS), FIRST)).overview
    assert (overview.checked.tags, overview.checked.precision.value) == (FIRST.sum(), 1)
    assert "100% are right" in str(overview)
    assert "Not checked yet: 1 concept" in str(overview)
