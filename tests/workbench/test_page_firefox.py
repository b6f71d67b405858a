"""A short tour of the page in Firefox, which Playwright cannot drive."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.workbench.studies import eventually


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
