"""The address guard: as a pure function, and against stand-ins on loopback."""

import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.settings.web import Fetching
from search_or_label.web.client import Client
from search_or_label.web.guard import is_public, parse_link
from search_or_label.web.outcomes import LinkError, Outcome
from tests.web.stand_in import StandIn, redirect

NOT_PUBLIC = """0.0.0.0 127.0.0.1 127.8.9.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.7 100.64.0.1
224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1
::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "2a00::1", "64:ff9b::11.0.0.1"])
def test_public_addresses(address):
    assert is_public(address)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    assert is_public(f"::ffff:{address}") == is_public(str(address))


@pytest.mark.parametrize(
    "url",
    ["file:///tmp/a.jpg", "ftp://a/b", "data:image/png,a", "a.jpg", "", "http://", "http://["],
)
def test_only_web_links_pass(url):
    with pytest.raises(LinkError) as caught:
        parse_link(url)
    assert caught.value.outcome is Outcome.BAD_LINK


def outcome_of(url, folder, **rule):
    with Client(Fetching(), folder, **rule) as client:
        try:
            client.download(url, on_failure=lambda _: None)
        except LinkError as failure:
            return failure.outcome
    return Outcome.KEPT


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_by_default_before_any_request(name, host, tmp_path):
    url = f"{host.url}/img/a".replace("127.0.0.1", name)
    assert outcome_of(url, tmp_path) is Outcome.PRIVATE
    assert not host.requests


def test_each_redirect_is_guarded(host, tmp_path):
    try:
        inner = StandIn("127.0.0.2")
    except OSError:
        pytest.skip("this system has only one loopback address")
    with inner:
        host.routes["/inward"] = redirect(f"{inner.url}/img/a")
        host.routes["/file"] = redirect((tmp_path / "a.jpg").as_uri())
        host.routes["/along"] = redirect("/img/a")
        outcomes = [
            outcome_of(host.url + path, tmp_path, permitted="127.0.0.1".__eq__)
            for path in ("/inward", "/file", "/along")
        ]
    assert outcomes == [Outcome.PRIVATE, Outcome.BAD_LINK, Outcome.KEPT]
    assert not inner.requests


def test_a_name_is_resolved_only_once(host, tmp_path, monkeypatch):
    """Otherwise a name server could show the guard one address and the socket another."""
    resolve, names = socket.getaddrinfo, []
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *args, **kw: names.append(args[0]) or resolve(*args, **kw)
    )
    url = f"{host.url}/img/a".replace("127.0.0.1", "localhost")
    assert outcome_of(url, tmp_path, permitted="127.0.0.1".__eq__) is Outcome.KEPT
    assert names.count("localhost") == 1


def test_a_proxy_is_used_and_is_no_way_around_the_guard(host, tmp_path, monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert outcome_of(f"{host.url}/img/a", tmp_path) is Outcome.PRIVATE
        assert outcome_of(f"{host.url}/img/b", tmp_path, permitted=bool) is Outcome.KEPT
    assert (proxy.paths(), host.paths()) == (["/img/b"], [])
