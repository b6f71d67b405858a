"""A file system with no locks, as on some network drives."""

import errno
import fcntl
import sqlite3
from pathlib import Path

import pytest

from search_or_label.labels.records import Judgement
from search_or_label.labels.store import LabelStore
from search_or_label.library.library import Photo
from search_or_label.locking import held_alone
from search_or_label.web.pacing import Limit, Pacer


@pytest.fixture(autouse=True)
def _no_locks(monkeypatch, folder):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(fcntl, "lockf", refuse)


def test_downloads_are_still_paced(monkeypatch):
    host, waits = Pacer(Path("locks"), Limit(0.1, 2)).host("http://127.0.0.1/a.jpg"), []

    def wait(seconds):
        waits.append(seconds)
        raise TimeoutError

    monkeypatch.setattr("time.sleep", wait)
    with host.turn(), pytest.raises(TimeoutError), host.turn():
        pass
    assert len(waits) == 1


def test_labels_are_stored_and_writers_take_turns_by_a_folder():
    with held_alone(Path("server.lock"), "busy"), LabelStore(Path("my #1?.sqlite")) as store:
        store.add({"ann": [Judgement(Photo("a.jpg"), "dog", 1)]})
        other = sqlite3.connect("file:my %231%3F.sqlite?vfs=unix-dotfile", 0, uri=True)
        other.execute("BEGIN IMMEDIATE")
        assert Path("my #1?.sqlite.lock").is_dir()
        other.rollback()
        assert store.read().answers["image"].tolist() == ["a.jpg"]
