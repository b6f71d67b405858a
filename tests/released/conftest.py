import tarfile
from pathlib import Path

import pytest

from tests.workflow.studies import Study


def unpack(release, folder, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    monkeypatch.chdir(folder)
    return Study(folder)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A synthetic study as release f22da99 stored it, in the current folder. See store_study.py."""
    return unpack("f22da99", tmp_path, monkeypatch)


@pytest.fixture
def audited(tmp_path, monkeypatch):
    """The same for release 07118bf, with corrections, machines, an audit, a draft and exports."""
    return unpack("07118bf", tmp_path, monkeypatch)
