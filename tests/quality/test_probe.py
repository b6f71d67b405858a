import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.quality.probe import draw_probe
from tests.quality.rankings import Ranked


def test_each_doubling_of_depth_gets_the_same_share_of_the_questions():
    scores, rng, asked = {"search": -np.arange(20_000.0)}, np.random.default_rng(1), []
    for _ in range(50):
        keys = rng.integers(2**64, size=20_000, dtype=np.uint64)
        asked += draw_probe(scores, keys).items.tolist()
    counts, _ = np.histogram(asked, [1000, 2000, 4000, 8000, 16_000])
    assert counts == pytest.approx([counts.mean()] * 4, rel=0.1)


def test_the_probe_favours_the_top_and_still_reaches_the_bottom():
    ranked = Ranked.draw(0, search=2)
    asked = draw_probe(ranked.scores, ranked.keys).items
    assert ranked.present[asked].mean() > 5 * ranked.present.mean()
    assert (ranked.scores["search"][asked] < np.median(ranked.scores["search"])).sum() >= 10


@given(st.integers(0, 1000), st.integers(1, 300))
def test_the_order_ignores_row_order_and_the_models_that_learn_from_labels(seed, photos):
    ranked = Ranked.draw(seed, photos, search=1, annotation=2)
    tied = ranked.scores["search"].round(1)
    shuffle = np.random.default_rng(seed).permutation(photos)
    order = draw_probe(ranked.scores | {"search": tied}, ranked.keys, None).items
    assert list(
        shuffle[draw_probe({"search": tied[shuffle]}, ranked.keys[shuffle], None).items]
    ) == list(order)
