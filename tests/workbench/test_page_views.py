"""Home, a concept, a photo, search, the audit and the export in a real browser; and the report."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.workbench.browser import LAPTOP, PHONE, opened
from tests.workbench.studies import CONCEPTS

DEVICES = pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
FITS = "own => own.scrollWidth <= own.clientWidth"


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).last.click()


@DEVICES
def test_from_home_to_a_correction_and_on_to_labelling(browser, trained, device):
    with trained.serve() as client, opened(browser, client, device=device, view="home") as tab:
        expect(tab.locator(".concepts h3")).to_have_text(CONCEPTS)
        expect(tab.get_by_role("button", name="Start labelling")).to_be_in_viewport()
        assert tab.locator("#view").evaluate(FITS)
        tab.get_by_role("link", name="sun", exact=True).click()
        first = tab.locator(".photo .open").first
        wrong = first.get_attribute("aria-label")
        tab.get_by_label("Does not show sun").first.click()
        press(tab, "Show the new order")
        expect(first).not_to_have_attribute("aria-label", wrong)
        tab.get_by_role("link", name="What people said").click()
        expect(tab.locator(".photo")).to_have_count(1)
        first.click()
        expect(tab.locator("#photo-tags")).to_contain_text("Not tagged. ann: no")
        expect(tab.locator("#photo-similar img")).to_have_count(9)
        tab.press("Escape")
        press(tab, "Label this concept")
        expect(tab.locator(".browse h1")).to_have_text("sun")
    assert trained.labels("sun") == {wrong: 0}


def test_a_gallery_holds_only_what_is_near_and_a_search_becomes_a_concept(browser, trained):
    with trained.serve() as client, opened(browser, client, view="search") as tab:
        tab.locator(".photo").first.wait_for()
        tab.locator("#view").evaluate("own => own.scrollTo(0, own.scrollHeight)")
        expect(tab.get_by_label("0599.jpg")).to_be_in_viewport()
        assert tab.locator(".photo").count() < 100
        tab.get_by_role("checkbox", name="Select").last.click()
        press(tab, "Make a concept")
        tab.press("Escape")
        press(tab, "Make a concept")
        tab.get_by_label("Name", exact=True).fill("<i>mine")
        tab.press("Enter")
        expect(tab.get_by_role("heading", level=1)).to_have_text("<i>mine")
        assert trained.config.concepts[-1].examples == ("0599.jpg",)
        press(tab, "Edit")
        tab.get_by_label("Name", exact=True).fill("sun")
        tab.press("Enter")
        expect(tab.locator("#edit .problem")).to_contain_text("has that concept already")
        tab.press("Escape")
        press(tab, "Remove")
        tab.locator("#removal .primary").click()
        expect(tab.locator(".concepts h3")).to_have_text(CONCEPTS)
        tab.press("/")
        tab.get_by_label("Search the photos").fill("dog")
        tab.press("Enter")
        expect(tab.locator("#mistake")).to_contain_text("Add siglip to spaces")


def test_audit_and_export_from_the_page(browser, trained):
    with trained.serve() as client, opened(browser, client, view="home") as tab:
        press(tab, "Audit")
        tab.locator("#audit [name=precision]").fill("80")
        press(tab, "Start the audit")
        expect(tab.locator(".browse .badge")).to_have_text("Audit", timeout=120_000)
        client.work()
        tab.reload()
        expect(tab.locator(".ending")).to_contain_text("The promise is proved for")
        tab.locator(".ending").get_by_text("Export", exact=True).click()
        with tab.expect_download(timeout=120_000) as download:
            tab.locator("#export .primary").click()
        assert len(pd.read_csv(download.value.path())) > 100
        expect(tab.get_by_text("Download tags.statement.html")).to_be_visible()


@DEVICES
def test_the_reports_first_screen_has_the_quality_and_the_next_step(browser, trained, device):
    with browser.new_context(**device, color_scheme="dark") as context:
        page = context.new_page()
        page.goto((trained.folder / "results/report.html").as_uri())
        for part in ("#quality .cards", "#quality .next code"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator("#quality .next code")).to_have_text("search-or-label label")
        expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 30)")
        assert page.locator("html").evaluate(FITS)
        page.set_viewport_size({"width": 690, "height": 1000})
        page.emulate_media(media="print")
        expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
        assert page.locator("html").evaluate(FITS)
