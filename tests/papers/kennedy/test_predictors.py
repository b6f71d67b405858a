from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from search_or_label.models.evidence import Evidence, SpaceView, WebImages
from search_or_label.papers.kennedy.agreement import (
    agreement,
    average_dynamic_recall,
    pearson,
    spearman,
)
from search_or_label.papers.kennedy.predictors import domain_distances, paper_predictors
from search_or_label.sampling import keys_of
from tests.models.concepts import trained_in


@pytest.mark.parametrize(
    ("ranking", "expected"), [([2, 3, 1, 5, 7], 0.86), ([2, 10, 3, 1, 5], 223 / 300)]
)
def test_dynamic_recall_with_groups(ranking, expected):
    relevance = np.zeros(11)
    relevance[[1, 2]], relevance[[3, 4, 5]] = 2, 1
    assert average_dynamic_recall(relevance, np.array(ranking)) == pytest.approx(expected)


def test_dynamic_recall_without_ties():
    def recall(ranking):
        return average_dynamic_recall(np.array([4.0, 3, 2, 1]), np.array(ranking))

    rankings = [(0, 1, 2, 3), (3, 2, 1, 0), (1, 0, 3, 2)]
    assert [*map(recall, rankings)] == pytest.approx([1, 5 / 12, 2 / 3])
    assert np.mean([*map(recall, permutations(range(4)))]) == pytest.approx(5 / 8)


@pytest.mark.parametrize("correlation", [pearson, spearman])
def test_known_correlation(correlation):
    assert correlation(np.array([1.0, 2, 3, 4]), np.array([2.0, 1, 4, 3])) == pytest.approx(0.6)
    assert np.isnan(correlation(np.arange(4.0), np.ones(4)))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=20))
def test_spearman_is_scipys_even_with_ties(pairs):
    first, second = np.array([(0, 0), (1, 1), *pairs], dtype=float).T
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second)[0], abs=1e-9)


def test_independent_components_agree_only_by_being_part_of_the_fusion():
    components = list(np.random.default_rng(0).normal(size=(3, 20_000)))
    assert agreement(components, 100)["pearson"] == pytest.approx(0.577, abs=0.01)
    assert [*agreement([components[0]] * 3, 100).values()] == pytest.approx([1] * 4)


def test_overlap_does_not_saturate_in_a_small_collection():
    assert agreement(list(np.random.default_rng(0).normal(size=(3, 100))), 100)["overlap"] < 0.6


def test_known_domain_distances():
    distances = domain_distances(np.array([[0.0, 0], [3, 4], [6, 8]]), np.zeros((1, 2)))
    assert distances == pytest.approx({"mean": 5, "var": 50 / 3, "max": 10, "min": 0})


def predictors(spaces, *, tagged=20, web_hits=1234, has_web=True):
    rng = np.random.default_rng(0)
    keys = keys_of(map(str, range(200)), 0)
    evidence = replace(Evidence.blank(keys), tagged=np.arange(200) < tagged)
    views = {
        space: SpaceView(
            rng.normal(size=(200, 6)),
            WebImages(rng.normal(1, size=(30, 6)), keys[:30] + 1) if has_web else None,
        )
        for space in spaces
    }
    scores = [trained_in("paper", view, evidence) for view in views.values()]
    return paper_predictors(views, scores, evidence, web_hits, depth=100)


def missing(values):
    return {name for name, value in values.items() if np.isnan(value)}


def test_three_spaces_give_nineteen_predictors():
    values = predictors(["color", "texture", "edge"])
    assert (len(values), missing(values)) == (19, set())
    assert (values["web_hits"], values["tag_count"]) == (1234, 20)


def test_what_cannot_be_computed_is_missing_and_not_zero():
    distances = {f"a_distance_{name}" for name in ("mean", "var", "max", "min")}
    assert missing(predictors(["a"], tagged=0, web_hits=None)) == {
        "web_hits",
        "tag_count",
        *distances,
    }
    without_web = predictors(["a"], has_web=False, web_hits=None)
    assert set(without_web) - missing(without_web) == {"tag_count"}


def test_one_space_does_not_trivially_agree_with_itself():
    assert 0.3 < predictors(["dinov2"])["pearson"] < 0.95


def agreement_with(web_shift):
    """One embedding, in which a tenth of the photos lie along the diagonal."""
    rng = np.random.default_rng(0)

    def draw(count, shift):
        features = (rng.normal(size=(count, 30)) + shift).astype(np.float32)
        return WebImages(features, rng.integers(2**64, size=count, dtype=np.uint64))

    photos = draw(300, (np.arange(300) < 30)[:, None] * 1.5)
    view = SpaceView(photos.features, draw(40, web_shift), draw(40, 0))
    evidence = Evidence.blank(photos.keys)
    scores = trained_in("tuned", view, evidence)
    return paper_predictors({"embedding": view}, [scores], evidence, None, 100)


def test_a_search_that_found_the_concept_agrees_with_itself_more():
    found, missed = agreement_with(1.5), agreement_with(0)
    for predictor in ("overlap", "pearson", "adr"):
        assert missed[predictor] < found[predictor] < 1
