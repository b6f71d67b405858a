"""The client's manners, and its bounds on what a host can make it do."""

import gzip
import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from search_or_label.web.client import PATIENCE, Client, user_agent
from search_or_label.web.outcomes import LinkError, Outcome
from search_or_label.web.pacing import Limit, limit_for
from search_or_label.web.transport import Reply
from tests.web import stand_in
from tests.web.stand_in import Answer, StandIn, busy, dripping, endless, picture, redirect


def get(client, url):
    try:
        return client.download(url, on_failure=lambda _: None).reply.body
    except LinkError as failure:
        return failure.outcome


@pytest.mark.parametrize(
    ("answer", "outcome", "tries"),
    [
        (stand_in.html_page(404), Outcome.DEAD, 1),
        (stand_in.html_page(403), Outcome.FORBIDDEN, 1),
        (stand_in.html_page(500), Outcome.BUSY, 5),
        (busy(3600), Outcome.BUSY, 1),
        (stand_in.cut_off(), Outcome.UNREACHABLE, 3),
        (Answer(raw=lambda: [b"SSH-2.0\r\n"]), Outcome.UNREACHABLE, 3),
        (Answer(b"not gzip", headers={"Content-Encoding": "gzip"}), Outcome.UNREACHABLE, 3),
        (stand_in.stalled(), Outcome.TOO_SLOW, 2),
        (dripping(), Outcome.TOO_SLOW, 2),
        (dripping(b"HTTP/1.1 200 OK\r\nX-Never-Ends: "), Outcome.TOO_SLOW, 2),
        (dripping(b"HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n"), Outcome.TOO_LARGE, 1),
        (endless(), Outcome.TOO_LARGE, 1),
        (
            Answer(gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"}),
            Outcome.TOO_LARGE,
            1,
        ),
        (redirect("/odd"), Outcome.DEAD, 6),
        (redirect("http://["), Outcome.BAD_LINK, 1),
        (endless(302, "Location: /img/a\r\n"), picture("/img/a"), 2),
    ],
    ids=lambda value: value if isinstance(value, Outcome) else "",
)
def test_every_answer_ends_in_an_outcome(answer, outcome, tries, host, settings, tmp_path):
    host.routes["/odd"] = answer
    seconds = 0.3 if outcome is Outcome.TOO_SLOW else 20
    with Client(settings(timeout_seconds=seconds, max_megabytes=0.5), tmp_path) as client:
        assert get(client, f"{host.url}/odd") == outcome
        assert len(host.requests) == tries


def test_redirects_share_one_deadline(host, settings, tmp_path):
    host.routes["/slow"] = lambda _: time.sleep(0.15) or redirect("/slow")
    with Client(settings(timeout_seconds=0.4), tmp_path) as client:
        assert get(client, f"{host.url}/slow") is Outcome.TOO_SLOW


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the test's certificate")
def test_https_checks_certificates_and_keeps_the_deadline(settings, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command.split() + options, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with StandIn(tls=tls) as secure:
        secure.routes["/drip"] = dripping()
        with Client(settings(), tmp_path) as client:
            assert get(client, f"{secure.url}/img/a") is Outcome.UNREACHABLE
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert"))
        with Client(settings(allow_private=False), tmp_path) as client:
            assert get(client, f"{secure.url}/img/a") is Outcome.PRIVATE
        with Client(settings(timeout_seconds=0.6), tmp_path) as client:
            assert get(client, f"{secure.url}/img/a") == picture("/img/a")
            assert get(client, f"{secure.url}/drip") is Outcome.TOO_SLOW


def test_saved_passwords_and_cookies_are_never_sent(host, settings, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    host.routes["/a"] = Answer(status=302, headers={"Location": "/img/a", "Set-Cookie": "a=b"})
    with Client(settings(), tmp_path) as client:
        get(client, f"{host.url}/a")
    assert [{"Authorization", "Cookie"} & set(r.headers) for r in host.requests] == [set(), set()]


def test_the_contact_cannot_break_the_header():
    assert " (Zo%C3%AB %28lab%29 z@example.org) " in user_agent("Zoë (lab) z@example.org")


def test_limits_are_shared_between_clients(host, settings, tmp_path):
    host.otherwise = lambda _: time.sleep(0.05) or Answer()

    def run_three_jobs(**limits):
        clients = [Client(settings(**limits), tmp_path) for _ in range(3)]
        started = time.monotonic()
        with ThreadPoolExecutor(12) as pool:
            list(pool.map(get, clients * 4, [f"{host.url}/a"] * 12))
        return time.monotonic() - started

    run_three_jobs(connections_per_host=2)
    assert host.most_at_once == 2
    assert run_three_jobs(connections_per_host=12, requests_per_second=20) >= 11 / 20


def test_one_jobs_retry_after_holds_back_the_others(host, settings, tmp_path):
    host.script["/img/a"] = [busy(1)]
    with Client(settings(), tmp_path) as first, Client(settings(), tmp_path) as second:
        first.download(f"{host.url}/img/a", lambda _: get(second, f"{host.url}/img/b"))
    refused, other, _ = host.requests
    assert other.path == "/img/b"
    assert other.time - refused.time >= 1


def test_retry_after_may_be_a_date_or_nonsense():
    def wait(text):
        return Reply(429, {"Retry-After": text}, b"").retry_after

    assert wait(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=30)
    assert [wait("soon"), wait("-1"), wait(formatdate(0, usegmt=True))] == [None, None, 0]


@pytest.mark.parametrize(("answer", "most"), [(busy(3600), 1), (busy(status=500), 5 * PATIENCE)])
def test_a_host_that_is_down_is_left_alone(answer, most, host, settings, tmp_path):
    host.otherwise = lambda _: answer
    with Client(settings(), tmp_path) as client:
        outcomes = {get(client, f"{host.url}/{number}") for number in range(100)}
    assert (outcomes, len(host.requests)) == ({Outcome.BUSY}, most)


def test_published_limits_are_ceilings_that_settings_cannot_lift():
    lifted = Limit(1e6, 64)
    upload = limit_for("https://upload.wikimedia.org/a.jpg", lifted)
    assert upload == limit_for("https://thumb.wikimedia.org/b.jpg", lifted)
    assert upload[1].connections == 2
    assert limit_for("https://api.openverse.org/v1/images/?q=a", lifted)[1].per_second < 20 / 60
    assert limit_for("https://example.org/upload.wikimedia.org/", lifted) == ("example.org", lifted)
