"""The labelling page in headless Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect

LAPTOP = {"viewport": {"width": 1280, "height": 720}}
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "is_mobile": True}

PHONE = TABLET | {"viewport": {"width": 375, "height": 640}}

_SHORTEST_LOOK_MS = 950
expect.set_options(timeout=30_000)


class Tab:
    """Wraps a Playwright page, whose other methods pass through."""

    def __init__(self, page):
        self.page = page
        self.tiles = page.locator(".tile")

    def __getattr__(self, name):
        return getattr(self.page, name)

    @property
    def images(self):
        return [tile.get_attribute("aria-label") for tile in self.tiles.all()]

    @property
    def marks(self):
        """A sign for each tile: `x` if marked, `?` if unsure, else `.`."""
        signs = {"true": "x", "mixed": "?", "false": "."}
        return "".join(signs[tile.get_attribute("aria-checked")] for tile in self.tiles.all())

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def type(self, text):
        """Playwright's own would insert a tab as text."""
        self.press(*({"\t": "Tab", "\n": "Enter"}.get(sign, sign) for sign in text))

    @contextmanager
    def turning(self):
        """Wait for what happens inside to bring up another task."""
        stage = self.locator("#stage")
        before = stage.get_attribute("data-task")
        self.wait_for_timeout(_SHORTEST_LOOK_MS)
        yield
        self.locator("#stage[data-task]").wait_for()
        if before is not None:
            expect(stage).not_to_have_attribute("data-task", before)
        expect(stage).to_have_attribute("aria-busy", "false")

    def submit(self):
        with self.turning():
            self.press("Enter")


@contextmanager
def opened(browser, client, annotator="ann", device=LAPTOP, view=None):
    """Sign in by keyboard, or start signed in at a `view`.

    A script error or a request to any other address fails the test.
    """
    with browser.new_context(**device) as context:
        tab, problems = Tab(context.new_page()), []
        own = (str(client.base_url), "blob:", "data:")
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        if view:
            context.add_init_script(f"localStorage['search-or-label annotator'] = '{annotator}'")
            tab.goto(f"{client.address}#view={view}")
        else:
            tab.goto(client.address)
            with tab.turning():
                tab.get_by_label("Your name").fill(annotator)
                tab.press("Enter")
        yield tab
        assert problems == [], problems
