"""Exact copies and clips, on the labelling page."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.features.pictures import flat
from tests.media import write_clip
from tests.workbench.browser import opened
from tests.workbench.studies import PHOTOS

LEVELS = [30, 100, 170, 240]


@pytest.mark.parametrize("method", ["browse", "tag", None])
def test_a_copy_is_never_asked_about_and_gets_the_same_labels(study, method):
    (study.folder / "photos/album").mkdir()
    for number in range(0, PHOTOS, 3):
        shutil.copy(study.folder / f"photos/{number:04}.jpg", study.folder / "photos/album")
    study.catalogue_photos()
    with study.serve(method) as client:
        asked = {image for task in client.work(most=200) for image in task["images"]}
        if method:
            assert client.task()["reason"] == "finished"
        client.write("labels", annotator="bob", concept="sun", present=["album/0003.jpg"])
    labels = study.labels("sun")
    assert not [image for image in asked if image.startswith("album/")]
    assert labels["0003.jpg"] == 1
    copies = [image for image in labels if image.startswith("album/")]
    assert len(copies) > 1
    assert all(labels[image] == labels[image.removeprefix("album/")] for image in copies)


@pytest.fixture
def with_a_clip(study):
    write_clip(study.folder / "photos/ clip.mp4", [flat(level, 240, 320) for level in LEVELS])
    study.configure(videos=True)
    study.catalogue_photos()
    return study


@pytest.mark.parametrize(("size", "width"), [("small", 256), ("large", 320)])
def test_each_keyframe_is_served(with_a_clip, size, width):
    with with_a_clip.serve() as client:
        times = client.read("keyframes", image=" clip.mp4", concept="sun")["times"]
        assert client.read("keyframes", image="0001.jpg") == {"times": [], "best": None}
        queries = ({"image": " clip.mp4", "size": size, "time": time} for time in times)
        frames = [
            Image.open(io.BytesIO(client.get("/api/photo", params=q).content)) for q in queries
        ]
    assert {frame.width for frame in frames} == {width}
    np.testing.assert_allclose([np.mean(frame) for frame in frames], LEVELS, atol=4)


def test_the_page_steps_through_a_clip(browser, with_a_clip):
    with with_a_clip.serve() as client, opened(browser, client, view="search") as tab:
        tab.locator(".photo .clip").locator("..").click()
        chosen, picture = (tab.locator(f"#photo-frame {s}") for s in ("[aria-pressed=true]", "img"))
        expect(chosen).to_have_text("0:02")
        expect(picture).to_have_js_property("naturalWidth", 320)
        middle = picture.get_attribute("src")
        tab.press(".")
        expect(chosen).to_have_text("0:03")
        expect(picture).not_to_have_attribute("src", middle)
