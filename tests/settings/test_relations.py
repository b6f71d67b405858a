import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.arrays import NOT_JUDGED
from search_or_label.errors import StudyError
from search_or_label.settings.loading import load_config
from search_or_label.settings.relations import Relations

# 0 animal > 1 pet > 2 cat, 3 dog; 4 day, 5 night
RELATIONS = Relations([(1, 0), (2, 1), (3, 1)], [(2, 3), (4, 5)], [(4, 5)])
WORLDS = np.array(
    [
        [depth > 0, depth > 1, depth == 3, depth == 4, day, not day]
        for depth in range(5)
        for day in (True, False)
    ]
)
flags = st.lists(st.booleans(), min_size=6, max_size=6).map(np.array)


@given(st.sampled_from(list(WORLDS)), flags)
def test_exactly_what_holds_in_every_possible_world_is_implied(world, asked):
    possible = WORLDS[(world == WORLDS)[:, asked].all(axis=1)]
    expected = np.where((possible == world).all(axis=0), world, NOT_JUDGED)
    closed, clashing = RELATIONS.close(np.where(asked, world, NOT_JUDGED)[:, None])
    assert (closed[:, 0].tolist(), clashing.any()) == (expected.tolist(), False)


@given(flags, st.permutations(range(6)))
def test_chosen_tags_never_contradict_each_other(wanted, order):
    strength, barred = np.array(order)[:, None] / 6, np.zeros((6, 1), bool)
    chosen = RELATIONS.choose(wanted[:, None], strength, barred, fill=True)[:, 0]
    assert chosen.tolist() in WORLDS.tolist()
    if wanted.tolist() in WORLDS.tolist():
        assert chosen.tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"concepts": [{"name": "a", "parent": "b"}, {"name": "b", "parent": "a"}]},
            "circle: '[ab]' is a",
        ),
        ({"concepts": [{"name": "dog", "parent": "animl"}, "animal"]}, "did you mean 'animal'"),
        ({"concepts": ["a", {"name": "b", "parent": "a"}], "one_of": ["a", "b"]}, "could show 'b'"),
        ({"concepts": ["a", "b"], "at_most_one_of": [["a", "A"]]}, "needs two concepts"),
    ],
)
def test_impossible_relations_are_named(settings, cause):
    config = load_config({"photos": "photos"} | settings)
    with pytest.raises(StudyError, match=cause):
        Relations.of(config, config.concepts)


def test_in_a_large_tree_a_tag_brings_its_parents_and_a_no_bars_its_kinds():
    relations = Relations([[child, (child - 1) // 2] for child in range(1, 300)], [[3, 4]])
    wanted, barred = np.zeros((2, 300, 1), dtype=bool)
    wanted[[7, 9, 13]], barred[2] = True, True
    strength = np.arange(300).reshape(300, 1) / 300
    chosen = relations.choose(wanted, strength, barred, fill=False)
    assert np.flatnonzero(chosen).tolist() == [0, 1, 4, 9]
    assert relations.family(299) == list(range(300))
