"""Filters, selections, batches and stacks in the page's galleries."""

import shutil
import zipfile

import pytest
import yaml
from playwright.sync_api import expect

from search_or_label.library.queries import And, Field, Name, Not, Or, parse
from tests.shots import scene, write_shot
from tests.workbench.browser import PHONE, opened
from tests.workbench.studies import Study, eventually
from tests.workbench.test_page_actions import PLACES, expect_line
from tests.workbench.test_page_views import FITS, press

BURST = [f"2021/a{number}.jpg" for number in range(3)]
OLD = [f"2021/b{number:02}.jpg" for number in range(20)]
NEW = [f"Rome (new)/{number:03}.jpg" for number in range(100)]
DOGS = [*BURST, *OLD[:6], *NEW[:4]]
AWKWARD = 'not 5" (big) or small'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, camera = tmp_path_factory.mktemp("albums"), ("Canon", "Canon EOS R")
    for n, image in enumerate(BURST):
        write_shot(folder / "photos" / image, scene(0, 2 * n), f"2021:05:01 10:00:0{n}", camera)
    for n, image in enumerate(OLD + NEW):
        day = f"2021:06:{n + 1:02}" if image in OLD else "2024:01:01"
        write_shot(folder / "photos" / image, scene(n + 1), f"{day} {n % 24:02}:{n // 24:02}:00")
    rows = [f"{image},dog\n" for image in DOGS] + [f"{image},sun\n" for image in NEW]
    (folder / "labels.csv").write_text("".join(["image,concept\n", *rows]))
    concepts = [{"name": "dog", "synonyms": ["hound"]}, "cat", "sun", AWKWARD]
    given = {"photos": "photos", "concepts": concepts, "spaces": ["color"], "labels": "labels.csv"}
    (folder / "study.yaml").write_text(yaml.safe_dump(given | {"labels_complete": True}))
    Study(folder).catalogue_photos()
    return folder


@pytest.fixture
def albums(original, tmp_path):
    return Study(shutil.copytree(original, tmp_path / "albums"))


def picture(tab, image):
    return tab.locator(".gallery").get_by_label(image, exact=True)


def beside(tab, image, control):
    return picture(tab, image).locator("..").locator(control)


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def choose(tab, opener, text, verb):
    press(tab, opener)
    tab.locator("#choice-text").fill(text)
    tab.locator("#choice").get_by_role("button", name=verb, exact=True).click()


def expect_selected(tab, count):
    expect(tab.locator(".selected b")).to_have_text(f"{count} selected" if count else "")


def sent_to(tab, route):
    """The bodies that the page posts there from now on."""
    bodies = []
    tab.on("request", lambda own: f"/{route}?" in own.url and bodies.append(own.post_data_json))
    return bodies


def test_filters_write_the_query_and_the_address_holds_it(browser, albums):
    with albums.serve() as client, opened(browser, client, view="search") as tab:
        query, caption = tab.get_by_label("Query", exact=True), tab.locator(".caption")
        choose(tab, "Filter by concept", "houn", "With")
        expect(caption).to_have_text("13 photos found.")
        choose(tab, "Filter by folder", "rome", "Show")
        expect(query).to_have_value('dog and folder:"Rome (new)"')
        expect(caption).to_have_text("4 photos found.")
        tab.go_back()
        expect(caption).to_have_text("13 photos found.")

        query.fill("dog or name:b1*")
        press(tab, "Filter by date")
        tab.get_by_label("From", exact=True).fill("2021-06-05")
        tab.get_by_label("To", exact=True).fill("2021-06-12")
        press(tab, "Show")
        expect(query).to_have_value("(dog or name:b1*) and date:2021-06-05..2021-06-12")
        choose(tab, "Filter by concept", "big", "Without")
        expect(query).to_have_value(
            r'(dog or name:b1*) and date:2021-06-05..2021-06-12 and not "not 5\" (big) or small"'
        )
        tab.reload()
        expect(caption).to_have_text("4 photos found.")
        press(tab, "Drop (dog or name:b1*)")
        expect(caption).to_have_text("8 photos found.")

        query.fill("cat or dgo")
        tab.press("Enter")
        expect(tab.locator("#mistake")).to_contain_text("dog")
        assert tab.locator("#mistake pre").text_content() == "cat or dgo\n       ^^^"
        expect(query).to_be_focused()


def test_what_filters_add_leaves_the_meaning_of_what_was_typed(browser, albums):
    def outline(query):
        match query:
            case Name(text):
                return text
            case Field(name, value):
                return name, value
            case Not(part):
                return {"not": outline(part)}
            case And(parts):
                return list(map(outline, parts))
            case Or(parts):
                return {"or": list(map(outline, parts))}

    def written(function, *arguments):
        script = """async ([name, given]) => {
            const module = await import(new URL('query.js', document.scripts[0].src));
            return module[name](...given);
        }"""
        return outline(parse(tab.evaluate(script, [function, list(arguments)])))

    names = ["NOT", "or", "date:2020", "a\\", "it's", "“x”", "(a)", "a and b", "犬", AWKWARD]
    typed = ["a OR b", "not (a or b)", "'a or b'", "“a and b” or c", "o'a or b's", "crane (Birds)"]
    with albums.serve() as client, opened(browser, client, view="search") as tab:
        for name, query in zip(names, typed * 2, strict=False):
            before = outline(parse(query))
            assert written("withConcept", query, name, False) == [before, {"not": name}]
            assert written("withFolder", query, name) == [before, ("folder", name)]
        either = {"or": [("folder", "2024/*"), ("folder", "x y")]}
        assert written("withFolder", "folder:2024/* and a", "x y") == [either, "a"]
        assert written("withConcept", "not a and b", "a", True) == ["a", "b"]


def test_mouse_and_keys_select_and_a_batch_is_one_action(browser, albums):
    with albums.serve() as client, opened(browser, client, view="search&where=not cat") as tab:
        expect(tab.locator(".caption")).to_have_text("123 photos found.")
        before = tab.evaluate(PLACES)
        beside(tab, OLD[0], ".select").click()
        picture(tab, OLD[2]).click()
        expect_selected(tab, 2)
        assert tab.evaluate(PLACES) == before
        tab.locator("#view").evaluate("own => own.scrollTo(0, own.scrollHeight)")
        picture(tab, NEW[-1]).click(modifiers=["Shift"])
        expect_selected(tab, 119)
        tab.press("Escape")
        expect_selected(tab, 0)

        picture(tab, NEW[-1]).click(modifiers=["Shift"])
        expect_selected(tab, 1)
        tab.press("Space", "Space", "Shift+ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowRight")
        expect_selected(tab, 2)
        tab.mouse.move(*centre(picture(tab, NEW[-8])))
        tab.mouse.down()
        tab.mouse.move(*centre(picture(tab, NEW[-10])), steps=4)
        tab.mouse.up()
        expect_selected(tab, 5)
        expect(tab.locator("#photo")).to_be_hidden()

        batches = sent_to(tab, "batches")
        tab.press("Control+a")
        picture(tab, NEW[-1]).click()
        expect_selected(tab, 122)
        choose(tab, "Tag", "cat", "Tag")
        expect(tab.locator(".caption")).to_have_text("1 photo found.")
        assert [batch["photos"] for batch in batches] == [{"where": "not cat", "but": NEW[-1:]}]
        tab.press("Control+z")
        expect(tab.locator(".caption")).to_have_text("123 photos found.")


def test_picks_stay_for_the_next_search_and_many_make_a_concept_by_a_batch(browser, albums):
    with albums.serve() as client, opened(browser, client, view="search") as tab:
        beside(tab, OLD[0], ".select").click()
        choose(tab, "Filter by folder", "rome", "Show")
        picture(tab, NEW[0]).click()
        press(tab, "Make a concept")
        tab.get_by_label("Name", exact=True).fill("few")
        tab.press("Enter")
        expect(tab.get_by_role("heading", level=1)).to_have_text("few")
        tab.go_back()
        expect(tab.locator(".caption")).to_have_text("100 photos found.")
        press(tab, "Select all")
        press(tab, "Make a concept")
        tab.get_by_label("Name", exact=True).fill("many")
        tab.press("Enter")
        expect(tab.get_by_role("heading", level=1)).to_have_text("many")
        assert set(client.read("photos", where="many", limit=200)["images"]) >= set(NEW)
    examples = {concept.name: concept.examples for concept in albums.config.concepts}
    assert (examples["few"], examples["many"]) == ((OLD[0], NEW[0]), ())


def test_a_closed_stack_is_all_its_photos_and_an_open_one_each_by_itself(browser, albums):
    with albums.serve() as client, opened(browser, client, view="concept&name=dog") as tab:
        tiles, stacked = tab.locator(".photo"), tab.locator(".stacked")
        expect(tiles).to_have_count(11)
        stacked.locator(".select").click()
        expect_selected(tab, 3)
        press(tab, "Stack of 3 photos")
        expect(tiles).to_have_count(13)
        picture(tab, BURST[1]).click()
        tab.press("s")
        expect(stacked.locator(".select")).to_have_attribute("aria-checked", "mixed")
        expect_selected(tab, 2)
        press(tab, "Download")
        with tab.expect_download() as download:
            tab.locator("#export .primary").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            copies = [name[-6:] for name in archive.namelist() if name.endswith(".jpg")]
        assert sorted(copies) == ["a0.jpg", "a2.jpg"]
        tab.press("Escape", "Escape")

        stacked.locator(".absent").click()
        expect_line(tab, "dog")
        press(tab, "Stack of 3 photos")
        beside(tab, BURST[2], ".present").click()
        eventually(lambda: [albums.labels("dog")[image] for image in BURST] == [0, 0, 1])
        press(tab, "Stack of 3 photos")
        expect(stacked.locator("[aria-pressed=true]")).to_have_count(0)


def test_photos_that_are_passed_while_selecting_are_not_seen(browser, albums):
    with albums.serve() as client, opened(browser, client, view="concept&name=sun") as tab:
        corrections, view = sent_to(tab, "labels"), tab.locator("#view")
        first = tab.locator(".photo .open").first.get_attribute("aria-label")
        beside(tab, first, ".select").click()
        tab.wait_for_timeout(1700)
        view.evaluate("own => own.scrollTo(0, own.scrollHeight)")
        expect(tab.locator(".photo").nth(1)).not_to_have_attribute("aria-posinset", "2")
        choose(tab, "Untag", "", "Untag")
        expect_line(tab, "sun")
        tab.get_by_label("Does not show sun").last.click()
        (correction,) = eventually(lambda: tab.wait_for_timeout(10) or corrections)
        assert correction["seen"]
        assert first not in correction["seen"]
        view.evaluate("own => own.scrollTo(0, 0)")
        expect(beside(tab, first, ".absent")).to_have_attribute("aria-pressed", "true")


def test_a_swipe_across_selects_and_one_upwards_scrolls(browser, albums):
    def swipe(start, end):
        steps = [[a + (b - a) * n / 6 for a, b in zip(start, end, strict=True)] for n in range(7)]
        for kind, (x, y) in zip(["touchStart", *["touchMove"] * 6], steps, strict=True):
            touch.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        # After a fling, the browser would take the next tap for stopping it.
        tab.wait_for_timeout(200)
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with albums.serve() as client, opened(browser, client, device=PHONE, view="search") as tab:
        touch, view = tab.context.new_cdp_session(tab.page), tab.locator("#view")
        swipe(centre(picture(tab, OLD[2])), centre(picture(tab, OLD[4])))
        expect_selected(tab, 3)
        picture(tab, OLD[0]).tap()
        expect_selected(tab, 4)
        assert view.evaluate(FITS)
        swipe(centre(picture(tab, OLD[3])), centre(tab.locator(".toolbar")))
        eventually(lambda: view.evaluate("own => own.scrollTop"))
        expect_selected(tab, 4)


def test_a_batch_is_first_offered_for_the_concept_that_the_query_asks_for(browser, albums):
    view = "search&where=not cat and date:2021 and Dog"
    with albums.serve() as client, opened(browser, client, view=view) as tab:
        press(tab, "Select all")
        press(tab, "Untag")
        expect(tab.locator("#choice-list label:has(:checked) b")).to_have_text("dog")


def test_home_shows_a_burst_once(browser, albums):
    with albums.serve() as client, opened(browser, client, view="home") as tab:
        client.write("labels", annotator="bob", concept="cat", present=[*BURST, NEW[0]])
        tab.reload()
        finds = tab.locator("[data-concept=cat] .finds")
        expect(finds.get_by_label(NEW[0])).to_be_visible()
        assert sum(finds.get_by_label(image).count() for image in BURST) == 1
