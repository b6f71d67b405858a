import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and a thread pool in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def study_data():
    """The folder of the real data sets."""
    if "STUDY_DATA" not in os.environ:
        pytest.skip("needs the real data sets: set STUDY_DATA to their folder")
    return Path(os.environ["STUDY_DATA"])
