"""The page behind a reverse proxy, which this test runs on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest

from tests.workbench.browser import opened
from tests.workbench.studies import TOKEN

PATH = "/user/ann/proxy/8765"
PUBLIC = "https://Photos.example.org:443/tagging"


@contextmanager
def proxy_to(server):
    """It strips `PATH`, and serves nothing outside it. Yields its own address."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PATH}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url, headers = f"{server}{self.path.removeprefix(PATH)}", dict(self.headers)
            reply = httpx.request(
                self.command, url, content=body, headers=headers, trust_env=False, timeout=60
            )
            self.send_response_only(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(reply.content)

        do_GET = do_POST = forward  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{PATH}/"
        finally:
            proxy.shutdown()


def test_the_page_works_below_any_path(study, browser):
    with study.serve("browse") as client, proxy_to(str(client.base_url).rstrip("/")) as address:
        outside = SimpleNamespace(base_url=address, address=f"{address}?token={TOKEN}")
        with opened(browser, outside) as tab:
            tab.submit()
        assert client.progress()["can_undo"]


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("photos.example.org", "https://photos.example.org", 200),
        ("127.0.0.1:8765", "https://photos.example.org", 200),
        ("other.example.org", "https://photos.example.org", 403),
        ("127.0.0.1:8765", "https://other.example.org", 403),
        ("photos.example.org", "https://photos.example.org:8443", 403),
    ],
)
def test_the_public_name_is_admitted_and_no_other(study, host, origin, status):
    with study.serve("browse", public_url=PUBLIC) as client:
        for path in ("/api/study", "/tagging/api/study"):
            assert client.get(path, headers={"Host": host, "Origin": origin}).status_code == status
        assert client.get("/tagging/api/study", headers={"Authorization": ""}).status_code == 401
