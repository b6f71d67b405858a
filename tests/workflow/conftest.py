import pytest

from tests.workflow.studies import Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study after one undisturbed run. Tests change only copies of it."""
    study = Study.draw(tmp_path_factory.mktemp("finished"))
    study.run()
    return study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")
