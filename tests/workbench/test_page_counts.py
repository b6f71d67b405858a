"""Counting, and promising a recall, in a real browser."""

from playwright.sync_api import expect

from tests.workbench.browser import opened
from tests.workbench.test_page_views import DEVICES, FITS, press


@DEVICES
def test_from_an_unchecked_count_to_its_interval(browser, trained, device):
    with trained.serve() as client, opened(browser, client, device=device, view="home") as tab:
        press(tab, "Count")
        tab.get_by_label("What to count").fill("snu")
        tab.press("Enter")
        expect(tab.get_by_role("alert").first).to_contain_text("Did you mean sun?")
        tab.get_by_label("What to count").fill("sun")
        tab.get_by_label("Width of the interval").select_option("0.3")
        expect(tab.locator(".count")).to_contain_text("Not checked")
        expect(tab.locator(".count")).to_contain_text("within 30% should take about")
        press(tab, "Start counting")
        expect(tab.locator(".browse .badge")).to_have_text("Count")
        client.work()
        tab.reload()
        total = client.read("count", query="sun")
        interval = f"{total['count_low']} to {total['count_high']}"
        expect(tab.locator("#summary")).to_contain_text(interval)
        expect(tab.locator("#summary .so-far")).to_be_in_viewport(ratio=0.99)
        press(tab, "See the count")
        tab.get_by_label("Groups").select_option("folder")
        expect(tab.locator(".count tbody tr")).to_contain_text([interval])
        expect(tab.locator(".count .course polygon")).to_be_visible()
        assert tab.locator("#view").evaluate(FITS)
        press(tab, "Leave the count")
        expect(tab.get_by_role("button", name="Start labelling")).to_be_visible()


def test_an_audit_says_what_it_takes_before_it_begins(browser, trained):
    with trained.serve() as client, opened(browser, client, view="home") as tab:
        press(tab, "Audit")
        tab.locator("#audit [name=precision]").fill("")
        expect(tab.locator("#audit-outlook")).to_contain_text("or both")
        tab.locator("#audit [name=recall]").fill("99")
        expect(tab.locator("#audit-outlook")).to_contain_text("most of the photos")
        tab.locator("#audit [name=recall]").fill("70")
        press(tab, "Start the audit")
        expect(tab.locator(".browse .badge")).to_have_text("Audit", timeout=120_000)
        client.work()
        tab.reload()
        tab.locator(".ending").get_by_text("Export", exact=True).click()
        tab.locator("#export .primary").click()
        expect(tab.locator("#export-status")).to_contain_text("So they miss at most")
    statement = (trained.folder / "exports" / "tags.statement.html").read_text()
    assert ">Delivered</th>" in statement
    assert ">Wrong</th>" not in statement


def test_an_audit_with_no_end_in_sight_does_not_say_that_nothing_is_left(browser, trained):
    with trained.serve() as client, opened(browser, client, view="home") as tab:
        client.write("audit", recall=0.7)
        endless = client.progress() | {"share_done": 0, "seconds_left": 0}
        tab.route("**/api/progress?*", lambda route: route.fulfill(json=endless))
        tab.reload()
        press(tab, "Go on with the audit")
        expect(tab.locator("#summary")).to_contain_text("No end in sight")
