import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.gain.probe import PROBE_SIZE, probe_order, probe_sample
from tests.verdict.rankings import Ranked


def sample_of(ranked, judged):
    return probe_sample(ranked.scores, ranked.keys, ranked.evidence(judged).labels)


def test_the_probabilities_give_unbiased_counts():
    ranked = Ranked.draw(0, photos=2000, search=1.5, tag=1)
    rng, counts = np.random.default_rng(1), []
    for _ in range(200):
        ranked.keys = rng.integers(2**64, size=2000, dtype=np.uint64)
        sample = sample_of(ranked, probe_order(ranked.scores, ranked.keys)[:PROBE_SIZE])
        weights = 1 / sample.probabilities
        counts.append([weights.sum(), weights[ranked.present[sample.rows]].sum()])
    assert np.mean(counts, axis=0) == pytest.approx([2000, ranked.present.sum()], rel=0.05)


def test_the_probe_favours_the_top_and_still_reaches_the_bottom():
    ranked = Ranked.draw(0, search=2)
    asked = probe_order(ranked.scores, ranked.keys)[:PROBE_SIZE]
    assert ranked.present[asked].mean() > 5 * ranked.present.mean()
    assert (ranked.scores["search"][asked] < np.median(ranked.scores["search"])).sum() >= 10


@given(st.integers(0, 1000), st.integers(1, 300))
def test_the_order_ignores_row_order_and_the_models_that_learn_from_labels(seed, photos):
    ranked = Ranked.draw(seed, photos, search=1, annotation=2)
    tied = ranked.scores["search"].round(1)
    shuffle = np.random.default_rng(seed).permutation(photos)
    order = probe_order(ranked.scores | {"search": tied}, ranked.keys)
    assert list(shuffle[probe_order({"search": tied[shuffle]}, ranked.keys[shuffle])]) == list(
        order
    )


def test_the_sample_is_recognised_among_other_labels_and_despite_gaps():
    ranked = Ranked.draw(0, search=2)
    order = probe_order(ranked.scores, ranked.keys)
    answered = np.delete(order[:PROBE_SIZE], [3, 50, 51, 120])
    assert set(sample_of(ranked, [*answered, *order[1000:1400]]).rows) == set(answered)


def test_top_ranked_photos_are_not_taken_for_a_sample():
    ranked = Ranked.draw(0, search=2)
    assert sample_of(ranked, np.argsort(-ranked.scores["search"])[:PROBE_SIZE]) is None


def test_complete_labels_are_a_sample_of_everything():
    sample = sample_of(Ranked.draw(0, photos=80), range(80))
    assert list(sample.probabilities) == [1] * 80
