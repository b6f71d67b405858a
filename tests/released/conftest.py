import tarfile
from pathlib import Path

import pytest

from tests.workflow.studies import Study


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A synthetic study as release f22da99 stored it, in the current folder. See store_study.py."""
    with tarfile.open(Path(__file__).with_name("f22da99.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return Study(tmp_path)
