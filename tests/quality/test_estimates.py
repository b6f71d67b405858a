import numpy as np
import pytest

from search_or_label.arrays import NOT_JUDGED
from search_or_label.labels.annotators import Rates
from search_or_label.labels.answers import Answers
from search_or_label.models.expectation import Expectation
from search_or_label.quality.estimates import Bands, estimate_quality
from search_or_label.quality.outlook import F1Terms
from search_or_label.quality.thresholds import best_threshold, final_tags
from search_or_label.quality.weighing import Belief
from search_or_label.settings.concepts import Concept
from tests.quality.rankings import Ranked


def assess(ranked, judged=(), frequency=None):
    """Return the tags, and what is stated of them."""
    scores, labels = ranked.scores["best"], ranked.evidence(judged).labels
    belief = Belief.of(Answers.of(labels), scores, expected=Expectation(frequency))
    tagged = final_tags(scores, labels, best_threshold(scores, labels, belief))
    return tagged, estimate_quality(Bands.of(scores, tagged, labels != NOT_JUDGED, belief))


def test_intervals_hold_about_eight_times_in_ten():
    held = []
    for seed in range(60):
        ranked = Ranked.draw(seed, photos=2000, prevalence=0.08, best=2 + seed % 3)
        tagged, quality = assess(ranked, range(400))
        truths = ranked.present[tagged].mean(), tagged[ranked.present].mean()
        held += [
            stated.low <= true <= stated.high for stated, true in zip(quality, truths, strict=False)
        ]
    assert 0.7 <= np.mean(held) <= 0.95


def test_a_guess_is_wide_labels_narrow_it_and_complete_labels_leave_no_doubt():
    ranked = Ranked.draw(0, best=3)
    guess, some, complete = (assess(ranked, range(n))[1] for n in (0, 1000, 4000))
    widths = [stated.precision.high - stated.precision.low for stated in (guess, some, complete)]
    assert widths[0] > 0.4 > 0.2 > widths[1] > widths[2] == 0
    assert (complete.precision.value, complete.recall.value, complete.missed.high) == (1, 1, 0)


@pytest.mark.parametrize("prevalence", [0.02, 0.05, 0.1])
def test_with_no_labels_a_concept_that_stands_out_is_cut_near_its_gap(prevalence):
    ranked = Ranked.draw(0, prevalence=prevalence, best=6)
    tagged, _ = assess(ranked)
    assert 2 * (tagged & ranked.present).sum() / (tagged.sum() + ranked.present.sum()) > 0.9


def test_a_common_concept_is_not_cut_like_a_rare_one():
    ranked = Ranked.draw(0, prevalence=0.6, best=1.5)
    usual, given = (
        Concept(name="People", frequency=share).expected_frequency for share in (None, 0.01)
    )
    assert assess(ranked, frequency=usual)[0][ranked.present].mean() > 0.75
    assert assess(ranked, frequency=given)[0].mean() < 0.2
    assert assess(ranked, range(200), frequency=given)[0][ranked.present].mean() > 0.75


def test_a_second_look_gains_most_where_an_unlikely_answer_stands():
    terms, rates, chances = F1Terms(0.8, 100), Rates(0.1, 0.1), np.array([0.05, 0.05, 0.95])
    unlikely, untagged, likely = terms.gain_of_answers(chances, rates, np.array([1, 0, 1], bool))
    assert unlikely > 0.005
    assert untagged == likely == 0
