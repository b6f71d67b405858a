"""Home with many concepts, the suggestions and a keyword list, in a real browser."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.workbench import studies
from tests.workbench.browser import LAPTOP, PHONE, opened
from tests.workbench.test_page_access import AXE, SERIOUS_FINDINGS
from tests.workbench.test_page_views import FITS, press

DEVICES = pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
PHOTOS = [f"{number:04}.jpg" for number in range(12)]
FINDS = {"sun": 9, "tower": 6, "kite": 3, "balloon": 1}
SUBJECTS = ["dog", "cat", "horse"]
SUGGESTED = {
    "suggestions": [
        {"name": name, "count": 1234, "images": PHOTOS, "path": ["Animals", name]}
        for name in SUBJECTS
    ],
    "groups": [{"count": 12, "images": PHOTOS}],
    "reads_text": True,
    "ready": True,
}


@pytest.fixture
def archive(study):
    """Four concepts are found by their labels, and 110 are not."""
    concepts = [
        {"name": "balloon", "path": ["Sky", "Flying", "balloon"], "synonyms": ["airship"]},
        {"name": "kite", "path": ["Sky", "Flying", "kite"]},
        {"name": "sun", "path": ["Sky", "sun"]},
        {"name": "tower", "path": ["Land", "tower"]},
        *({"name": f"<b>fish {n}", "path": ["Sea", f"<b>fish {n}"]} for n in range(110)),
    ]
    rows = [
        f"{photo:04}.jpg,{name},{int(photo < count)}"
        for name, count in FINDS.items()
        for photo in range(studies.PHOTOS)
    ]
    (study.folder / "said.csv").write_text("\n".join(["image,concept,present", *rows]))
    study.configure(concepts=concepts, labels="said.csv")
    return study


def check_access(tab):
    assert tab.locator("#view").evaluate(FITS)
    if AXE.exists():
        tab.evaluate(AXE.read_text())
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            assert tab.evaluate(SERIOUS_FINDINGS) == []


def suggest(tab, *replies):
    """Load the page again, with these replies in turn. The test's features read no text."""
    waiting = list(replies)
    tab.route(
        "**/api/suggestions?wait=*",
        lambda route: (
            route.fulfill(json=waiting.pop(0) if waiting[1:] else waiting[0])
            if route.request.method == "GET"
            else route.fallback()
        ),
    )
    tab.reload()


@DEVICES
def test_the_tree_filters_and_folds_and_is_the_same_on_the_way_back(browser, archive, device):
    with archive.serve() as client, opened(browser, client, device=device, view="home") as tab:
        asked, names = [], tab.locator(".line .name a")
        tab.on("request", lambda sent: asked.extend(parse_qs(urlsplit(sent.url).query).values()))
        expect(names).to_have_text(["sun", "kite", "balloon", "tower"])
        tab.get_by_label("Order").select_option("name")
        expect(names).to_have_text(["tower", "balloon", "kite", "sun"])
        find = tab.get_by_label("Find a concept by")
        for typed, found in {
            "AIRSH": ["balloon"],
            "flying ki": ["kite"],
            "h 59": ["<b>fish 59"],
        }.items():
            find.fill(typed)
            expect(names).to_have_text(found)
        find.fill("")
        find.press("ArrowDown")
        tab.press("ArrowLeft")
        press(tab, "Not found 110 concepts")
        press(tab, "Show more (10 left)")
        expect(tab.get_by_role("link", name="<b>fish 100")).to_be_focused()
        expect(names).to_have_count(113)
        check_access(tab)
        assert not [values for values in asked if "fish" in values[0]]

        fish = tab.get_by_role("link", name="<b>fish 104")
        fish.scroll_into_view_if_needed()
        place = fish.bounding_box()
        fish.click()
        expect(tab.get_by_role("heading", level=1)).to_have_text("<b>fish 104")
        tab.go_back()
        expect(fish).to_be_focused()
        assert fish.bounding_box() == place
        expect(names).to_have_count(113)
        expect(tab.get_by_label("Order")).to_have_value("name")


def test_the_names_come_before_the_figures_and_later_ones_move_no_row(browser, archive):
    with archive.serve() as client, opened(browser, client, view="history") as tab:
        held, names = [], tab.locator(".line .name a")
        tab.route("**/api/quality?", lambda route: held.append(route), times=1)
        expect(tab.get_by_role("heading", name="History")).to_be_visible()
        press(tab, "Home")
        expect(names).to_have_count(104)
        expect(tab.get_by_text("The tags are being worked out")).to_be_visible()
        held[0].continue_()
        expect(names).to_have_text(["sun", "kite", "balloon", "tower"])
        expect(tab.locator("[data-concept=tower] .open")).to_have_count(5)

        client.write("labels", annotator="bob", concept="<b>fish 7", present=PHOTOS[:1])
        expect(tab.locator(".tree-tools")).to_contain_text("5 found, 109 not")
        expect(names).to_have_count(4)
        press(tab, "Show the new order")
        expect(names).to_have_count(5)
        expect(tab.get_by_label("Order")).to_be_focused()

        press(tab, "Progress")
        expect(tab.locator(".standings li")).to_have_count(5)


@DEVICES
def test_suggestions_stay_in_place_while_they_are_kept_and_undone(browser, study, device):
    study.configure(concepts=[])
    with study.serve() as client, opened(browser, client, device=device, view="home") as tab:
        suggest(tab, SUGGESTED | {"suggestions": [], "groups": [], "ready": False}, SUGGESTED)
        expect(tab.get_by_text("Looking at what your photos hold")).to_be_visible()
        expect(tab.get_by_text("about 1,200 photos")).to_have_count(3)
        assert tab.locator(".order > p").evaluate("p => p.scrollHeight <= p.clientHeight")
        cards = tab.locator(".offers li")
        places = [card.bounding_box() for card in cards.all()]
        press(tab, "Keep dog")
        expect(tab.get_by_role("link", name="dog")).to_be_visible()
        assert [card.bounding_box() for card in cards.all()] == places
        check_access(tab)

        press(tab, "Keep the other 2")
        expect(cards.get_by_role("link")).to_have_text(SUBJECTS)
        tab.locator("#undo").click()
        expect(tab.locator(".kept h2")).to_have_text(["dog"])
        press(tab, "See the tags")
        expect(tab.locator(".concepts h3")).to_have_text(["dog"])
        press(tab, "Suggestions")
        press(tab, "Name this: group 1")
        tab.type("hills\n")
        expect(tab.get_by_role("heading", level=1)).to_have_text("hills")
    assert study.config.concepts[-1].examples == tuple(PHOTOS[:4])


def test_a_keyword_list_is_taken_or_refused_in_words(browser, study):
    def upload(content):
        with tab.expect_file_chooser() as chooser:
            press(tab, "Use a keyword list")
        chooser.value.set_files({"name": "list.txt", "mimeType": "text/plain", "buffer": content})

    study.configure(concepts=[])
    with study.serve() as client, opened(browser, client, view="home") as tab:
        expect(tab.locator(".advice")).to_contain_text("features read no text")
        upload(b"a" * 700_001)
        expect(tab.locator("#notice")).to_contain_text("at most 700 kB")
        tab.get_by_label("Dismiss").click()
        upload(b"")
        expect(tab.locator("#notice")).to_contain_text("list.txt was not taken.")
        upload("[Places]\n\tcafé\n\tpark\n".encode())
        expect(tab.locator(".concepts h3")).to_have_text(["café", "park"])
