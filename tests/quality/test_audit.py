from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from benchmarks.audits import carry_out
from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.quality.audit import Audit, risk_of_attempt, verdict
from search_or_label.quality.bounds import SequentialTest
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

PROMISE = Promise(0.9, 0.95)


def audited(stated, true, promise=PROMISE, seed=0):
    """From chances (concepts, photos), return the audit, its answers, and the delivery's truth."""
    rng = np.random.default_rng(seed)
    tags = FrozenTags.of(stated > 0.5, stated, stated > 0, Relations(), rng)
    right = rng.random(len(tags)) < true[tags.concepts, tags.photos]
    audit, answers = carry_out(Audit.begin(promise, 1, tags), right)
    vouched = audit.vouch(promise, np.zeros(len(tags), dtype=bool))
    return audit, answers, None if vouched is None else (right[vouched], tags.concepts[vouched])


@pytest.mark.parametrize(
    ("size", "wrong", "risk"), [(60, 7, 0.05), (300, 31, 0.05), (300, 90, 0.3)]
)
def test_the_truth_is_ever_ruled_out_with_at_most_the_risk(size, wrong, risk):
    """Exactly, over every order of the sample, with a look after each answer."""
    test, alive, ruled_out = SequentialTest(size, 0.1, risk), np.eye(wrong + 1)[0], 0.0
    found = np.arange(wrong + 1)
    for seen in range(size):
        steps = alive * (wrong - found) / (size - seen)
        alive = alive - steps + np.roll(steps, 1)
        possible = hypergeom.pmf(found, size, wrong, seen + 1) > 0
        stops = possible & test.rules_out(wrong, seen + 1, found.clip(max=seen + 1))
        ruled_out, alive = ruled_out + alive[stops].sum(), alive * ~stops
    assert 0 < ruled_out <= risk


@given(st.lists(st.booleans(), max_size=50))
def test_the_bound_lies_between_what_was_found_and_what_is_unseen_and_never_rises(sample):
    test, sample = SequentialTest(50, 0.1, 0.05), np.array(sample, dtype=bool)
    assert sample.sum() <= test.most_wrong(sample) <= sample.sum() + 50 - len(sample)
    assert test.most_wrong(sample) <= max(test.most_wrong(sample[:-1]), sample.sum())


def test_all_attempts_together_take_no_more_than_the_risk():
    assert 0.049 < sum(risk_of_attempt(PROMISE, n) for n in range(1, 1000)) <= 0.05


@pytest.mark.parametrize(
    ("answers", "chance", "expected"),
    [
        ([1], 0.9, PRESENT),
        ([0], 0.3, ABSENT),
        ([0], 0.9, NOT_JUDGED),
        ([1], 0.3, NOT_JUDGED),
        ([0, 1], 0.9, NOT_JUDGED),
        ([0, 1, 1], 0.9, PRESENT),
        ([0, 1, -1], 0.9, ABSENT),
        ([-1], 0.9, NOT_JUDGED),
        ([-1, -1], 0.9, ABSENT),
    ],
)
def test_doubtful_answers_are_asked_again(answers, chance, expected):
    assert verdict(answers, chance) == expected


def test_three_answers_always_settle_a_tag():
    assert NOT_JUDGED not in {verdict(said, 0.9) for said in product([1, 0, -1], repeat=3)}


def test_good_tags_are_all_delivered_after_few_answers():
    chances = np.full((2, 1000), 0.99)
    audit, answers, (right, _) = audited(chances, chances)
    assert audit.outcome == "proved"
    assert answers < 100
    assert len(right) > 1990


def test_bad_tags_are_given_up_soon():
    audit, answers, delivery = audited(np.full((2, 1000), 0.97), np.full((2, 1000), 0.6))
    assert (audit.outcome, delivery) == ("out_of_reach", None)
    assert answers < 250


def test_an_overconfident_model_gets_the_part_that_is_good_enough():
    stated = np.linspace(0.999, 0.9, 2000)[None]
    _, _, (right, _) = audited(stated, np.where(np.arange(2000) < 1000, 0.995, 0.5)[None])
    assert len(right) > 800
    assert right.mean() >= 0.9


def test_one_bad_concept_hides_in_a_whole_delivery_but_not_from_each_concept():
    stated = np.full((2, 3000), 0.98) * (np.arange(3000) < [[3000], [100]])
    true = np.array([[0.995], [0.5]]) * np.ones(3000)
    whole, _, (right, concepts) = audited(stated, true)
    assert right[concepts == 1].mean() < 0.9 <= right.mean()
    each = PROMISE._replace(each_concept=True)
    assert whole.vouch(each, np.zeros(len(whole.tags), dtype=bool)) is None
    _, _, (right, concepts) = audited(stated, true, each)
    assert min(right[concepts == own].mean() for own in (0, 1)) >= 0.9


def test_an_audit_vouches_for_less_but_not_for_more_and_not_before_its_answers():
    chances = np.full((1, 2000), 0.98)
    audit, _, _ = audited(chances, chances)
    none = np.zeros(2000, dtype=bool)
    assert audit.vouch(Promise(0.8, 0.9), none).sum() >= audit.vouch(PROMISE, none).sum()
    assert audit.vouch(Promise(0.99, 0.95), none) is None
    assert replace(audit, answers={}).vouch(PROMISE, none) is None


def test_a_parent_is_frozen_ahead_of_its_kind():
    chances = np.array([[0.99, 0.3], [0.6, 0.95]])
    tagged, relations = np.array([[True, False], [True, True]]), Relations(parents=[[0, 1]])
    tags = FrozenTags.of(tagged, chances, chances > 0, relations, np.random.default_rng(0))
    assert list(zip(tags.concepts, tags.photos, strict=True)) == [(1, 0), (0, 0), (1, 1)]
