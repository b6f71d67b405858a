"""Labelling in a real browser, by mouse, keyboard and touch, down to the store."""

import pytest
from playwright.sync_api import expect

from tests.workbench.browser import LAPTOP, TABLET, opened
from tests.workbench.studies import CONCEPTS


def stored(study, images, concept="balloon"):
    labels = study.labels(concept)
    return "".join({1: "x", 0: ".", None: "?"}[labels.get(image)] for image in images)


def keywords_of(study, image):
    return {concept: study.labels(concept).get(image) for concept in CONCEPTS}


def test_browsing_by_mouse(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        expect(tab.get_by_text("a hot-air balloon")).to_be_visible()
        images = tab.images
        tab.tiles.nth(0).drag_to(tab.tiles.nth(2))
        tab.tiles.nth(1).click()
        tab.tiles.nth(7).click(button="right")
        assert tab.marks == "x.x....?...."
        tab.get_by_role("button", name="Invert").click()
        with tab.turning():
            tab.locator("#submit").click()
    assert stored(study, images) == ".x.xxxx?xxxx"


def test_browsing_by_keyboard(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        images = tab.images
        tab.press("Space", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "End", "u", "i")
        tab.press("Control+z", "ArrowLeft", "z")
        expect(tab.locator("#zoom-name")).to_have_text(images[10])
        expect(tab.locator("#zoom img")).to_be_visible()
        tab.press("Space", "Escape")
        tab.submit()
    assert stored(study, images) == "x.xx......x?"


def test_undo_goes_back_to_a_saved_page(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        images = tab.images
        tab.press("Space")
        tab.submit()
        with tab.turning():
            tab.press("Control+z")
        assert (tab.images, tab.marks) == (images, "x" + 11 * ".")
        tab.press("Space", "End", "Space")
        tab.submit()
    assert stored(study, images) == 11 * "." + "x"


def test_marks_outlive_a_reload(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        tab.press("ArrowRight", "Space")
        tab.reload()
        expect(tab.tiles.nth(1)).to_be_checked()


def test_tagging_by_keyboard(browser, study):
    with study.serve("tag") as client, opened(browser, client) as tab:
        image = tab.locator("figcaption").inner_text()
        tab.type("BAL\ttow?\t<i>kite\nsun\n")
        tab.press("Backspace")
        expect(tab.locator(".chips span")).to_have_text(["balloon", "tower", "<i>kite"])
        tab.submit()
    assert keywords_of(study, image) == {"balloon": 1, "sun": 0, "tower": None}
    with study.store() as store:
        assert "<i>kite" in set(store.read().answers["name"])


def test_tagging_by_mouse_starts_from_what_is_known(browser, study):
    with study.serve("browse") as client:
        for _ in range(10):
            client.answer(task := client.task(), task["images"])
    with study.serve("tag") as client, opened(browser, client) as tab:
        image = tab.locator("figcaption").inner_text()
        expect(tab.locator(".chips span")).to_have_text(["balloon"])
        tab.get_by_role("option", name="sun").click()
        tab.get_by_role("option", name="tower").click()
        tab.get_by_label("Remove: tower").click()
        with tab.turning():
            tab.locator("#submit").click()
    assert keywords_of(study, image) == {"balloon": 1, "sun": 1, "tower": 0}


def test_a_review_corrects_a_label(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        mistake = tab.images[0]
        tab.press("Space")
        tab.submit()
        tab.press("Alt+r")
        with tab.turning():
            tab.get_by_label("Find a concept").fill("ball")
            tab.press("Enter")
        assert (tab.images[0], tab.marks) == (mistake, "x" + 11 * ".")
        tab.press("Space")
        tab.submit()
        expect(tab.get_by_text("Nothing left to review")).to_be_visible()
    assert set(study.labels("balloon").values()) == {0}


@pytest.mark.parametrize("device", [LAPTOP, TABLET], ids=["laptop", "tablet"])
def test_a_page_fits_the_screen(browser, study, device):
    study.configure(labelling={"page_size": 24})
    with study.serve("browse") as client, opened(browser, client, device=device) as tab:
        for part in (*tab.tiles.all(), tab.locator("#submit")):
            expect(part).to_be_in_viewport(ratio=0.99)
        (tab.tiles.last.tap if device is TABLET else tab.tiles.last.click)()
        assert tab.marks == 23 * "." + "x"


def test_idle_time_is_left_out(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        tab.clock.install()
        tab.reload()
        tab.tiles.first.wait_for()
        for milliseconds in (20_000, 600_000, 20_000):
            tab.clock.fast_forward(milliseconds)
            tab.press("ArrowRight")
        tab.submit()
        assert 30 < client.progress()["seconds_spent"] < 600


def test_a_spent_budget_ends_the_work_until_one_carries_on(browser, study):
    study.configure(budget_hours=0.00001)
    with study.serve() as client, opened(browser, client) as tab:
        # The page has fetched its second task ahead of time.
        tab.submit()
        tab.submit()
        expect(tab.get_by_text("The time is spent")).to_be_visible()
        with tab.turning():
            tab.get_by_text("Keep going anyway").click()
        assert tab.images
