from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks.audits import FALLIBLE, carry_out, next_rows, one_audit, vouched_rows
from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.quality.audit import Audit, risk_of_attempt
from search_or_label.quality.bounds import BORDERLINE, SequentialTest
from search_or_label.quality.frozen import FrozenTags
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

PROMISE = Promise(0.9, 0.95)
EACH_CONCEPT = PROMISE._replace(each_concept=True)
seeds = st.integers(0, 10_000)


def freeze(stated, seed=0):
    """From the model's chances, of shape (concepts, photos)."""
    return FrozenTags.of(stated > 0.5, stated, stated > 0, Relations(), np.random.default_rng(seed))


def audited(stated, true, promise=PROMISE, seed=0):
    """Return a finished audit, the number of its answers, and whether each tag is right."""
    tags, rng = freeze(stated, seed), np.random.default_rng(seed + 1)
    right = rng.random(len(tags)) < np.broadcast_to(true, stated.shape)[tags.concepts, tags.photos]
    audit, answers = carry_out(Audit.begin(promise, 1, tags), right, rng)
    return audit, answers, right


def chance_of_ruling_out_the_truth(test, wrong, borderline):
    """Exactly, over every order and all luck, with a look after each answer.

    The luck can be drawn first. It leaves a set in which so many tags would be denied.
    """
    deniable = wrong + np.arange(borderline + 1)[:, None]
    denied = np.arange(wrong + borderline + 1)
    running = binom.pmf(deniable - wrong, borderline, BORDERLINE) * (denied == 0)
    errors, ruled_out = wrong + borderline * BORDERLINE, 0.0
    for asked in range(test.size):
        denials = running * (deniable - denied) / (test.size - asked)
        running = running - denials + np.roll(denials, 1, axis=1)
        stops = test.rules_out(errors, asked + 1, denied.clip(max=asked + 1))
        ruled_out += running[:, stops].sum()
        running[:, stops] = 0
    return ruled_out


@pytest.mark.parametrize("size", [30, 60, 300])
@pytest.mark.parametrize(("allowed", "rate"), [(0.02, 0.03), (0.1, 0.11), (0.1, 0.2), (0.3, 0.4)])
@pytest.mark.parametrize("risk", [0.001, 0.03, 0.3])
@pytest.mark.parametrize("share_borderline", [0, 0.5, 1])
def test_the_truth_is_ever_ruled_out_with_at_most_the_risk(
    size, allowed, rate, risk, share_borderline
):
    errors = int(np.ceil(rate * size))
    wrong = round(errors * (1 - share_borderline))
    test = SequentialTest(size, allowed, risk)
    assert chance_of_ruling_out_the_truth(test, wrong, 2 * (errors - wrong)) <= risk


def test_a_bound_that_takes_answers_as_certain_holds_only_for_clear_tags():
    test = SequentialTest(300, 0.1, 0.03, smallest_error=1)
    assert 0 < chance_of_ruling_out_the_truth(test, wrong=31, borderline=0) <= 0.03
    assert chance_of_ruling_out_the_truth(test, wrong=0, borderline=62) > 0.3


@given(st.lists(st.booleans(), max_size=50))
def test_the_bound_never_rises_as_the_sample_grows(denials):
    test, sample = SequentialTest(50, 0.1, 0.05), np.array(denials, dtype=bool)
    assert 0 <= test.upper_bound(sample, 50) <= test.upper_bound(sample[:-1], 50) <= 50


def test_all_attempts_together_take_no_more_than_the_risk():
    assert 0.049 < sum(risk_of_attempt(PROMISE, n) for n in range(1, 1000)) <= 0.05


@pytest.mark.parametrize("size", [1, 25, 3000])
@pytest.mark.parametrize("promise", [PROMISE, EACH_CONCEPT, Promise(0.9999, 0.95)])
def test_all_candidates_together_take_no_more_than_the_risk(size, promise):
    audit = Audit.begin(promise, 1, freeze(np.full((2, size), 0.97)))
    risks = [own.test.risk for part in audit.parts for own in part.precision.candidates]
    assert sum(risks) <= risk_of_attempt(promise, 1) + 1e-12


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([PRESENT, ABSENT, NOT_JUDGED]))))
def test_the_first_answer_is_the_verdict_whatever_the_model_says(answers):
    begun = Audit.begin(PROMISE, 1, freeze(np.linspace(0.99, 0.3, 10)[None]))
    expected = np.full(10, NOT_JUDGED)
    for row, state in reversed(answers):
        expected[row] = PRESENT if state == PRESENT else ABSENT
    one_by_one = begun
    for row, state in answers:
        one_by_one = one_by_one.with_answers([row], [state])
    at_once = begun.with_answers([row for row, _ in answers], [state for _, state in answers])
    assert at_once.verdicts.tolist() == one_by_one.verdicts.tolist() == expected.tolist()
    assert (begun.verdicts == NOT_JUDGED).all()


def test_borderline_tags_do_not_pass_as_they_did_when_denials_were_asked_again():
    case = replace(FALLIBLE["borderline, 0.85"], photos=(100,))
    assert not any(one_audit(case, PROMISE, seed)["false"] for seed in range(10))
    assert sum(one_audit(case, PROMISE, seed, as_released=True)["false"] for seed in range(10)) > 3


@given(
    seed=seeds,
    size=st.sampled_from([1, 15, 60, 200]),
    precision=st.sampled_from([0.6, 0.92, 1.0]),
    promise=st.sampled_from([PROMISE, EACH_CONCEPT, Promise(0.5, 0.8), Promise(0.999, 0.95)]),
    removal_rate=st.sampled_from([0, 0.05, 0.5, 1]),
)
def test_the_outcome_the_rounds_and_the_delivery_agree_at_every_step(
    seed, size, precision, promise, removal_rate
):
    rng = np.random.default_rng(seed)
    audit = Audit.begin(promise, 1, freeze(rng.uniform(0.85, 1, (2, size)), seed))
    while True:
        rows, vouched = next_rows(audit, 30), vouched_rows(audit, promise)
        assert (audit.outcome == "open") == (len(rows) > 0) == (audit.answers_left > 0)
        assert (audit.outcome == "proved") == (vouched is not None and len(rows) == 0)
        assert (audit.verdicts[rows] == NOT_JUDGED).all()
        assert not audit.removed[rows].any()
        if vouched is not None:
            assert not (audit.removed | (audit.verdicts == ABSENT))[vouched].any()
        if audit.outcome != "open":
            break
        audit = audit.with_answers(rows, rng.random(len(rows)) < precision)
        audit = replace(audit, removed=audit.removed | (rng.random(2 * size) < removal_rate))


def test_good_tags_are_all_delivered_after_few_answers():
    audit, answers, _ = audited(np.full((2, 1000), 0.99), 0.99)
    assert audit.outcome == "proved"
    assert answers < 180
    assert vouched_rows(audit, PROMISE).sum() > 1990


def test_it_aims_near_the_promise_and_offers_to_go_on():
    chances = np.linspace(0.995, 0.7, 6000)[None]
    audit, answers, right = audited(chances, chances)
    delivered, (further, gain) = vouched_rows(audit, PROMISE), audit.offer
    assert answers < 450
    assert right[delivered].mean() < 0.96
    longer, more = carry_out(
        replace(audit, budget=audit.going_on()), right, np.random.default_rng(0)
    )
    assert 0 < more <= 1.5 * further + 50
    assert vouched_rows(longer, PROMISE).sum() > delivered.sum() + gain / 2


@given(seeds, st.floats(0.85, 1))
def test_the_candidates_that_could_still_be_false_share_no_more_than_the_risk(seed, precision):
    chances = np.linspace(0.999, 0.8, 1500)[None]
    audit, _, _ = audited(chances, np.minimum(chances + precision - 0.9, 1), seed=seed)
    candidates = audit.parts[0].precision.candidates
    kept = [own.test.risk for own in candidates[:-1] if not own.passes_on_its_risk]
    assert sum(kept) + candidates[-1].test.risk == pytest.approx(risk_of_attempt(PROMISE, 1))


def test_bad_tags_are_given_up_soon():
    audit, answers, _ = audited(np.full((2, 1000), 0.97), 0.6)
    assert audit.outcome == "out_of_reach"
    assert vouched_rows(audit, PROMISE) is None
    assert answers < 250


def test_a_promise_that_no_answers_could_prove_is_out_of_reach_at_once():
    audit = Audit.begin(Promise(0.999, 0.95), 1, freeze(np.full((1, 411), 0.99)))
    assert audit.outcome == "out_of_reach"
    all_confirmed = audit.with_answers(np.arange(411), np.full(411, PRESENT))
    assert vouched_rows(all_confirmed, audit.promise) is None


def test_an_audit_of_no_tags_is_out_of_reach():
    audit = Audit.begin(PROMISE, 1, freeze(np.zeros((1, 5))))
    assert (audit.outcome, len(next_rows(audit))) == ("out_of_reach", 0)


def test_an_overconfident_model_gets_the_part_that_is_good_enough():
    stated = np.linspace(0.999, 0.9, 2000)[None]
    audit, _, right = audited(stated, np.where(np.arange(2000) < 1000, 0.995, 0.5))
    assert vouched_rows(audit, PROMISE).sum() > 800
    assert right[vouched_rows(audit, PROMISE)].mean() >= 0.9


def test_one_bad_concept_hides_in_a_whole_delivery_but_falls_out_of_one_for_each_concept():
    stated = np.where(np.arange(3000) < [[3000], [100]], 0.98, 0)
    true = np.array([[0.995], [0.5]])
    whole, _, right = audited(stated, true)
    vouched = vouched_rows(whole, PROMISE)
    assert right[vouched & (whole.tags.concepts == 1)].mean() < 0.9 <= right[vouched].mean()
    assert vouched_rows(whole, EACH_CONCEPT) is None
    each, _, _ = audited(stated, true, EACH_CONCEPT)
    assert each.outcome == "proved"
    assert set(each.tags.concepts[vouched_rows(each, EACH_CONCEPT)]) == {0}


def test_an_audit_vouches_for_less_but_not_for_more_and_not_before_its_answers():
    audit, _, _ = audited(np.full((1, 2000), 0.98), 0.98)
    assert vouched_rows(audit, Promise(0.8, 0.9)).sum() >= vouched_rows(audit, PROMISE).sum()
    assert vouched_rows(audit, Promise(0.99, 0.95)) is None
    assert vouched_rows(Audit.begin(PROMISE, 1, audit.tags), PROMISE) is None


def test_a_proof_outlasts_the_removal_of_any_one_tag():
    audit, _, _ = audited(np.full((1, 100), 0.99), 1.0)
    for row in range(100):
        corrected = replace(audit, removed=np.arange(100) == row)
        assert corrected.outcome == "proved"
        assert vouched_rows(corrected, PROMISE).tolist() == (~corrected.removed).tolist()


@pytest.mark.parametrize("promise", [PROMISE, Promise(0.8, 0.9)])
@pytest.mark.parametrize("seed", range(10))
def test_a_proof_with_errors_outlasts_the_removal_of_tags_that_it_confirmed(promise, seed):
    audit, _, _ = audited(np.full((1, 400), 0.96), 0.96, promise, seed)
    delivered = vouched_rows(audit, promise)
    removed = np.isin(np.arange(400), np.flatnonzero(delivered & (audit.verdicts == PRESENT))[:2])
    corrected = replace(audit, removed=removed)
    assert corrected.outcome == "proved"
    assert vouched_rows(corrected, promise).tolist() == (delivered & ~removed).tolist()


def test_the_other_concepts_are_proved_once_one_is_gone():
    audit = Audit.begin(PROMISE, 1, freeze(np.full((2, 500), 0.99)))
    is_gone = audit.tags.concepts == 0
    audit, _ = carry_out(replace(audit, removed=is_gone), np.ones(1000), np.random.default_rng(0))
    assert vouched_rows(audit, PROMISE).tolist() == (~is_gone).tolist()


def test_deleting_most_right_tags_undoes_a_proof():
    audit, _, right = audited(np.full((1, 2000), 0.97), 0.96)
    assert audit.outcome == "proved"
    deleted = right & (np.arange(2000) % 5 > 0)
    assert right[~deleted].mean() < 0.9
    assert vouched_rows(replace(audit, removed=deleted), PROMISE) is None


def test_removing_what_the_auditors_denied_proves_nothing():
    audit, _, _ = audited(np.full((1, 2000), 0.97), 0.8)
    assert vouched_rows(replace(audit, removed=audit.verdicts == ABSENT), PROMISE) is None


def test_a_parent_is_frozen_ahead_of_its_kind():
    chances = np.array([[0.99, 0.3], [0.6, 0.95]])
    tagged, relations = np.array([[True, False], [True, True]]), Relations(parents=[[0, 1]])
    tags = FrozenTags.of(tagged, chances, chances > 0, relations, np.random.default_rng(0))
    assert list(zip(tags.concepts, tags.photos, strict=True)) == [(1, 0), (0, 0), (1, 1)]


def test_frozen_tags_are_stored_with_further_numbers_text_and_bytes():
    tags = freeze(np.full((2, 3), 0.9))
    further = {"aims": np.array([6]), "names": np.array(["café", "犬"]), "keys": np.array([b"ab"])}
    restored, restored_further = FrozenTags.from_bytes(tags.to_bytes(**further))
    np.testing.assert_equal(vars(restored), vars(tags))
    np.testing.assert_equal(restored_further, further)
