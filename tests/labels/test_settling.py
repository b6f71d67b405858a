"""From answers to labels: which photo each is about, and the rule that settles them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.cache import Cache, digest
from search_or_label.labels.answers import LABELS_FILE
from search_or_label.labels.placing import ListedLabels, Placer
from search_or_label.labels.records import answer_table
from search_or_label.labels.settling import LISTED
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.library import Photo
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from tests.labels.votes import labels_of

A, B = Photo("a.jpg", "pixels of a"), Photo("b.jpg", "pixels of b")
PHOTOS = 4

states = st.sampled_from([PRESENT, ABSENT, NOT_JUDGED])
purposes = st.sampled_from(["model", "probe", "import", "audit", "review", "machine"])
people = st.sampled_from(["ann", "Ann", "bob", "cy"])
photo_numbers = st.integers(0, PHOTOS - 1)


def settle(rows, photos=(A, B), present=(), covered=()):
    """`rows` are (photo, annotator, state), oldest first. The labels file lists `present`."""
    answers = answer_table(
        [
            (
                number,
                "task",
                annotator,
                "model",
                "browse",
                "dog",
                *photo,
                state,
                None,
                False,
                *[None] * 5,
            )
            for number, (photo, annotator, state) in enumerate(rows)
        ]
    )
    in_file = pd.DataFrame({"image": present, "concept": "dog", "state": PRESENT})
    finder, listed = PhotoFinder(*zip(*photos, strict=True)), ListedLabels(in_file, list(covered))
    placer = Placer(finder, [Concept(name="dog")], Relations(), listed)
    return placer.labels(placer.place(answers))[0].states.tolist()


def plain_label(answers, in_file):
    """The rule for one photo, from its (state, annotator, purpose), oldest first."""
    if any(purpose == "review" for _, _, purpose in answers):
        return [
            state
            for state, _, purpose in answers
            if purpose == "review" or (purpose == "audit" and state != NOT_JUDGED)
        ][-1]
    latest = {name.casefold(): state for state, name, purpose in answers if purpose != "machine"}
    if not latest:
        return in_file
    lead = list(latest.values()).count(PRESENT) - list(latest.values()).count(ABSENT)
    if lead == 0:
        return NOT_JUDGED
    return PRESENT if lead > 0 else ABSENT


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(photo_numbers, states, people, purposes), max_size=16),
    in_file=st.dictionaries(photo_numbers, states),
    is_complete=st.booleans(),
)
def test_the_rule_is_that_of_a_plain_model(rows, in_file, is_complete):
    table = [(0, photo, state, LABELS_FILE, LISTED) for photo, state in in_file.items()]
    table += [(0, *row) for row in rows]
    complete = {0: np.ones(PHOTOS, bool)} if is_complete else None
    labels = labels_of(table, PHOTOS, complete=complete)[0]
    for photo in range(PHOTOS):
        answers = [row[1:] for row in rows if row[0] == photo]
        listed = in_file.get(photo, ABSENT if is_complete else NOT_JUDGED)
        was_seen = any(purpose != "machine" for *_, purpose in answers)
        assert labels.states[photo] == plain_label(answers, listed)
        assert labels.answered[photo] == (was_seen or photo in in_file or is_complete)


@given(st.lists(st.tuples(st.integers(0, 2), photo_numbers, states, people, purposes), max_size=8))
def test_labels_from_the_cache_are_those_of_a_fresh_start(rows):
    cache, relations = Cache(), Relations([(1, 0)])
    for count in [*range(len(rows) + 1), len(rows) // 2]:
        cached = labels_of(rows[:count], PHOTOS, 3, relations=relations, cache=cache)
        fresh = labels_of(rows[:count], PHOTOS, 3, relations=relations)
        assert list(map(digest, map(summary, cached))) == list(map(digest, map(summary, fresh)))


def summary(labels):
    return [labels.states, labels.answered, labels.answers, labels.machines, labels.purposes]


def test_an_answer_leaves_the_labels_of_an_unrelated_concept_alone():
    rows, cache = [(0, 0, PRESENT, "bob", "model"), (1, 0, PRESENT, "bob", "model")], Cache()
    before = list(labels_of(rows, PHOTOS, 2, cache=cache))
    after = list(labels_of([*rows, (1, 1, ABSENT, "ann", "model")], PHOTOS, 2, cache=cache))
    assert after[0] is before[0]
    assert after[1].digest != before[1].digest


def test_a_copy_takes_an_answer_unless_it_has_one_and_always_takes_a_review():
    rows = [(0, 0, PRESENT, "ann", "model"), (0, 2, ABSENT, "ann", "model")]
    hashes = ["first", "first", "second", "second"]
    assert labels_of(rows, PHOTOS, hashes=hashes)[0].states.tolist() == [1, 1, 0, 0]
    rows.append((0, 1, ABSENT, "bob", "model"))
    assert labels_of(rows, PHOTOS, hashes=hashes)[0].states.tolist() == [1, 0, 0, 0]
    rows.append((0, 0, PRESENT, "cy", "review"))
    assert labels_of(rows, PHOTOS, hashes=hashes)[0].states.tolist() == [1, 1, 0, 0]


@given(st.lists(st.tuples(st.sampled_from("xyz"), states), min_size=1))
def test_the_majority_of_latest_answers_outranks_the_file(answers):
    latest = list(dict(answers).values())
    lead = latest.count(PRESENT) - latest.count(ABSENT)
    expected = NOT_JUDGED if lead == 0 else int(lead > 0)
    rows = [(A, who, state) for who, state in answers]
    assert settle(rows, present=["a.jpg", "b.jpg"]) == [expected, PRESENT]


def test_completeness_is_the_claim_of_the_file_alone():
    assert settle([(A, "x", 1)]) == [PRESENT, NOT_JUDGED]
    assert settle([(A, "x", 1)], covered=["a.jpg", "b.jpg"]) == [PRESENT, NOT_JUDGED]
    assert settle([(A, "x", 1)], present=["a.jpg"], covered=["a.jpg", "b.jpg"]) == [PRESENT, ABSENT]


@pytest.mark.parametrize(
    ("photos", "expected"),
    [
        pytest.param([("moved/c.jpg", A.pixels), B], [1, 0], id="moved"),
        pytest.param([(A.image, B.pixels), (B.image, A.pixels)], [0, 1], id="names swapped"),
        pytest.param([(A.image, "retouched"), B], [1, 0], id="edited"),
        pytest.param([(A.image, "another"), ("c.jpg", A.pixels)], [-1, 1], id="name reused"),
        pytest.param([B], [0], id="deleted"),
        pytest.param([(B.image, A.pixels)], [1], id="deleted, and its name taken"),
    ],
)
def test_labels_follow_their_photo(photos, expected):
    assert settle([(A, "x", 1), (B, "x", 0)], photos) == expected


def test_an_answer_after_a_rename_replaces_the_one_before():
    moved = Photo("c.jpg", A.pixels)
    assert settle([(A, "x", 1), (moved, "x", 0)], [moved]) == [ABSENT]
