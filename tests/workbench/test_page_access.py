"""The page works for other people than those with a mouse, good eyes and Chromium."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.workbench.browser import LAPTOP, PHONE, opened
from tests.workbench.studies import eventually

AXE = Path(sys.prefix, "axe/node_modules/axe-core/axe.min.js")
SERIOUS_FINDINGS = """async () => (await axe.run()).violations
    .filter(({impact}) => ['serious', 'critical'].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""

VIEWS = {
    "home": ".finds .open",
    "concept&name=sun": ".denied",
    "search": ".photo",
    "history": ".undone",
    "label": ".chips",
    "label&concept=sun": ".tile",
    "label&review=sun": ".badge:text('Review')",
}
DIALOGS = {
    "photo": ("concept&name=sun", ".photo .open"),
    "edit": ("concept&name=sun", "text=Edit"),
    "removal": ("concept&name=sun", "text=Remove"),
    "audit": ("home", ".heading >> text=Audit"),
    "export": ("home", ".heading >> text=Export"),
    "review": ("home", "#go-review"),
    "progress": ("home", "#go-progress"),
    "help": ("home", "#go-help"),
    "welcome": ("home", "#person"),
    "zoom": ("label", ".tag img"),
}


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_axe_finds_nothing_serious_in_any_view(browser, trained, device):
    if not AXE.exists():
        pytest.skip("needs axe-core, which `make test` installs")
    findings = set()

    def show(view):
        tab.evaluate(f"location.hash = 'view={view}'")
        tab.locator(VIEWS[view]).first.wait_for()
        if view.startswith("label"):
            expect(tab.locator("#stage")).to_have_attribute("aria-busy", "false")

    def check(what):
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            findings.update(f"{what}, {scheme}: {own}" for own in tab.evaluate(SERIOUS_FINDINGS))

    with trained.serve("tag") as client, opened(browser, client, device=device, view="home") as tab:
        tab.evaluate(AXE.read_text())
        first, second, *_, last = client.read("tags", concept="sun")["images"]
        for image in (first, second):
            client.write("labels", annotator="ann", concept="sun", absent=[image])
        client.write("actions/latest/undo", annotator="ann")
        client.write("labels", annotator="bob", concept="sun", present=[first, last])
        for view in VIEWS:
            if view.startswith("concept"):
                tab.evaluate(f"location.hash = 'view={view}'")
                tab.get_by_label("Does not show sun").nth(1).click()
            show(view)
            check(view)
        for dialog, (view, opener) in DIALOGS.items():
            tab.evaluate(f"location.hash = 'view={view}'")
            tab.locator(opener).first.click()
            expect(tab.locator(f"#{dialog}")).to_be_visible()
            check(dialog)
            tab.press("Escape")
            expect(tab.locator("body")).not_to_be_focused()
    assert not findings, "\n".join(sorted(findings))


class Firefox:
    """WebDriver commands over Marionette, the channel that Firefox has for them."""

    def __init__(self, channel):
        self._channel = channel
        self._receive()
        self.command("NewSession", timeouts={"implicit": 30_000})

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._channel.write(b"%d:%s" % (len(message), message))
        self._channel.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def find(self, selector):
        (element,) = self.command("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.command("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.command("ElementSendKeys", id=self.find(selector), text=text)

    def _receive(self):
        length = b"".join(iter(lambda: self._channel.read(1) or b":", b":"))
        return json.loads(self._channel.read(int(length)))


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    with socket.socket() as dead_end:
        # Whatever Firefox wants from its makers goes to a proxy that never listens.
        dead_end.bind(("127.0.0.1", 0))
        preferences = {"marionette.port": 0, "network.proxy.type": 1, "network.dns.disabled": True}
        for scheme in ("http", "ssl"):
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = dead_end.getsockname()[1]
        lines = (f'user_pref("{name}", {json.dumps(own)});\n' for name, own in preferences.items())
        profile.mkdir()
        (profile / "user.js").write_text("".join(lines))
        arguments = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        with subprocess.Popen(arguments) as process:
            try:
                noted = profile / "MarionetteActivePort"
                port = int(eventually(lambda: noted.exists() and noted.read_text()))
                with (
                    socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
                    connection.makefile("rwb") as channel,
                ):
                    yield Firefox(channel)
            finally:
                process.terminate()


def test_a_tour_in_firefox(trained, tmp_path):
    enter, control = "\ue007", "\ue009"
    with trained.serve() as client, firefox(tmp_path / "profile") as page:
        best = client.read("tags", concept="sun")["images"][0]
        page.command("Navigate", url=f"{client.address}#view=home")
        page.click("[data-concept=sun] a")
        page.click(".photo .absent")
        page.type("#name", f"ann{enter}")
        eventually(lambda: trained.labels("sun") == {best: 0})
        page.find("#undo[aria-disabled=false]")
        page.type(".photo .absent", f"{control}z")
        page.find(".photo:first-child .absent[aria-pressed=false]")
        assert trained.labels("sun") == {}
        page.click(".heading .primary")
        page.click(".tile")
        eventually(trained.layout.desk.exists)
        page.command("Refresh")
        page.click(".tile[aria-checked=true] + .tile")
        page.click("#submit")
        eventually(lambda: sum(trained.labels("sun").values()) == 2)
        page.click("#go-history")
        page.click(".history li button")
        page.find(".history .undone:first-child")
    assert trained.labels("sun") == {}
