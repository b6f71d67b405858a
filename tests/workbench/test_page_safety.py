"""An answer is stored only for a photo that was seen, and marks are never lost or overwritten."""

from playwright.sync_api import expect

from tests.workbench.browser import PHONE, Tab, opened
from tests.workbench.studies import eventually


def second_tab(tab, client):
    other = Tab(tab.context.new_page())
    other.goto(client.address)
    other.tiles.first.wait_for()
    return other


def review(tab, concept):
    with tab.turning():
        tab.evaluate(f"location.hash = 'view=label&review={concept}'")


def test_on_a_phone_next_shows_the_rest_before_it_saves(browser, study):
    study.configure(labelling={"page_size": 24})
    with study.serve("browse") as client, opened(browser, client, device=PHONE) as tab:
        tab.tiles.first.tap()
        while "more" in (label := tab.locator("#submit").inner_text()):
            tab.locator("#submit").tap()
            expect(tab.locator("#submit")).not_to_have_text(label, use_inner_text=True)
            assert client.progress()["share_done"] == 0
            tab.wait_for_timeout(600)
        expect(tab.tiles.last).to_be_in_viewport()
        with tab.turning():
            tab.locator("#submit").tap()
    assert len(study.labels("balloon")) == 24


def test_a_slow_double_click_saves_one_page(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        tab.clock.install()
        tab.reload()
        tab.tiles.first.click()
        tab.clock.pause_at(tab.evaluate("Date.now() / 1000") + 5)
        with tab.turning():
            tab.locator("#submit").click()
        tab.clock.run_for(700)
        tab.locator("#submit").click()
        expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")
    assert len(study.labels("balloon")) == 12


def test_marks_outlast_the_server_the_browser_and_their_lease(browser, study):
    study.configure(labelling={"page_size": 12, "abandon_minutes": 1e-6})
    with study.serve("browse") as client, opened(browser, client) as tab:
        images = tab.images
        tab.press("ArrowRight", "Space")
        eventually(study.layout.desk.exists)
    with study.serve("browse") as client, opened(browser, client, "ANN") as tab:
        assert (tab.images, tab.marks) == (images, ".x" + 10 * ".")


def test_an_old_tab_cannot_overwrite_a_newer_answer(browser, study):
    with study.serve("browse") as client, opened(browser, client) as old:
        new, images = second_tab(old, client), old.images
        new.tiles.nth(1).click()
        new.submit()
        old.tiles.nth(5).click()
        # Either tab may be the one that sends those marks, and hears the refusal.
        notices = [tab.locator("#notice") for tab in (old, new)]
        eventually(lambda: any("saved since" in notice.text_content() for notice in notices))
        old.press("Enter")
        expect(old.get_by_text("Saved before")).to_be_visible()
        assert old.marks == ".x" + 10 * "."
    assert [image for image, label in study.labels("balloon").items() if label] == [images[1]]


def test_saved_pages_are_undone_and_redone_after_a_reload(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        first = tab.images
        for _ in range(2):
            tab.press("Space")
            tab.submit()
        tab.reload()
        for _ in range(2):
            with tab.turning():
                tab.locator("#undo").click()
        assert (tab.images, tab.marks) == (first, "x" + 11 * ".")
        assert study.labels("balloon") == {}
        for _ in range(2):
            with tab.turning():
                tab.locator("#redo").click()
    assert len(study.labels("balloon")) == 24


def test_the_bars_tools_act_on_the_photo_that_was_clicked(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        tab.tiles.nth(1).click()
        bar = tab.locator("#tools").get_by_role("button", name="Unsure")
        tab.mouse.move((box := bar.bounding_box())["x"], box["y"], steps=20)
        bar.click()
        assert tab.marks == ".?" + 10 * "."


def test_a_pinch_marks_nothing(browser, study):
    with study.serve("browse") as client, opened(browser, client, device=PHONE) as tab:
        screen = tab.context.new_cdp_session(tab.page)
        x, y = (tab.tiles.first.bounding_box()[axis] + 40 for axis in "xy")
        for kind, xs in (("Start", [0]), ("Start", [0, 60]), ("Move", [0, 200]), ("End", [])):
            points = [{"x": x + dx, "y": y, "id": n} for n, dx in enumerate(xs)]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        assert tab.marks == 12 * "."


def test_one_name_in_two_browsers_is_pointed_out(browser, study):
    with (
        study.serve("browse") as client,
        opened(browser, client),
        opened(browser, client, "Ann") as tab,
    ):
        expect(tab.locator("#notice")).to_contain_text("Another browser")
        assert client.progress()["people"] == ["ann"]


def test_a_page_that_went_to_someone_else_says_so(browser, study):
    study.configure(labelling={"page_size": 12, "abandon_minutes": 1e-6})
    with study.serve("browse") as client, opened(browser, client) as tab:
        images = tab.images
        eventually(lambda: client.work("bob", most=1), lambda done: done[0]["images"] == images)
        expect(tab.locator("#notice")).to_contain_text("handed to someone else")


def test_on_a_phone_progress_suggestions_and_help_fit(browser, study):
    with study.serve("tag") as client, opened(browser, client, device=PHONE) as tab:
        for option in tab.get_by_role("option").all():
            expect(option).to_be_in_viewport(ratio=0.99)
        tab.get_by_role("button", name="Progress").tap()
        expect(tab.locator(".standings li")).to_have_count(3)
        assert tab.locator("#progress").evaluate("own => own.scrollWidth <= own.clientWidth")
        tab.press("Escape")
        tab.get_by_role("button", name="Help").tap()
        expect(tab.get_by_role("heading", name="By touch")).to_be_in_viewport()


def test_review_can_be_repeated_and_undoes_neither_an_earlier_nor_a_newer_fix(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        tab.submit()
        review(tab, "balloon")
        earlier, newer = tab.images[:2]
        tab.tiles.first.click()
        tab.submit()
        with tab.turning():
            tab.get_by_text("Go through them again").click()
        client.write("labels", annotator="bob", concept="balloon", present=[newer])
        tab.submit()
    assert {image for image, label in study.labels("balloon").items() if label} == {earlier, newer}


def test_what_is_typed_stands_unless_an_offer_is_picked(browser, study):
    with study.serve("tag") as client, opened(browser, client) as tab:
        first = tab.get_by_role("option").first
        suggested = first.locator("b").inner_text()
        first.dblclick()
        expect(tab.locator(".chips span")).to_have_text([suggested])
        tab.type("kiet\n")
        tab.press("Backspace", "Backspace")
        tab.type("kie")
        expect(tab.get_by_role("option")).to_have_text(["kienew keywordAlt 1"])
        tab.press("Escape")
        tab.type("power\nbaloon\tSUN\n")
        expect(tab.locator(".chips span")).to_have_text(["power", "balloon", "sun"])


def test_a_keyword_that_becomes_a_concept_has_negatives_and_needs_no_restart(browser, study):
    with study.serve("tag") as client, opened(browser, client) as tab:
        images = []
        for typed in ("", "kite\n", ""):
            images.append(tab.locator("figcaption").inner_text())
            tab.type(typed)
            tab.submit()
        client.write("concepts", name="kite")
        client.write("concepts", name="never typed")
        tab.reload()
        expect(tab.get_by_role("option", name="never typed")).to_be_visible()
    assert study.labels("kite") == dict(zip(images, [0, 1, 0], strict=True))
    assert study.labels("never typed") == {}


def test_two_tabs_on_one_page_share_their_marks(browser, study):
    with study.serve("browse") as client, opened(browser, client) as tab:
        other, images = second_tab(tab, client), tab.images
        other.tiles.nth(1).click()
        expect(tab.tiles.nth(1)).to_be_checked()
        tab.tiles.nth(2).click()
        tab.submit()
    assert {image for image, label in study.labels("balloon").items() if label} == {*images[1:3]}
