import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pandas as pd
import pytest
import yaml
from PIL import Image

from search_or_label.demo.study import draw_study

AWKWARD = {"balloon": '=hot "air"/{balloon}', "bird": "-鳥 l'oiseau"}


@pytest.fixture
def add_photos():
    def add(*names, **options):
        for name in names:
            path = Path("photos", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (64, 48), zlib.crc32(name.encode()) >> 8).save(path, **options)

    return add


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A synthetic study with half of two awkwardly named concepts labelled, and none of a third."""
    study = tmp_path_factory.mktemp("home") / "my study"
    draw_study(study, photos=240, web_images=15)
    truth = pd.read_csv(study / "labels.csv")
    wide = pd.crosstab(truth["image"], truth["concept"])[list(AWKWARD)]
    wide.rename(columns=AWKWARD).iloc[::2].to_csv(study / "labels.csv")
    concepts = [{"name": name, "former_names": former} for former, name in AWKWARD.items()]
    settings = {
        "photos": "photos",
        "concepts": [*concepts, "kite", "unicorn"],
        "web": {"source": "folder", "folder": "web"},
        "labels": "labels.csv",
        "spaces": ["color"],
    }
    (study / "study.yaml").write_text(yaml.safe_dump(settings))
    (study / "photos/0000.jpg").rename(study / "photos/cafe\u0301 #1.jpg")
    run = [sys.executable, "-m", "search_or_label", "run", "--config", "my study/study.yaml"]
    ended = subprocess.run([*run, "-c2"], cwd=study.parent, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return study, ended.stderr


@pytest.fixture
def finished(first_run, folder):
    """A copy of that study in the current folder."""
    shutil.copytree(first_run[0], folder, dirs_exist_ok=True)
    return list(AWKWARD.values())


@pytest.fixture(autouse=True)
def in_an_empty_folder(folder):
    """Commands are typed in the study's folder."""
