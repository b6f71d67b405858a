"""Simulated annotators, whose true error rates are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.labels.annotators import anybody_errs, estimate_rates
from search_or_label.labels.answers import Answers
from search_or_label.labels.families import settle_together
from search_or_label.labels.settling import ConceptLabels
from search_or_label.models.evidence import Evidence
from search_or_label.models.tuned_fusion import fuse
from search_or_label.quality.calibration import is_calibrated
from search_or_label.quality.decisions import decide
from search_or_label.quality.estimates import Bands, estimate_quality
from search_or_label.quality.presence import estimate_precision
from search_or_label.quality.review import error_advice
from search_or_label.quality.weighing import Belief, labels_to_learn, weigh
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from search_or_label.settings.relations import Relations

PHOTOS = 4000
KEYS = keys_of(map(str, range(PHOTOS)), 0)


def concept(rng, separation=5.0):
    truth = rng.random(PHOTOS) < 0.15
    return truth, rng.standard_normal(PHOTOS) + separation * truth


def answered(truth, rng, **people):
    answers = Answers.none(PHOTOS)
    for name, (miss, false) in people.items():
        said = truth ^ (rng.random(PHOTOS) < np.where(truth, miss, false))
        answers = answers.plus(name, np.arange(PHOTOS), said)
    return answers


def settled_from(answers):
    labels, nothing = answers.latest(), np.zeros(PHOTOS, bool)
    return ConceptLabels(labels, labels != NOT_JUDGED, labels, nothing, answers, {}, frozenset())


def settled_together(answers, relations):
    alone = list(map(settled_from, answers))
    return list(settle_together(list(range(len(alone))), alone, relations).labels.values())


def weighed_labels(scores, settled, belief, precision=None):
    aims = {"weighs_answers": True, "precision": precision}
    return decide([scores], [settled], [belief], Relations(), **aims)[0].overruling


def worked_alone(separation, rates):
    rng = np.random.default_rng(0)
    concepts = [concept(rng, separation) for _ in range(4)]
    pairs = [(answered(truth, rng, ann=rates), scores) for truth, scores in concepts]
    return concepts[0][0], *pairs[0], estimate_rates(pairs, KEYS)


@pytest.mark.parametrize("rates", [(0.02, 0.02), (0.1, 0.1), (0.25, 0.0)])
def test_one_person_working_alone_is_enough_to_find_their_rates(rates):
    found = worked_alone(5, rates)[-1]["ann"]
    assert (found.miss, found.false) == pytest.approx(rates, abs=0.03)


@pytest.mark.parametrize("separation", [0, 0.7, 2, 5])
def test_a_flawless_person_is_not_blamed_for_the_models_errors(separation):
    truth, answers, scores, rates = worked_alone(separation, (0, 0))
    chance = Belief.of(answers, scores, rates).chance
    assert np.abs(chance - truth).sum() < 0.01 * truth.sum()
    assert (chance[truth] < 0.5).mean() <= 0.005


def test_the_stated_precision_counts_the_errors_of_labels_that_stand():
    truth, answers, scores, rates = worked_alone(4, (0.1, 0.1))
    settled, belief = settled_from(answers), Belief.of(answers, scores, rates)
    true_precision = truth[settled.states == PRESENT].mean()
    assert true_precision < 0.7
    bands = Bands.of(scores, settled.states == 1, settled.answered, belief)
    assert estimate_quality(bands).precision.value == pytest.approx(true_precision, abs=0.04)
    assert (
        "`answers: weigh` would put" in error_advice([settled], [belief], weighs_answers=False)[0]
    )
    weighed = weighed_labels(scores, settled, belief)
    assert truth[weighed == PRESENT].mean() > 0.9
    strict = weighed_labels(scores, settled, belief, 0.99)
    assert truth[strict == PRESENT].mean() > 0.98


def test_the_estimated_ap_allows_for_wrong_answers():
    truth, answers, scores, rates = worked_alone(3, (0.1, 0.1))
    evidence = Evidence(KEYS, answers.latest(), np.zeros(PHOTOS, bool))
    weighed = replace(evidence, weights=Belief.of(answers, scores, rates).weights)
    naive, ours = (
        estimate_precision({"search": scores}, e)["search"].value for e in (evidence, weighed)
    )
    assert naive < 0.7
    assert ours == pytest.approx(average_precision(truth, scores), abs=0.06)


def test_with_no_model_two_careful_people_outweigh_three_careless_ones():
    rng = np.random.default_rng(1)
    truth, _ = concept(rng)
    careful, careless = (0.03, 0.03), (0.45, 0.4)
    answers = answered(truth, rng, a=careful, b=careful, c=careless, d=careless, e=careless)
    majority = (answers.rows(answers.present).counts() > 2).astype(np.int8)
    learnt, _ = labels_to_learn(replace(settled_from(answers), states=majority), KEYS)
    assert (learnt == truth).mean() > 0.98 > 0.92 > (majority == truth).mean()


def test_a_correction_is_certain_whatever_the_rates():
    truth, answers, scores, rates = worked_alone(5, (0.1, 0.1))
    answers.corrected[:50] = ~truth[:50]
    assert (Belief.of(answers, scores, rates).chance[:50] == ~truth[:50]).all()


def test_an_implied_label_is_as_doubtful_as_its_source():
    _, answers, scores, rates = worked_alone(4, (0.1, 0.1))
    relations = Relations([(0, 1)])
    settled = settled_together([answers, Answers.none(PHOTOS)], relations)
    child, parent = weigh(settled, [scores, scores], relations, rates)
    marked = answers.latest() == PRESENT
    assert (parent.chance[marked] >= child.chance[marked]).all()
    assert (parent.chance[marked] < 0.5).mean() > 0.2


def test_the_chances_of_a_one_of_set_add_up_and_are_honest():
    rng, classes = np.random.default_rng(2), np.arange(4)[:, None]
    truth = rng.integers(4, size=PHOTOS)
    said = np.where(rng.random(PHOTOS) < 0.3, rng.integers(4, size=PHOTOS), truth)
    scores = list(3 * (truth == classes) + rng.standard_normal((4, PHOTOS)))
    settled = [settled_from(Answers.of(row.astype(np.int8))) for row in said == classes]
    rates = estimate_rates([(s.answers, c) for s, c in zip(settled, scores, strict=True)], KEYS)
    relations = Relations(exclusive=[range(4)], one_of=[range(4)])
    chances = np.array([belief.chance for belief in weigh(settled, scores, relations, rates)])
    assert np.allclose(chances.sum(axis=0), 1)
    right = (chances.argmax(axis=0) == truth).mean()
    assert right > max((np.argmax(scores, axis=0) == truth).mean(), (said == truth).mean())
    assert chances.max(axis=0).mean() == pytest.approx(right, abs=0.02)


@pytest.mark.parametrize(("skill", "gain"), [(0, -0.005), (3, 0.2)])
def test_a_machine_helps_as_far_as_people_bear_it_out(skill, gain):
    rng = np.random.default_rng(3)
    truth, search = concept(rng, 1.2)
    labels = np.where(np.arange(PHOTOS) < 150, truth, NOT_JUDGED).astype(np.int8)
    plain, spaces = Evidence(KEYS, labels, np.zeros(PHOTOS, bool)), [{"search": search}]
    helped = replace(plain, machines=[expit(concept(rng, 0)[1] + skill * (truth - 0.5))])
    before, after = (
        average_precision(truth, fuse(spaces, e).score_collection(spaces, e)["best"])
        for e in (plain, helped)
    )
    assert after - before > gain


@pytest.mark.parametrize("flipped", [0, 0.1])
def test_answers_about_one_side_of_a_pair_serve_both_sides(flipped):
    rng = np.random.default_rng(4)
    day = rng.random(PHOTOS) < 0.5
    scores = [3 * side + rng.standard_normal(PHOTOS) for side in (day, ~day)]
    answers = answered(day, rng, ann=(flipped, flipped))
    relations = Relations(exclusive=[(0, 1)], one_of=[(0, 1)])
    alone = [answers.rows(answers.photos < 1000), Answers.none(PHOTOS)]
    settled = settled_together(alone, relations)
    rates = estimate_rates([(s.answers, c) for s, c in zip(settled, scores, strict=True)], KEYS)
    days, nights = weigh(settled, scores, relations, rates)
    assert days.chance.mean() == pytest.approx(0.5, abs=0.03)
    assert ((nights.chance < 0.5) == day).mean() > 0.92
    assert is_calibrated(nights.sampled)


@pytest.mark.parametrize("seed", range(8))
def test_a_blind_model_is_no_evidence_of_errors(seed):
    """Twenty concepts with a few finds each, as after a short spell of labelling."""
    rng, pairs = np.random.default_rng(seed), []
    for _ in range(20):
        labels = np.where(np.arange(PHOTOS) < 70, rng.random(PHOTOS) < 0.06, NOT_JUDGED)
        scores = rng.standard_t(3, PHOTOS) + 0.5 * (labels == PRESENT)
        pairs.append((Answers.of(labels.astype(np.int8)), scores))
    assert not anybody_errs(pairs[0][0], estimate_rates(pairs, KEYS))


def test_slips_show_where_they_far_outnumber_a_rare_concepts_photos():
    rng, pairs = np.random.default_rng(0), []
    for _ in range(4):
        truth = rng.random(PHOTOS) < 0.01
        pairs.append((answered(truth, rng, ann=(0.1, 0.1)), rng.normal(4 * truth)))
    assert estimate_rates(pairs, KEYS)["ann"].proven().false == pytest.approx(0.1, abs=0.02)
