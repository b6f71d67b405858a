import os
import socket
from contextlib import ExitStack

import pytest

from search_or_label.settings.web import Web
from search_or_label.web import client
from tests.web.services import CONTACT, KEYS, SERVICES
from tests.web.stand_in import StandIn


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    """Fail a test that would look up any other host, and keep the developer's own keys out."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        if host not in {"127.0.0.1", "127.0.0.2", "localhost"}:
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in KEYS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("FLICKR_API_KEY", KEYS["FLICKR_API_KEY"])
    monkeypatch.setattr(client, "FIRST_BACK_OFF", 0.002)


@pytest.fixture
def host():
    with StandIn() as server:
        yield server


@pytest.fixture
def start(host):
    """Start a service's stand-in by name; its images are on `host`."""
    with ExitStack() as running:
        yield lambda name, matches=100: running.enter_context(SERVICES[name](host, matches))


@pytest.fixture
def settings():
    """Make settings that suit a stand-in: private addresses allowed, and no waiting."""
    unhurried = {"contact": CONTACT, "allow_private": True, "requests_per_second": 1e6}
    return lambda **given: Web(**unhurried | given)
