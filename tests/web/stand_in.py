"""A loopback web server for tests, and an image host with every way of going wrong."""

import io
import json
import threading
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image, ImageDraw


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    time: float


@dataclass
class Answer:
    """A reply. `raw`, if given, yields the bytes to send in its place, status line and all."""

    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: object = None


def as_json(content, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer(json.dumps(content).encode(), status, headers)


def redirect(location):
    return Answer(status=302, headers={"Location": location})


def html_page(status=200):
    return Answer(b"<!doctype html><h1>Oops</h1>", status, {"Content-Type": "image/jpeg"})


def busy(seconds=None, status=429):
    headers = {} if seconds is None else {"Retry-After": str(seconds)}
    return Answer(b"Too Many Requests", status, headers)


def endless(status=200, headers=""):
    def raw():
        yield f"HTTP/1.1 {status} OK\r\n{headers}Connection: close\r\n\r\n".encode()
        while True:
            yield b"\xff" * 65536

    return Answer(raw=raw)


def dripping(start=b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n"):
    def raw():
        yield start
        while True:
            time.sleep(0.02)
            yield b"x"

    return Answer(raw=raw)


def stalled():
    def raw():
        time.sleep(5)
        yield b""

    return Answer(raw=raw)


def cut_off():
    return Answer(raw=lambda: [b'HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\n{"resul'])


def picture(name, size=(64, 48), kind="JPEG", **options):
    """A synthetic photo that is unlike that of any other name."""
    cells = np.random.default_rng(zlib.crc32(str(name).encode())).integers(0, 256, (6, 8, 3))
    image = Image.fromarray(cells.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    return encoded(image, kind, **options)


def notice():
    image = Image.new("RGB", (200, 150), "white")
    ImageDraw.Draw(image).text((20, 70), "This photo is no longer available", fill="gray")
    return encoded(image, "PNG")


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


class StandIn:
    """Serves on a free loopback port and logs each request.

    A path is answered from `script` (once each, in order), then from `routes` (an Answer, or a
    function of the request), then by `otherwise`, which draws a picture for anything in /img/.
    """

    def __init__(self, address="127.0.0.1", tls=None):
        self.requests = []
        self.routes = {}
        self.script = defaultdict(list)
        self.most_at_once = self._open = 0
        self._lock = threading.Lock()
        self._server = _Server((address, 0), _Handler)
        self._server.stand_in = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://{address}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def paths(self):
        return [request.path for request in self.requests]

    def otherwise(self, request):
        is_image = request.path.startswith("/img/")
        return Answer(picture(request.path)) if is_image else html_page(404)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._open += 1
            self.most_at_once = max(self.most_at_once, self._open)
            scripted = self.script[request.path]
            route = scripted.pop(0) if scripted else self.routes.get(request.path, self.otherwise)
        try:
            return route(request) if callable(route) else route
        finally:
            with self._lock:
                self._open -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose, and some are killed."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        target = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query = dict(parse_qsl(target.query) + parse_qsl(form))
        request = Request(target.path, query, dict(self.headers), time.monotonic())
        answer = self.server.stand_in.answer(request)
        if answer.raw:
            self.close_connection = True
            for piece in answer.raw():
                self.wfile.write(piece)
            return
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(answer.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
