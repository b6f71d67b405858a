"""Crops and boxes, by the routes and in a real browser."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from search_or_label.library.boxes import Box
from search_or_label.study.folder import StudyFolder
from tests import small_things
from tests.small_things import touch
from tests.workbench.browser import LAPTOP, TABLET, opened
from tests.workbench.studies import Study, eventually

FAR_CORNER = {"x": 0.98, "y": 0.98, "w": 0.02, "h": 0.02}


class BallStudy(Study):
    truth = frozenset()

    def boxes(self):
        """{image: (whether it is a yes, its box)}, but for the examples."""
        snapshot = StudyFolder(self.folder / "study.yaml").snapshot()
        rows = zip(*snapshot.labels[0].boxes, strict=True)
        found = {snapshot.library.images[row]: (yes, Box.of(box)) for row, box, yes in rows}
        return {image: own for image, own in found.items() if image not in list(self.balls)[:3]}


def drawn(folder, **space):
    study = BallStudy(folder)
    study.balls = small_things.draw_study(folder, **space)
    study.run()
    return study


@pytest.fixture(scope="module")
def tiled_once(tmp_path_factory):
    return drawn(tmp_path_factory.mktemp("tiled"), tiles=4)


@pytest.fixture
def tiled(tiled_once, tmp_path):
    study = BallStudy(shutil.copytree(tiled_once.folder, tmp_path / "study"))
    study.balls = tiled_once.balls
    return study


def test_a_crop_is_cut_from_the_original_around_the_thing(tiled):
    with tiled.serve() as client:
        region = client.read("region", image="12.jpg", concept="ball")
        crop = ",".join(str(region["crop"][side]) for side in "xywh")
        reply = client.get("/api/photo", params={"image": "12.jpg", "crop": crop})
    assert touch(region, tiled.balls["12.jpg"])
    red, green, _ = np.asarray(Image.open(io.BytesIO(reply.content))).T
    assert np.sum((red > 200) & (green < 60)) > 500


def test_a_no_to_a_crop_is_no_label_but_one_to_the_whole_photo_is(tiled):
    with tiled.serve() as client:
        task = client.task(concept="ball")
        found = [image for image in task["images"] if image in tiled.balls]
        whole, *cropped = (image for image in task["crops"] if image not in found)
        client.answer(task, found, boxes={i: box for i, box in task["crops"].items() if i != whole})
        assert client.read(f"task/{task['id']}")["unsure"] == []
        assert set(cropped).isdisjoint(client.task(concept="ball")["images"])
    labels = tiled.labels("ball")
    assert labels[whole] == 0
    assert labels.keys().isdisjoint(cropped)
    assert {image: yes for image, (yes, _) in tiled.boxes().items()} == dict.fromkeys(
        cropped, False
    )


def test_a_page_keeps_its_crops_through_an_undo_and_a_restart(tiled):
    with tiled.serve() as client:
        task = client.task(concept="ball")
        client.answer(task, task["images"][:1], boxes=task["crops"])
        client.write("actions/latest/undo", annotator="ann")
    with tiled.serve() as client:
        again = client.task(concept="ball")
    assert again["id"] == task["id"]
    assert again["crops"] == again["boxes"] == task["crops"] != {}


def test_without_the_originals_a_grid_shows_whole_photos(browser, tiled):
    (tiled.folder / "photos").rename(tiled.folder / "away")
    with tiled.serve() as client, opened(browser, client, view="label&concept=ball") as tab:
        expect(tab.locator(".tile img")).to_have_count(12)
        expect(tab.locator(".close-ups")).to_have_count(0)


def test_a_tag_goes_with_its_own_place_but_not_with_a_crop_elsewhere(tiled):
    def source(image):
        return client.read("tags", concept="ball", image=image)["sources"][0]

    with tiled.serve() as client:
        shown = client.read("tags", concept="ball")
        kept, lost = [
            i for i, by in zip(shown["images"], shown["sources"], strict=True) if by == "model"
        ][:2]
        boxes = {kept: FAR_CORNER, lost: client.read("region", image=lost, concept="ball")["crop"]}
        client.write("labels", annotator="ann", concept="ball", absent=[kept, lost], boxes=boxes)
        assert (source(kept), source(lost)) == ("model", None)
        assert not touch(client.read("region", image=lost, concept="ball"), tiled.balls[lost])
        assert client.read("region", image=lost, concept="ball")["crop"] == boxes[lost]
        client.write("actions/latest/undo", annotator="ann")
        assert source(lost) == "model"
    assert tiled.boxes() == {}


def test_audits_reviews_and_machines_see_whole_photos(tiled):
    with tiled.serve() as client:
        assert client.task(concept="ball")["crops"]
        tasks = [client.task(review="ball"), client.task("robot", kind="machine")]
        client.write("audit", precision=0.5, confidence=0.8)
        tasks.append(client.task("bob"))
    assert [(task["purpose"], task["crops"]) for task in tasks] == [
        (p, {}) for p in ("review", "machine", "audit")
    ]


@pytest.mark.parametrize(
    "boxes",
    [
        {"10.jpg": FAR_CORNER | {"w": 0.5}},
        {"10.jpg": FAR_CORNER | {"h": 0}},
        {"10.jpg": {"x": 0}},
        {"11.jpg": FAR_CORNER},
    ],
)
def test_a_bad_box_is_refused_and_nothing_is_stored(tiled, boxes):
    body = {"annotator": "ann", "concept": "ball", "present": ["10.jpg"], "boxes": boxes}
    with tiled.serve() as client:
        assert client.post("/api/labels", json=body).status_code == 422
        for crop in ("1,2", "0,0,nan,1", "0.9,0,0.5,0.5"):
            assert (
                client.get("/api/photo", params={"image": "10.jpg", "crop": crop}).status_code
                == 422
            )
    assert "10.jpg" not in tiled.labels("ball")


def drag_around(tab, outline, box, by_touch):
    """The picture is centred in the outline, and as large as fits."""
    area = outline.bounding_box()
    scale = min(area["width"] / small_things.WIDTH, area["height"] / small_things.HEIGHT)
    size = scale * np.array([small_things.WIDTH, small_things.HEIGHT])
    corner = np.array([area["x"] + area["width"] / 2, area["y"] + area["height"] / 2]) - size / 2
    start, end = (corner + size * place for place in (box[:2], np.add(box[:2], box[2:4])))
    if not by_touch:
        tab.mouse.move(*start)
        tab.mouse.down()
        tab.mouse.move(*end, steps=3)
        return tab.mouse.up()
    session = tab.context.new_cdp_session(tab.page)
    for kind, places in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        points = [{"x": x, "y": y} for x, y in places]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    return None


@pytest.mark.parametrize("device", [LAPTOP, TABLET], ids=["mouse", "touch"])
def test_a_drawn_box_says_here_and_searches(browser, tiled, device):
    with (
        tiled.serve() as client,
        opened(browser, client, device=device, view="concept&name=ball") as tab,
    ):
        expect(tab.locator(".photo .cropped").first).to_be_visible()
        image = "12.jpg"
        tab.get_by_label(image, exact=True).click()
        expect(tab.locator("#photo-hint")).to_contain_text("the place for ball")
        tab.locator("#photo-picture img").evaluate("own => own.decode()")
        box = Box(0.3, 0.4, 0.1, 0.2)
        drag_around(tab, tab.locator("#photo .outline"), box, by_touch=device is TABLET)
        expect(tab.locator("#photo-hint")).to_contain_text("it is here")
        tab.locator("#photo").get_by_label("Shows ball").click()
        is_yes, stored = eventually(lambda: tiled.boxes().get(image))
        assert is_yes
        assert stored[:4] == pytest.approx(box[:4], abs=0.005)
        tab.get_by_role("button", name="More like this part").click()
        expect(tab.locator(".caption")).to_contain_text(f"most like this part of {image}")


def test_a_grid_tells_the_server_what_was_shown_of_each_photo(browser, tiled):
    with tiled.serve() as client, opened(browser, client, view="label&concept=ball") as tab:
        expect(tab.locator(".close-ups")).to_have_text("Close-ups")
        task = client.task(concept="ball")
        zoomed, pointed, cropped, *_ = task["crops"]
        for image in (zoomed, pointed):
            tab.get_by_label(image, exact=True).hover()
            tab.get_by_label(image, exact=True).locator(".enlarge").click()
            expect(tab.locator("#zoom .line")).not_to_have_attribute("width", "0")
            eventually(lambda: tab.locator("#zoom img").evaluate("own => own.naturalWidth > 256"))
            if image == pointed:
                drag_around(
                    tab, tab.locator("#zoom .outline"), Box(0.5, 0.5, 0.1, 0.1), by_touch=False
                )
                drag_around(
                    tab, tab.locator("#zoom .outline"), Box(0.1, 0.1, 0.2, 0.2), by_touch=False
                )
                tab.press("Control+z")
            tab.press("Escape")
        eventually(lambda: client.task(concept="ball")["draft"])
        tab.reload()
        expect(tab.get_by_label(pointed, exact=True)).to_have_attribute("aria-checked", "true")
        tab.submit()
    labels, boxes = tiled.labels("ball"), tiled.boxes()
    assert (labels[zoomed], labels[pointed], labels.get(cropped)) == (0, 1, None)
    assert boxes[pointed][1][:4] == pytest.approx((0.5, 0.5, 0.1, 0.1), abs=0.005)
    assert boxes[cropped] == (False, Box(**task["crops"][cropped]))


def test_one_key_shows_whole_photos_and_the_answer_is_then_about_them(browser, tiled):
    with tiled.serve() as client, opened(browser, client, view="label&concept=ball") as tab:
        expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")
        images = tab.images
        tab.press("w")
        are_whole = "all => all.every(own => own.naturalWidth === 256 && own.naturalHeight === 154)"
        eventually(lambda: tab.locator(".tile img").evaluate_all(are_whole))
        tab.submit()
    assert [tiled.labels("ball")[image] for image in images] == [0] * len(images)


def test_one_click_turns_tiles_on(browser, tmp_path):
    study = drawn(tmp_path)
    with study.serve() as client, opened(browser, client, view="home") as tab:
        expect(tab.locator(".tile-advice")).to_contain_text("takes ")
        tab.get_by_role("button", name="Turn tiles on").click()
        eventually(lambda: client.read("study")["has_tiles"])
        expect(tab.locator(".finds .cropped").first).to_be_visible()
        assert client.read("tiles") == {"advice": None}
    assert study.config.spaces[0].tiles == 4
