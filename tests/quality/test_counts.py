"""A count's interval holds, whatever the model thinks and whenever the counting stops."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from benchmarks.counts import CASES, Concept, by_uniform_sample, tally_of, until_narrow
from search_or_label.arrays import NOT_JUDGED
from search_or_label.labels.timing import Timings
from search_or_label.quality.betting import Draws, Range
from search_or_label.quality.counts import Tally, is_independent
from search_or_label.quality.drawing import chances_of_draws, draw
from search_or_label.quality.samples import Known, Sample, parts_of_split_folders
from search_or_label.sampling import keys_of
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of

seeds = st.integers(0, 10_000)


def concept(rng, photos=600, share=0.1, apart=4):
    truth = rng.random(photos) < share
    scores = rng.normal(size=photos) + apart * truth
    return Concept(truth, scores, expit(apart * scores - apart**2 / 2 + np.log(share)), None)


def counted(own, rng, stages=2):
    states, drawn = np.full(len(own.truth), NOT_JUDGED, dtype=np.int8), []
    for _ in range(stages):
        drawn.append(tally_of(states, own.chances, drawn).next_stage(rng))
        states[drawn[-1].photos] = own.truth[drawn[-1].photos]
    return states, drawn


def test_items_are_drawn_with_the_chances_that_are_stated():
    weights, rng = np.array([5.0, 0, 1, 2]), np.random.default_rng(0)
    orders = [tuple(draw(weights, rng.random(4), 2).items) for _ in range(4000)]
    for order in permutations([0, 2, 3], 2):
        stated = chances_of_draws(weights, np.array(order)).prod()
        assert orders.count(order) / len(orders) == pytest.approx(stated, abs=0.025)


@given(seeds, st.sampled_from([(1, 1, 1), (-1, -1, -1), (0.1, -0.9, 0.1)]))
def test_no_bet_against_the_true_total_wins_on_average(seed, values):
    """Exactly, over every order in which three of five items can be drawn."""
    rng, cells = np.random.default_rng(seed), np.array([0, 0, 1, 2, 2])
    weights, truth = rng.uniform(1, 6, 3), rng.integers(2, size=5) * 1.0
    total, sizes = 2 + np.array(values)[cells] @ truth, np.bincount(cells)
    model = (weights, rng.uniform(0.01, 0.99, 3), np.array(values), sizes)
    capital = guesses = 0
    for order in map(np.array, permutations(range(5), 3)):
        draws = Draws(*model, cells[order], truth[order], Range(2, 2, 2))
        starts, slopes = draws.winnings()
        chance = chances_of_draws(weights[cells], order).prod()
        capital += chance * np.exp((starts + slopes * total).sum(axis=0))
        guesses += chance * draws.guesses()
    assert (capital <= 1 + 1e-9).all()
    assert guesses == pytest.approx([total] * 3)


def test_the_sums_over_what_is_left_follow_the_corrections():
    rng, sizes = np.random.default_rng(0), np.array([40, 30, 30])
    cells = rng.permutation(np.repeat(range(3), sizes))[:60]
    model = (np.ones(3), np.full(3, 0.1), np.ones(3), sizes)
    draws = Draws(*model, cells, rng.integers(2, size=60) * 1.0, Range(0, 0, 0))
    left = [sizes - np.bincount(cells[:turn], minlength=3) for turn in range(60)]
    expected = np.sum(left * draws.corrected[draws.rounds], axis=1)
    assert draws.left_at_each_draw(draws.corrected[..., None])[:, 0] == pytest.approx(expected)
    assert draws.corrected[0] == pytest.approx(0.1)
    assert (draws.corrected[-1] > 0.3).all()


@pytest.mark.parametrize("case", [name for name in CASES if "20,000" not in name])
def test_the_interval_holds_at_every_page(case):
    rng, misses = np.random.default_rng(0), 0
    for _ in range(40):
        own = CASES[case](concept(rng, 400, share=0.2), rng)
        misses += any(not c.low <= own.truth.sum() <= c.high for c in until_narrow(own, rng))
    assert misses <= 4


def test_a_good_model_saves_most_answers_and_they_are_foretold():
    own = concept(rng := np.random.default_rng(0), 20_000, share=0.05)
    answers = until_narrow(own, rng)[-1].answers
    assert answers < by_uniform_sample(own, rng)[-1].answers / 4
    unasked = np.full(20_000, NOT_JUDGED, dtype=np.int8)
    foretold, _ = tally_of(unasked, own.chances, []).narrowing(Timings()).needed(0.1)
    assert answers == pytest.approx(foretold, rel=0.3)


def test_every_photo_has_a_chance_but_those_that_are_known():
    states = np.array([1, 0, *[NOT_JUDGED] * 8], dtype=np.int8)
    stage = tally_of(states, np.linspace(1, 0, 10) ** 50, []).next_stage(np.random.default_rng(0))
    assert sorted(stage.photos) == list(range(2, 10))
    assert (stage.chances > 0).all()
    np.testing.assert_equal(vars(Sample.from_bytes(stage.to_bytes())), vars(stage))


def test_earlier_answers_are_known_values_and_no_sample():
    own = concept(rng := np.random.default_rng(0))
    states = np.where(own.truth, 1, NOT_JUDGED).astype(np.int8)
    assert tally_of(states, own.chances, []).total[1:] == (own.truth.sum(), 600, 0)
    stage = tally_of(states, own.chances, []).next_stage(rng, size=200)
    states[stage.photos] = 0
    count = tally_of(states, own.chances, [stage]).total
    assert count.low == own.truth.sum() < count.high < own.truth.sum() + 20


def test_a_group_with_few_draws_is_wide_and_one_with_none_says_only_what_is_sure():
    own = concept(rng := np.random.default_rng(1))
    states, stages = counted(own, rng)
    tally, unasked = tally_of(states, own.chances, stages), np.flatnonzero(states == NOT_JUDGED)
    assert tally.count(unasked[:30])[1:] == (0, 30, 0)
    small, whole = tally.count(np.arange(60)), tally.total
    assert small.low <= own.truth[:60].sum() <= small.high
    assert (small.high - small.low) / 60 > 2 * (whole.high - whole.low) / 600


def test_an_unsure_answer_counts_both_ways():
    own = concept(rng := np.random.default_rng(0), photos=48)
    states, stages = counted(own, rng, stages=1)
    states[np.flatnonzero(own.truth)[:2]] = NOT_JUDGED
    tally = replace(tally_of(states, own.chances, stages), known=[Known(states, own.scores < 99)])
    assert tally.total[1:3] == (own.truth.sum() - 2, own.truth.sum())
    assert not tally.to_ask()


def test_an_unsure_answer_at_the_end_of_a_stage_counts_as_the_worst():
    own = concept(rng := np.random.default_rng(0))
    states, stages = counted(own, rng, stages=4)
    is_asked, unsure = states != NOT_JUDGED, np.concatenate([s.photos[-10:] for s in stages[:-1]])
    states[unsure] = 1
    if_all_show_it = tally_of(states, own.chances, stages).total
    states[unsure] = NOT_JUDGED
    tally = replace(tally_of(states, own.chances, stages), known=[Known(states, is_asked)])
    assert tally.total.high >= 0.95 * if_all_show_it.high


def test_labelling_beside_an_unfinished_stage_does_not_join_the_sample():
    own = concept(rng := np.random.default_rng(0), 3000)
    states, stages = counted(own, rng, stages=4)
    states[ahead := stages[-1].photos[24:]] = NOT_JUDGED
    before = tally_of(states, own.chances, stages).total
    states[[photo for photo in ahead[1:] if own.truth[photo]]] = 1
    after = tally_of(states, own.chances, stages).total
    assert (after.value, after.answers) == (before.value, before.answers)


def test_an_unsure_answer_about_a_newer_photo_voids_no_stage():
    own = concept(rng := np.random.default_rng(0))
    states, stages = counted(own, rng)
    moved = [stage.moved(np.zeros(1, int), np.arange(600), (1, 601)) for stage in stages]
    known = Known(np.append(states, NOT_JUDGED), np.append(states != NOT_JUDGED, True))
    tally = replace(tally_of(known.states, np.append(own.chances, 0), moved), known=[known])
    assert replace(tally, stages=[*moved, tally.next_stage(rng)]).total.answers == 96


@pytest.mark.parametrize("stage", [0, 2, 3])
def test_to_take_one_answer_back_costs_the_sample_only_that_one(stage):
    own = concept(rng := np.random.default_rng(0))
    states, stages = counted(own, rng, stages=4)
    before, photo = tally_of(states, own.chances, stages).total, stages[stage].photos[0]
    states[photo] = NOT_JUDGED
    tally = tally_of(states, own.chances, stages)
    assert tally.total.answers == before.answers - 1
    assert before.low - 5 <= tally.total.low <= tally.total.high <= before.high + 5
    assert list(tally.to_ask()) == [photo]


@pytest.mark.parametrize(("withdrawn", "begins_anew"), [(5, False), (300, True)])
def test_known_values_that_are_withdrawn_are_as_newer_photos(withdrawn, begins_anew):
    own = concept(rng := np.random.default_rng(0))
    states = np.where(np.arange(600) < withdrawn, own.truth, NOT_JUDGED).astype(np.int8)
    stage = tally_of(states, own.chances, []).next_stage(rng)
    states[stage.photos], states[:withdrawn] = own.truth[stage.photos], NOT_JUDGED
    tally = tally_of(states, own.chances, [stage])
    assert list(tally.to_ask()) == ([] if begins_anew else list(range(5)))


@pytest.mark.parametrize(("added", "begins_anew"), [(5, False), (300, True)])
def test_newer_photos_widen_the_interval_until_they_are_sampled(added, begins_anew):
    own = concept(rng := np.random.default_rng(0))
    states, stages = counted(own, rng)
    before = tally_of(states, own.chances, stages).total
    moved = [stage.moved(np.zeros(1, int), np.arange(600), (1, 600 + added)) for stage in stages]
    states = np.append(states, np.full(added, NOT_JUDGED, dtype=np.int8))
    tally = tally_of(states, np.append(own.chances, np.zeros(added)), moved)
    assert tally.total[1:3] == (before.low, before.high + added)
    assert list(tally.to_ask()) == ([] if begins_anew else list(range(600, 605)))


def test_deleting_photos_leaves_a_sample_of_the_rest():
    rng, misses = np.random.default_rng(0), 0
    for _ in range(30):
        own = concept(rng, share=0.3, apart=2)
        states, stages = counted(own, rng, stages=3)
        kept = ~own.truth | (rng.random(600) < 0.3)
        places = np.where(kept, np.cumsum(kept) - 1, -1)
        moved = [stage.moved(np.zeros(1, int), places, (1, kept.sum())) for stage in stages]
        count = tally_of(states[kept], own.chances[kept], moved).total
        misses += not count.low <= own.truth[kept].sum() <= count.high < 150
    assert misses <= 3


def test_a_sample_outlasts_only_deletions_that_took_no_heed_of_it():
    rng, given_up = np.random.default_rng(0), 0
    for _ in range(10):
        own = concept(rng, 3000, apart=3)
        states, stages = counted(own, rng, stages=5)
        tagged = np.where(states == NOT_JUDGED, own.chances > 0.5, states == 1)
        assert not is_independent(stages, tagged)
        assert not is_independent(stages, states == 0)
        for is_gone in (own.truth, np.arange(3000) < 1000, np.arange(3000) == stages[0].photos[0]):
            given_up += not is_independent(stages, is_gone)
    assert given_up <= 1


def test_only_a_folder_whose_photos_have_parted_ways_is_split():
    moves = [
        ("north/1", "site/1", "neither"),
        ("north/2", "site/2", "neither"),
        ("south/1", "empty/1", "largest"),
        ("south/2", "deer/2", "rest"),
        ("south/3", "empty/3", "largest"),
        ("west/1", "west/deer 1", "rest"),
        ("west/2", "west/2", "largest"),
        ("west/3", "west/3", "largest"),
    ]
    then, now, expected = zip(*moves, strict=True)
    keys = (np.array([keys_of(image.split("/"), 0) for image in own]) for own in (then, now))
    found = np.select(parts_of_split_folders(*keys), ["largest", "rest"], "neither")
    assert tuple(found) == expected


@pytest.mark.parametrize("later_answer", [0, 1])
def test_an_interval_that_later_answers_refute_is_given_up_and_a_new_sample_holds(later_answer):
    rng = np.random.default_rng(0)
    own = concept(rng, 2000, share=0.5)
    states, stages = counted(own, rng, stages=4)
    assert len(tally_of(states, own.chances, stages).unrefuted().stages) == 4
    unseen = np.flatnonzero(states == NOT_JUDGED)[:-300]
    states[unseen] = own.truth[unseen] = later_answer
    refuted = tally_of(states, own.chances, stages)
    as_a_group = refuted.count(np.arange(2000))
    assert (as_a_group.low, as_a_group.high) == (np.sum(states == 1), np.sum(states != 0))
    assert not refuted.unrefuted().stages

    stages.append(refuted.unrefuted().next_stage(rng))
    states[stages[-1].photos] = own.truth[stages[-1].photos]
    anew = tally_of(states, own.chances, stages).unrefuted().total
    assert anew.answers == len(stages[-1].photos)
    assert anew.low <= own.truth.sum() <= anew.high


@pytest.mark.parametrize("table", [t for t in product([False, True], repeat=4) if 0 < sum(t) < 4])
def test_any_query_over_two_concepts_is_counted_from_one_sample(table):
    rng, everything = np.random.default_rng(0), np.ones(300, dtype=bool)
    first, second = concept(rng, 300, 0.3), concept(rng, 300, 0.4)
    truth = np.array(table)[first.truth + 2 * second.truth].sum()
    unknown = Known(np.full(300, NOT_JUDGED, dtype=np.int8), ~everything)
    chances = [first.chances, second.chances]
    tally = Tally(np.outer(table, everything), [unknown] * 2, chances, everything)
    asked = np.isin(np.arange(300), (stage := tally.next_stage(rng, size=200)).photos)
    known = [Known(np.where(asked, own.truth, NOT_JUDGED), asked) for own in (first, second)]
    count = replace(tally, known=known, stages=[stage]).total
    assert count.low <= truth <= count.high < count.low + 30


@pytest.mark.parametrize(
    "earlier",
    [[(0, 0, 0, "bob", "model"), (0, 0, 1, "ann", "batch")], [(1, 1, 1, "ann", "model")]],
    ids=["a batch over a colleague's answer", "a kind in another shot of the burst"],
)
def test_an_unsure_answer_ends_the_asking(earlier):
    related = {"concepts": 2, "bursts": np.zeros(2, int), "relations": Relations(((1, 0),))}
    for answers in ([], [(0, 0, NOT_JUDGED, "ann", "count")]):
        labels = labels_of(earlier + answers, 2, **related)
        known = Known.of(labels[0], labels.finder)
        assert (known.states[0], known.is_asked[0]) == (NOT_JUDGED, bool(answers))
