import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.labels import store as store_module
from search_or_label.labels.actions import Sender
from search_or_label.labels.placing import ListedLabels, Placer
from search_or_label.labels.records import AuditRecord, Effort, Judgement, Question, TimedTask
from search_or_label.labels.store import LabelStore
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.library import Photo
from search_or_label.settings.concepts import Concept
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise

A, B = Photo("a.jpg", "pixels of a"), Photo("b.jpg", "pixels of b")
PAGE = Question("t", "ann", "model", "budget", "browse", ["dog"], [A, B])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.sqlite"


@pytest.fixture
def store(path):
    with LabelStore(path) as opened:
        opened.ask(PAGE)
        yield opened


def dogs(a, b):
    return [Judgement(A, "dog", a), Judgement(B, "dog", b)]


def stored(store, column):
    return store.read().answers[column].tolist()


def placed(store, *concepts, relations=None):
    """The labels of the photos A and B, for these concepts."""
    finder = PhotoFinder(*zip(A, B, strict=True))
    placer = Placer(finder, concepts, relations or Relations(), ListedLabels.none())
    return placer.labels(placer.place(store.read().answers))


def test_an_amendment_changes_only_its_own_judgements_and_adds_its_time(store):
    store.answer(PAGE, dogs(1, 1), Effort(3, 2, 0))
    store.answer(PAGE, [Judgement(A, "dog", 0)], Effort(2, 1, 1))
    assert (stored(store, "image"), stored(store, "state")) == (["b.jpg", "a.jpg"], [1, 0])
    assert store.read().tasks == {"t": TimedTask("ann", "model", "budget", "browse", 5, 1, 1, 2)}


def test_an_answer_that_is_undone_leaves_the_task_open_until_it_is_redone(store):
    action = store.answer(PAGE, dogs(1, 0), Effort(3))
    assert store.unanswered(60) == []
    store.actions.reverse(action, Sender("ann"), undo=True)
    assert store.read().answers.empty
    assert store.unanswered(60) == [store.question("t")]
    store.actions.reverse(action, Sender("ann"), undo=False)
    assert stored(store, "state") == [1, 0]


def test_a_renamed_concept_keeps_its_labels_in_order(store, monkeypatch):
    monkeypatch.setattr(store_module, "_TASKS_PER_READ", 1)
    store.add({"ann": [Judgement(A, "Hot-Dog", 1), Judgement(B, "Hot-Dog", 1)]})
    store.add({"ann": [Judgement(A, "sausage", 0)]})
    store.add({"ann": [Judgement(A, "Hot-Dog", -1)]})
    renamed = Concept(name="sausage", former_names=["hot dog"])
    assert placed(store, renamed).table["state"].tolist() == [1, 1, 0, -1]
    assert placed(store, Concept(name="sausage")).table["state"].tolist() == [0]


def test_names_stay_text(store):
    name, photo = '\'); DROP TABLE tasks; -- "犬"', Photo("12", "34")
    store.add({"007": [Judgement(photo, name, 1)]})
    columns = ["name", "image", "pixels", "state", "annotator", "purpose"]
    assert store.read().answers[columns].values.tolist() == [[name, "12", "34", 1, "007", "import"]]


def test_an_import_that_fails_leaves_nothing(store):
    with pytest.raises(StudyError):
        store.add({"bob": [Judgement(A, "dog", 1)], "cy": [Judgement(B, "dog", 7)]})
    assert store.read().answers.empty
    assert store.annotators() == ["ann"]


@pytest.mark.parametrize("change", ["DELETE FROM judgements", "UPDATE answers SET seconds = 0"])
def test_the_record_is_append_only(store, path, change):
    store.answer(PAGE, dogs(1, 0), Effort(3))
    with closing(sqlite3.connect(path)) as other, pytest.raises(sqlite3.Error, match="append-only"):
        other.execute(change)


def test_the_store_is_one_file_even_while_it_is_open(store, path):
    store.answer(PAGE, dogs(1, 0), Effort(3))
    assert list(path.parent.iterdir()) == [path]


def test_a_newer_format_is_refused(store, path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA user_version = 99")
    with pytest.raises(StudyError, match="newer"):
        LabelStore(path)


def test_the_first_batch_keeps_the_answers_and_shuts_out_earlier_readers(store, path, monkeypatch):
    store.answer(PAGE, dogs(1, 0), Effort(3))
    store.volunteer(Sender("ann"), {"batch": dogs(0, 0)})
    with LabelStore(path) as reopened:
        assert reopened.read().answers["purpose"].tolist() == [PAGE.purpose] * 2 + ["batch"] * 2
    monkeypatch.setattr("search_or_label.labels.store_file.FORMAT_VERSION", 6)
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


def test_a_machines_answers_are_kept_apart_from_peoples(store, path):
    store.add({"ann": [Judgement(A, "dog", 1)]})
    before = store.read().answers
    store.add({"detector": [Judgement(A, "dog", 0, 0.25), Judgement(B, "dog", 1)]}, machine=True)
    with LabelStore(path) as reopened:
        assert_frame_equal(reopened.read().answers.query("purpose != 'machine'"), before)
        assert placed(reopened, Concept(name="dog"))[0].machines["detector"].tolist() == [0.25, 1]


def test_only_a_choice_between_rivals_counts_as_an_answer_about_the_others(store):
    def about_night():
        concepts, rivals = [Concept(name="day"), Concept(name="night")], [(0, 1)]
        table = placed(store, *concepts, relations=Relations([], rivals, rivals)).table
        return table.loc[table["concept"] == 1, ["annotator", "state"]].values.tolist()

    store.add({"ann": [Judgement(A, "day", 1), Judgement(B, "day", 0)]})
    store.add({"bob": [Judgement(A, "day", 1)]})
    assert about_night() == []
    store.add({"cy": [Judgement(B, "night", 1)]})
    assert about_night() == [["bob", ABSENT], ["cy", PRESENT]]


def assert_same(record, expected):
    assert_frame_equal(record.answers, expected.answers)
    assert list(record.tasks.items()) == list(expected.tasks.items())
    assert (record.version, list(record.audits)) == (expected.version, list(expected.audits))


QUESTIONS = [
    Question("dogs", "ann", "model", "budget", "browse", ["dog"], [A, B]),
    Question("review", "bob", "review", "review", "browse", ["dog"], [A, B]),
    Question("tags", "ann", "complete", "tag", "tag", ["dog"], [A]),
]
states = st.sampled_from([PRESENT, ABSENT, NOT_JUDGED])
actions = st.tuples(
    st.sampled_from(["answer", "answer", "undo", "undo", "redo", "import", "machine", "audit"]),
    st.sampled_from(QUESTIONS),
    st.tuples(states, states),
)


def act(store, action, question, said):
    if action == "answer" and question.mode == "tag":
        typed = [Judgement(A, "dog", said[0]), Judgement(A, "cat", said[1])]
        store.answer(question, typed, Effort(5, 1))
    elif action == "answer":
        store.answer(question, dogs(*said)[: 1 + said[0] % 2], Effort(3, 1, 1))
    elif action in {"undo", "redo"}:
        for done in store.actions.latest(None, 1, offset=said[0] + 1):
            store.actions.reverse(done.id, Sender(), undo=action == "undo")
    elif action == "import":
        store.add({question.annotator: dogs(*said)})
    elif action == "machine":
        store.add({"detector": [Judgement(A, "dog", said[0], 0.25)]}, machine=True)
    else:
        audit = AuditRecord(
            Promise(0.9, 0.95, False), store.samples.next_attempt(), "made", b"tags", b"of"
        )
        number = store.samples.add_audit(audit)
        task = replace(question, id=f"audit {number}", purpose="audit")
        store.ask(task, {A.image: 0.5}, (number, {A.image: 0}))
        if said[0] != NOT_JUDGED:
            store.answer(task, dogs(*said), Effort(2))


@settings(max_examples=25)
@given(st.lists(st.lists(actions, max_size=4), min_size=1, max_size=5), st.sampled_from([1, 200]))
def test_reading_only_what_is_new_gives_what_a_fresh_read_does(rounds, tasks_per_read):
    with (
        TemporaryDirectory() as folder,
        LabelStore(Path(folder, "labels.sqlite")) as writer,
        LabelStore(Path(folder, "labels.sqlite")) as reader,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(store_module, "_TASKS_PER_READ", tasks_per_read)
        for question in QUESTIONS:
            writer.ask(question)
        record = reader.read()
        for done in rounds:
            for action in done:
                act(writer, *action)
            record = reader.read(record)
            assert_same(record, writer.read())
        with closing(sqlite3.connect(Path(folder, "labels.sqlite"))) as other:
            viewed = other.execute("SELECT answer, image, name, state FROM standing_judgements")
            read = record.answers[["answer", "image", "name", "state"]]
            assert sorted(viewed) == sorted(read.itertuples(index=False, name=None))


def test_a_store_with_nothing_new_returns_the_earlier_record(store):
    store.answer(PAGE, dogs(1, 0), Effort(3))
    record = store.read()
    assert store.read(record) is record


@pytest.mark.parametrize("answers_since", [0, 1, 2])
def test_a_record_is_dropped_when_a_backup_takes_the_stores_place(store, path, answers_since):
    store.add({"ann": dogs(1, 1)})
    backup = shutil.copy(path, path.with_name("backup.sqlite"))
    store.add({"bob": dogs(0, 0)})
    with LabelStore(backup) as restored:
        for _ in range(answers_since):
            restored.add({"cy": dogs(1, 0)})
        assert_same(restored.read(store.read()), restored.read())


def test_a_backup_is_noticed_though_the_same_page_is_then_answered_otherwise(store, path):
    backup = shutil.copy(path, path.with_name("backup.sqlite"))
    store.answer(PAGE, dogs(1, 0), Effort(3))
    with LabelStore(backup) as restored:
        restored.answer(PAGE, dogs(0, 1), Effort(3))
        assert_same(restored.read(store.read()), restored.read())
