"""The page speaks the protocol of test_protocol.py, and nothing on it moves or lies."""

import pytest
from playwright.sync_api import expect

from tests.workbench.browser import LAPTOP, PHONE, Tab, opened
from tests.workbench.studies import eventually

SUN = "concept&name=sun"
PLACES = """() => [...document.querySelectorAll('.photo')].map(
    own => [own.firstChild.ariaLabel, own.getBoundingClientRect().toJSON()])"""


def no(tab, number=0):
    return tab.get_by_label("Does not show sun").nth(number)


def yes(tab, number=0):
    return tab.get_by_label("Shows sun").nth(number)


def first_image(tab):
    return tab.locator(".photo .open").first.get_attribute("aria-label")


def expect_line(tab, text):
    expect(tab.locator("#last-action")).to_contain_text(text)
    expect(tab.locator("#saved")).to_have_text("All saved")


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_corrections_move_nothing_and_can_be_undone_and_redone(browser, trained, device):
    with trained.serve() as client, opened(browser, client, device=device, view=SUN) as tab:
        no(tab, 1).scroll_into_view_if_needed()
        expect(tab.locator(".standing")).to_contain_text("tagged")
        tab.wait_for_timeout(300)
        before, image = tab.evaluate(PLACES), first_image(tab)
        no(tab).click()
        expect_line(tab, f"Said that {image} does not show sun")
        client.write("concepts", name="kite", annotator="bob")
        client.write("labels", annotator="bob", concept="sun", present=[image])
        expect(tab.locator(".photo .note").first).to_have_text("Disputed. ann: no, bob: yes")
        assert tab.evaluate(PLACES) == before
        tab.press("Control+z")
        expect(tab.locator(".photo .note").first).to_have_text("bob: yes")
        expect_line(tab, "Undone: Said that")
        tab.press("Control+Shift+z")
        expect(tab.locator(".photo .note").first).to_contain_text("ann: no")
    assert trained.labels("sun") == {image: 1}


def test_clicks_while_the_server_is_down_arrive_in_order_under_a_new_link(browser, trained):
    with trained.serve() as client, opened(browser, client, view=SUN) as tab:
        image = first_image(tab)
        client.stop()
        no(tab).click()
        yes(tab).click()
        expect(tab.locator("#saved")).to_have_text("2 not saved")
        with trained.serve(port=client.base_url.port, token="another") as restarted:
            expect(tab.locator("#notice")).to_contain_text("Open the new link")
            tab.goto(f"{restarted.address}#view=home")
            expect_line(tab, f"Said that {image} shows sun")
            assert len(restarted.read("actions")["actions"]) == 2
    assert trained.labels("sun") == {image: 1}


def test_marks_made_in_a_review_while_the_server_is_down_are_there_afterwards(browser, study):
    with study.serve("browse") as client:
        client.answer(client.task(), [])
        with opened(browser, client, view="label&review=balloon") as tab:
            tab.tiles.first.wait_for()
            images = tab.images
            client.stop()
            tab.tiles.nth(2).click()
            expect(tab.locator("#saved")).to_have_text("1 not saved")
            with study.serve("browse", port=client.base_url.port, token="another") as restarted:
                tab.goto(f"{restarted.address}#view=label&review=balloon")
                expect(tab.tiles.nth(2)).to_be_checked()
                assert tab.images == images


def test_an_action_whose_reply_is_lost_counts_once(browser, trained):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    with trained.serve() as client, opened(browser, client, view=SUN) as tab:
        image = first_image(tab)
        no(tab).click()
        no(tab, 1).click()
        expect_line(tab, "Said that")
        tab.route("**/undo?*", lose_the_reply, times=2)
        tab.locator("#undo").click()
        expect_line(tab, "Undone")
    assert trained.labels("sun") == {image: 0}


def test_a_browser_without_room_does_not_claim_to_keep_anything(browser, trained):
    with trained.serve() as client, opened(browser, client, view=SUN) as tab:
        image = first_image(tab)
        tab.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
        tab.context.set_offline(True)
        no(tab).click()
        expect(tab.locator("#notice")).to_contain_text("leave this tab open")
        tab.context.set_offline(False)
        expect_line(tab, "Said that")
        expect(tab.locator("#notice")).to_be_hidden()
    assert trained.labels("sun") == {image: 0}


def test_home_and_another_tab_follow_a_correction_which_the_history_undoes(browser, trained):
    with trained.serve() as client, opened(browser, client, view="home") as tab:
        other = Tab(tab.context.new_page())
        other.goto(f"{client.address}#view=history")
        find = tab.locator("[data-concept=sun] .open").first
        image = find.get_attribute("aria-label")
        find.click()
        no(tab).click()
        expect_line(tab, "Said that")
        tab.press("Escape")
        expect(find).to_have_attribute("data-label", "0")
        expect(find).to_be_focused()
        tags = client.read("quality")["overview"]["tags"]
        expect(tab.locator(".overview .cards b").first).to_have_text(str(tags))
        other.get_by_text("Show the latest").click()
        other.get_by_label(f"Undo: Said that {image}").click()
        expect(other.locator(".history li")).to_contain_text("undone by ann")
        expect(find).to_have_attribute("data-label", "")
    assert trained.labels("sun") == {}


def test_a_view_follows_a_rename_and_leaves_a_removed_concept(browser, trained):
    with trained.serve() as client, opened(browser, client, view=SUN) as tab:
        no(tab).wait_for()
        client.write("concepts", "PATCH", concept="sun", name="star")
        expect(tab.get_by_role("heading", level=1)).to_have_text("star")
        client.delete("/api/concepts?concept=star")
        expect(tab.locator(".concepts h3")).to_have_text(["balloon", "tower"])
        tab.get_by_label("Dismiss").click()
        expect(tab.locator("#notice")).to_be_hidden()
        expect(tab.locator("#view h1")).to_be_focused()


def test_a_photo_offers_every_concept_and_back_closes_it(browser, trained):
    trained.configure(concepts=["sun", *(f"thing {number}" for number in range(11))])
    with trained.serve() as client, opened(browser, client, view="home") as tab:
        expect(tab.locator(".concepts h3")).to_have_count(12)
        tab.get_by_role("button", name="Search").click()
        tab.locator(".photo .open").first.click()
        expect(tab.locator("#photo-tags li")).to_have_count(12)
        tab.get_by_label("Find one of its concepts").fill("g 10")
        expect(tab.locator("#photo-tags .where")).to_have_text(["thing 10"])
        tab.go_back()
        expect(tab.locator("#photo")).to_be_hidden()
        expect(tab.locator("body > #activity")).to_be_visible()


def test_typed_keywords_outlast_a_new_concept(browser, study):
    with study.serve("tag") as client, opened(browser, client) as tab:
        tab.type("sun\nkite")
        tab.get_by_role("button", name="Home").click()
        tab.get_by_text("Add a concept").first.click()
        tab.type("hill\n")
        expect(tab.get_by_role("heading", level=1)).to_have_text("hill")
        tab.locator("#go-label").click()
        expect(tab.locator(".chips span")).to_have_text(["sun", "kite"])


def test_the_question_of_the_name_can_be_dismissed(browser, study):
    with study.serve() as client, browser.new_context() as context:
        tab = Tab(context.new_page())
        tab.goto(client.address)
        expect(tab.get_by_label("Your name")).to_be_focused()
        tab.press("Escape")
        expect(tab.locator(".concepts h3")).to_have_count(3)


def test_on_a_phone_the_controls_have_room(browser, trained):
    with trained.serve() as client, opened(browser, client, device=PHONE, view=SUN) as tab:
        expect(tab.get_by_text("What people said")).to_be_in_viewport(ratio=0.99)
        left, right = yes(tab).bounding_box(), no(tab).bounding_box()
        assert min(left["width"], left["height"]) >= 44
        assert right["x"] - left["x"] - left["width"] >= 12
        tab.locator("#go-search").tap()
        expect(tab.locator(".caption")).to_have_text("All 600 photos.")
        before = eventually(lambda: tab.evaluate(PLACES))
        tab.get_by_role("checkbox", name="Select").first.tap()
        expect(tab.get_by_text("1 selected")).to_be_visible()
        assert tab.get_by_label("Search the photos").bounding_box()["width"] > 200
        assert tab.evaluate(PLACES) == before


def test_quick_presses_all_count_and_a_redo_keeps_a_new_mark(browser, study):
    with study.serve("browse") as client:
        pages = client.work(most=3)
        with opened(browser, client) as tab:
            tab.press(*["Control+z"] * 3)
            expect(tab.locator("#stage")).to_have_attribute("data-task", pages[0]["id"])
            expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")
            assert study.labels("balloon") == {}
            tab.press("End", "u", "Control+Shift+z")
            expect(tab.get_by_text("Saved before")).to_be_visible()
            assert tab.marks.endswith("?")
    assert len(study.labels("balloon")) == 12


def test_undo_while_the_server_is_away_takes_back_only_what_waits(browser, trained):
    with trained.serve() as client, opened(browser, client, view=SUN) as tab:
        image = first_image(tab)
        no(tab).click()
        expect_line(tab, "Said that")
        tab.context.set_offline(True)
        for number in (1, 2):
            no(tab, number).click()
        expect(tab.locator("#saved")).to_have_text("2 not saved")
        tab.press(*["Control+z"] * 4)
        tab.context.set_offline(False)
        expect_line(tab, "Undone")
    assert trained.labels("sun") == {image: 0}
