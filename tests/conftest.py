import os
import zlib
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image
from threadpoolctl import threadpool_limits

from search_or_label.commands.main import main
from search_or_label.layout import Layout
from search_or_label.settings.loading import load_config
from search_or_label.workflow.plan import make_plan

layout = Layout()

# Tests run side by side, and a thread pool in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# That is for the processes which they start. This one has loaded NumPy already.
threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def study_data():
    """The folder of the real data sets."""
    if "STUDY_DATA" not in os.environ:
        pytest.skip("needs the real data sets: set STUDY_DATA to their folder")
    return Path(os.environ["STUDY_DATA"])


PHOTOS = ["000123.jpg", "a.jpg", "trip/b.JPG", "trip/same.jpg", "home/same.jpg", "café 犬.png"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty study folder, which is the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def add_photo(folder):
    def add(name, **options):
        path = Path("photos", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Exact copies share their labels, so each name gets a colour of its own.
        Image.new("RGB", (8, 8), zlib.crc32(os.fsencode(name)) >> 8).save(path, **options)
        return path

    return add


@pytest.fixture
def plan(add_photo):
    """Plans a study of `PHOTOS` with the given settings."""
    for name in PHOTOS:
        add_photo(name)
    defaults = {"photos": "photos", "concepts": ["dog", "stop sign"]}
    return lambda **settings: make_plan(layout, load_config(defaults | settings)).write()


@pytest.fixture
def command(capsys):
    """Runs a subcommand in this process, and returns all that it printed."""

    def run(*words):
        main([str(word) for word in words])
        return "".join(capsys.readouterr())

    return run
