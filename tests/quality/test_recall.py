"""A promise of recall holds whatever the model thinks, and delivers a set worth having."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.promises import answer, begin, delivered_by, quality
from search_or_label.arrays import NOT_JUDGED
from search_or_label.labels.timing import Timings
from search_or_label.quality.deliveries import Delivery, describe_outlook, describe_unproved
from search_or_label.quality.promises import PlacedAudit
from search_or_label.quality.recall import Pairs
from search_or_label.settings.study import Promise

RECALL = Promise(None, 0.95, recall=0.9)


def field(rng, shape=(2, 1500), share=0.15, apart=4):
    truth = rng.random(shape) < share
    scores = rng.normal(size=shape) + apart * truth
    return truth, expit(apart * scores - apart**2 / 2 + np.log(share))


def begun(chances, rng, promise=RECALL):
    return begin(chances, chances > 0.5, np.full(chances.shape, NOT_JUDGED, np.int8), promise, rng)


def audited(truth, chances, rng, promise=RECALL):
    audit, answers = answer(begun(chances, rng, promise), truth)
    return audit, answers, quality(delivered_by(audit, truth.shape), truth)


def test_a_good_model_is_proved_by_a_small_sample_that_is_foretold():
    truth, chances = field(rng := np.random.default_rng(0), (2, 10_000))
    audit, answers, (precision, recall) = audited(truth, chances, rng)
    assert audit.outcome == "proved"
    assert min(recall, precision) >= 0.9
    assert answers < truth.size / 10
    assert 0.4 < answers / begun(chances, rng).answers_left < 2.5


def test_nothing_is_delivered_before_the_answers_although_all_pairs_would_keep_the_promise():
    _, chances = field(rng := np.random.default_rng(0))
    assert begun(chances, rng).vouch(RECALL) is None


@pytest.mark.parametrize("unseen", [0.11, 0.3, 1])
def test_a_kind_that_the_model_misses_is_found_before_anything_is_promised(unseen):
    rng, false = np.random.default_rng(0), 0
    for _ in range(15):
        truth, chances = field(rng, (1, 600), apart=6)
        chances[truth & (rng.random(truth.shape) < unseen)] = 1e-5
        audit, _, (_, recall) = audited(truth, chances, rng)
        assert audit.outcome == "proved"
        false += recall < 0.9
    assert false <= 1


def test_the_many_wrong_tags_of_a_poor_model_are_no_evidence_that_little_is_missed():
    rng, false = np.random.default_rng(0), 0
    for _ in range(15):
        truth, chances = field(rng, apart=1.5)
        false += audited(truth, chances, rng)[2][1] < 0.9
    assert false <= 1


def test_for_a_rare_concept_it_says_that_it_takes_most_photos_and_offers_less():
    _, chances = field(rng := np.random.default_rng(0), (1, 3000), share=0.008, apart=6)
    outlook = describe_outlook(begun(chances, rng), Timings())
    assert "most of the photos" in outlook
    assert "A recall of" in outlook


def test_an_audit_of_minutes_is_not_advised_against_although_it_takes_most_photos():
    truth, chances = field(rng := np.random.default_rng(0), (1, 400), share=0.03, apart=6)
    audit = begun(chances, rng)
    outlook = describe_outlook(audit, Timings())
    assert outlook.endswith("could be one that the model misses.")
    assert "more answers" not in outlook
    first = audit.pairs.sample.photos[0]
    audit.pairs.is_asked[0, first], audit.pairs.states[0, first] = True, truth[0, first]
    assert "more answers" in describe_outlook(audit, Timings())


def test_with_a_precision_both_hold():
    truth, chances = field(rng := np.random.default_rng(0), (2, 5000), apart=5)
    audit, _, (precision, recall) = audited(truth, chances, rng, Promise(0.9, 0.95, recall=0.8))
    assert audit.outcome == "proved"
    assert precision >= 0.9
    assert recall >= 0.8
    assert audit.vouch(Promise(0.9, 0.95))
    assert audit.vouch(RECALL._replace(recall=0.7))


def test_precise_tags_that_are_too_few_are_out_of_reach():
    truth, chances = field(rng := np.random.default_rng(0), (2, 5000), apart=2.5)
    audit, _, _ = audited(truth, chances, rng, Promise(0.9, 0.95, recall=0.9))
    assert (audit.outcome, audit.vouch(audit.promise)) == ("out_of_reach", None)
    assert "A recall of 90% is out of reach" in describe_unproved(audit)


def test_for_each_concept_one_that_the_model_does_not_see_takes_more_answers():
    truth, chances = field(rng := np.random.default_rng(0), (2, 600))
    chances[1] = 1e-4
    audit, _ = answer(begun(chances, rng, RECALL._replace(each_concept=True)), truth)
    delivered = delivered_by(audit, truth.shape)
    assert ((delivered & truth).sum(axis=1) >= 0.9 * truth.sum(axis=1)).all()
    assert audit.pairs.is_asked[1].sum() > 1.3 * audit.pairs.is_asked[0].sum()


def test_tags_that_a_batch_has_taken_off_count_as_missed():
    truth, chances = field(rng := np.random.default_rng(0))
    audit, _, _ = audited(truth, chances, rng)
    assert replace(audit, removed=np.arange(len(audit.tags)) % 2 == 0).vouch(RECALL) is None


def test_the_answers_that_bring_back_some_tags_of_a_batch_do_not_speak_for_the_others():
    rng = np.random.default_rng(0)
    for _ in range(3):
        truth, chances = field(rng, (1, 3000), apart=6)
        chances[truth & (rng.random(truth.shape) < 0.4)] = 0.002
        audit = begun(chances, rng)
        tags, sample = audit.tags, audit.pairs.sample
        for answers in range(1500, 2400, 100):
            is_asked = np.isin(np.arange(3000), sample.photos[:answers])[None]
            pairs = Pairs(sample, np.where(is_asked, truth, NOT_JUDGED).astype(np.int8), is_asked)
            audit = replace(audit, pairs=pairs, removed=~tags.usual & ~is_asked[0, tags.photos])
            delivered = delivered_by(audit, truth.shape)
            assert not delivered.any() or quality(delivered, truth)[1] >= 0.9


def test_a_batch_that_takes_off_tags_which_are_not_delivered_leaves_the_proof_standing():
    truth, chances = field(rng := np.random.default_rng(0))
    audit, _, _ = audited(truth, chances, rng)
    assert replace(audit, removed=audit.tags.chances < 0.01).vouch(RECALL)


def test_an_audit_that_finds_nothing_says_so():
    truth, chances = field(rng := np.random.default_rng(0), (1, 200))
    audit, _ = answer(begun(chances, rng), np.zeros_like(truth))
    assert "found no photo" in describe_unproved(audit)


def test_the_bound_on_misses_names_what_it_does_not_cover():
    truth, chances = field(rng := np.random.default_rng(0), (2, 1000), apart=6)
    chances[1] = 0
    promise = Promise(0.9, 0.95, each_concept=True, recall=0.8)
    audit, _ = answer(begun(chances, rng, promise), truth)
    never_drawn = np.setdiff1d(np.arange(1000), audit.tags.photos)[:3]
    sample = audit.pairs.sample.without(np.zeros(2, bool), np.isin(np.arange(1000), never_drawn))
    audit = replace(audit, pairs=replace(audit.pairs, sample=sample))
    tags, today = audit.tags, (np.arange(2), np.arange(1000))
    placed = PlacedAudit(None, audit, tags.concepts, tags.photos, {}, None, 0, *today)
    text = Delivery(promise, placed, audit.vouch(promise)).describe(["cat", "dog"], truth & False)
    assert "in the concepts that are not out of reach" in text
    assert "no tags: dog" in text
    assert "3 unread photos" in text


def test_a_sample_for_one_half_does_not_vouch_for_the_other():
    truth, chances = field(rng := np.random.default_rng(0))
    assert audited(truth, chances, rng)[0].vouch(Promise(0.5, 0.8)) is None
