import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.labels.records import Effort, Judgement, Photo, Question, TimedTask, Votes
from search_or_label.labels.settling import HumanLabels
from search_or_label.labels.store import LabelStore
from search_or_label.library.finder import PhotoFinder
from search_or_label.settings.concepts import Concept
from search_or_label.labels import store as store_module

A, B = Photo("a.jpg", "pixels of a"), Photo("b.jpg", "pixels of b")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.sqlite"


@pytest.fixture
def store(path):
    with LabelStore(path) as opened:
        opened.ask(Question("t", "ann", "model", "budget", "browse", ["dog"], [A, B]))
        yield opened


def dogs(a, b):
    return [Judgement(A, "dog", a), Judgement(B, "dog", b)]


def settle(rows, photos=(A, B), **file_labels):
    """`rows` are (photo, annotator, state), oldest first."""
    columns = zip(*[(*photo, state, who, "model") for photo, who, state in rows], strict=True)
    finder = PhotoFinder(*zip(*photos, strict=True))
    labels = HumanLabels(**file_labels, votes=Votes(*map(list, columns)))
    return labels.settle(finder, np.ones(len(photos), bool)).labels.tolist()


def test_a_repeated_answer_counts_once(store):
    assert store.answer("t", dogs(1, 0), Effort(3, 1, 1))
    assert not store.answer("t", dogs(1, 0)[::-1], Effort(4, 1, 1))
    assert store.votes({"dog"}).states == [1, 0]
    assert store.timed_tasks() == {"t": TimedTask("ann", "model", "budget", "browse", 3, 1, 1, 1)}


def test_a_correction_replaces_the_answer_and_adds_its_time(store):
    store.answer("t", dogs(1, 0), Effort(3, 1, 1))
    store.answer("t", dogs(0, 0), Effort(2, 0, 2))
    assert store.votes({"dog"}).states == [0, 0]
    assert store.timed_tasks() == {"t": TimedTask("ann", "model", "budget", "browse", 5, 0, 2, 2)}


def test_an_answer_that_is_taken_back_leaves_the_task_open(store):
    store.answer("t", dogs(1, 0), Effort(3))
    assert store.unanswered(60) == []
    assert store.withdraw("t")
    assert not store.withdraw("t")
    assert store.votes({"dog"}) == Votes()
    assert store.unanswered(60) == [store.question("t")]
    assert store.answer("t", dogs(1, 0), Effort(1))


def test_a_renamed_concept_keeps_its_labels_in_order(store, monkeypatch):
    monkeypatch.setattr(store_module, "_ROWS_PER_READ", 1)
    store.add({"ann": [Judgement(A, "Hot-Dog", 1), Judgement(B, "Hot-Dog", 1)]})
    store.add({"ann": [Judgement(A, "sausage", 0)]})
    store.add({"ann": [Judgement(A, "Hot-Dog", -1)]})
    renamed = Concept(name="sausage", former_names=["hot dog"])
    assert store.votes(renamed.label_keys).states == [1, 1, 0, -1]
    assert store.votes({"sausage"}).states == [0]


def test_names_stay_text(store):
    name, photo = '\'); DROP TABLE tasks; -- "犬"', Photo("12", "34")
    store.add({"007": [Judgement(photo, name, 1)]})
    assert store.votes(Concept(name=name).label_keys) == Votes(
        ["12"], ["34"], [1], ["007"], ["import"]
    )


def test_an_import_that_fails_leaves_nothing(store):
    with pytest.raises(StudyError):
        store.add({"ann": [Judgement(A, "dog", 1), Judgement(B, "dog", 7)]})
    assert store.concept_names() == []


@pytest.mark.parametrize("change", ["DELETE FROM judgements", "UPDATE answers SET seconds = 0"])
def test_the_record_is_append_only(store, path, change):
    store.answer("t", dogs(1, 0), Effort(3))
    with closing(sqlite3.connect(path)) as other, pytest.raises(sqlite3.Error, match="append-only"):
        other.execute(change)


def test_the_store_is_one_file_even_while_it_is_open(store, path):
    store.answer("t", dogs(1, 0), Effort(3))
    assert list(path.parent.iterdir()) == [path]


def test_a_newer_format_is_refused(store, path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA user_version = 99")
    with pytest.raises(StudyError, match="newer"):
        LabelStore(path)


def test_other_files_are_refused_and_left_alone(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE mine (x)")
    for content, message in ((path.read_bytes(), "not a label store"), (b"x" * 999, "cannot be")):
        path.write_bytes(content)
        with pytest.raises(StudyError, match=message):
            LabelStore(path)
        assert path.read_bytes() == content


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from([1, 0, -1])), min_size=1))
def test_the_majority_of_latest_answers_outranks_the_file(answers):
    latest = list(dict(answers).values())
    lead = latest.count(PRESENT) - latest.count(ABSENT)
    expected = NOT_JUDGED if lead == 0 else int(lead > 0)
    rows = [(A, who, state) for who, state in answers]
    assert settle(rows, present=["a.jpg", "b.jpg"]) == [expected, PRESENT]


def test_completeness_is_the_claim_of_the_file_alone():
    assert settle([(A, "x", 1)]) == [PRESENT, NOT_JUDGED]
    assert settle([(A, "x", 1)], complete=True) == [PRESENT, ABSENT]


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


def test_format_1_lasts_until_a_machine_answers_and_loses_nothing_then(store, path):
    def version():
        with closing(sqlite3.connect(path)) as other:
            return other.execute("PRAGMA user_version").fetchone()[0]

    store.add({"ann": [Judgement(A, "dog", 1)]})
    before = store.votes({"dog"})
    assert version() == 1
    store.add({"detector": [Judgement(A, "dog", 0, 0.25), Judgement(B, "dog", 1)]}, machine=True)
    with LabelStore(path) as reopened:
        assert (version(), reopened.votes({"dog"})) == (2, before)
        assert reopened.machine_votes({"dog"}).probabilities == [0.25, 1]


def test_only_a_choice_between_rivals_counts_as_an_answer_about_the_others(store):
    store.add({"ann": [Judgement(A, "day", 1), Judgement(B, "day", 0)]})
    store.add({"bob": [Judgement(A, "day", 1)]})
    assert store.votes({"night"}, {"day"}) == Votes()
    store.add({"cy": [Judgement(B, "night", 1)]})
    votes = store.votes({"night"}, {"day"})
    assert (votes.annotators, votes.states) == (["bob", "cy"], [ABSENT, PRESENT])
