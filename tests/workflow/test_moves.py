"""A library that moves is not decoded or described again."""

import os
import shutil

import pytest
from PIL import Image

from tests.workflow.studies import Study, assert_same_results


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    settings = {"labels": None, "labels_complete": None, "tags": None, "spaces": ["color"]}
    study = Study.draw(tmp_path_factory.mktemp("moves"), concepts=["sun"], **settings)
    (study / "photos/trip").mkdir()
    for number in range(60, 100):
        shutil.move(study / f"photos/{number:04}.jpg", study / "photos/trip")
    study.run()
    return study


@pytest.fixture
def study(first, tmp_path):
    return first.copy(tmp_path / "study")


def heavy(jobs):
    return {job for job in jobs if job.startswith(("prepare", "extract_features"))}


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copy], ids=["times kept", "times lost"])
def test_a_new_place_for_the_library_and_the_web_images(study, copy):
    for name in ("photos", "web"):
        shutil.copytree(study / name, study / "mount" / name, copy_function=copy)
        shutil.rmtree(study / name)
    study.configure(photos="mount/photos", web={"source": "folder", "folder": "mount/web"})
    assert not heavy(study.run("--dry-run"))
    assert not {job for job in study.run() if heavy([job]) or job.startswith("train")}


def test_renames_cost_nothing_and_an_edit_only_its_own_photo(study, tmp_path):
    (study / "photos/trip").rename(study / "photos/2024 Rome")
    (study / "photos/0001.jpg").rename(study / "photos/first.jpg")
    os.utime(study / "photos/first.jpg")
    (study / "photos/0002.jpg").unlink()
    copying = heavy(study.run("--dry-run"))
    assert heavy(study.run()) == copying
    assert not study.computed(copying)

    Image.open(study / "photos/0003.jpg").rotate(180).save(study / "photos/0003.jpg")
    (prepared,) = (job for job in study.computed(study.run()) if job.startswith("prepare"))
    listing = study / f"results/plan/shards/{prepared.partition('/')[2]}.json"
    assert '"images": ["0003.jpg"]' in listing.read_text()
    assert not study.run()

    fresh = study.copy(tmp_path / "fresh")
    shutil.rmtree(fresh / "results")
    fresh.run()
    assert_same_results(study, fresh)
