import shutil

import pytest

from tests.workbench.studies import Study


@pytest.fixture(scope="session")
def catalogued(tmp_path_factory):
    return Study.draw(tmp_path_factory.mktemp("catalogued"))


@pytest.fixture
def study(catalogued, tmp_path):
    return Study(shutil.copytree(catalogued.folder, tmp_path / "study"))
