import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.workbench.studies import Study


@pytest.fixture(scope="session")
def catalogued(tmp_path_factory):
    return Study.draw(tmp_path_factory.mktemp("catalogued"))


@pytest.fixture
def study(catalogued, tmp_path):
    return Study(shutil.copytree(catalogued.folder, tmp_path / "study"))


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    return Study.train(tmp_path_factory.mktemp("trained"))


@pytest.fixture
def trained(finished_run, tmp_path):
    return Study(shutil.copytree(finished_run.folder, tmp_path / "trained"))


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
