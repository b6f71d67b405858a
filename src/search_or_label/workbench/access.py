"""Who may talk to the server: whoever has the token, by an expected name, from its own page."""

import hashlib
import ipaddress
import math
import secrets
import socket
import time
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 1_000_000
TICKET_SECONDS = 60

_PROXY = "Behind a proxy, start the server with --public-url."
_USUAL_PORTS = {"http": 80, "https": 443}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Tickets:
    """A link cannot send the token, and a browser keeps its address. So it has a ticket instead.

    That is good for one download, once, and not for long. Use it only from the server's loop.
    """

    def __init__(self) -> None:
        self._issued: dict[str, tuple[str, float]] = {}

    def issue(self, name: str) -> str:
        now, ticket = time.monotonic(), secrets.token_urlsafe()
        self._issued = {key: valid for key, valid in self._issued.items() if valid[1] > now}
        self._issued[ticket] = (name, now + TICKET_SECONDS)
        return ticket

    def redeem(self, request: Request) -> bool:
        if (request.method, request.scope["path"]) != ("GET", "/api/download"):
            return False
        name, end = self._issued.pop(request.query_params.get("ticket", ""), ("", -math.inf))
        return time.monotonic() < end and name == request.query_params.get("name")


@dataclass(frozen=True)
class Access:
    token: str
    host: str = "127.0.0.1"
    """The address that the server listens on."""
    public_url: str | None = None
    """Where a reverse proxy serves it, with no slash at the end."""

    @property
    def assets(self) -> str:
        """The path of the page's files. An import cannot send the token, so the path proves it."""
        return f"/page/{hashlib.sha256(self.token.encode()).hexdigest()[:32]}"

    def refusal(self, request: Request, tickets: Tickets) -> tuple[int, str] | None:
        """Return the status and the reason if a request may not pass."""
        headers = request.headers
        host = headers.get("host", "")
        if not self._answers_to(host):
            return (
                403,
                f"This server does not go by that name. Use the link that it printed. {_PROXY}",
            )
        origins = (f"http://{host}", f"https://{host}", self._public_origin, None)
        if headers.get("origin") not in origins:
            return 403, f"Requests from other sites are refused. {_PROXY}"
        if not (self._has_token(request) or tickets.redeem(request)):
            return 401, "The token is missing or wrong. Use the link that the server printed."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return 413, f"A request may have at most {LARGEST_BODY:,} bytes."
        return None

    def own_path(self, path: str) -> str:
        """A request's path without the proxy's, which not every proxy strips."""
        prefix = unquote(urlsplit(self.public_url or "").path)
        rest = path.removeprefix(prefix)
        return rest if rest == "/" or rest.startswith(("/api/", "/page/")) else path

    @property
    def _public_origin(self) -> str | None:
        """As a browser states it."""
        if self.public_url is None:
            return None
        url = urlsplit(self.public_url)
        return f"{url.scheme}://{url.netloc.lower()}".removesuffix(f":{_USUAL_PORTS[url.scheme]}")

    def _answers_to(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, but not an address."""
        name = host.lower() if host.endswith("]") else host.lower().rsplit(":", 1)[0]
        name = name.strip("[]")
        if self.public_url and name == urlsplit(self.public_url).hostname:
            return True
        if _is_loopback(self.host):
            return _is_loopback(name)
        machine = socket.gethostname().lower()
        names = {"localhost", self.host.lower(), machine, f"{machine}.local"}
        return name in names or _address(name) is not None

    def _has_token(self, request: Request) -> bool:
        path = request.scope["path"]
        if path.startswith("/page/"):
            return _same(path[: len(self.assets) + 1], f"{self.assets}/")
        if path == "/" and _same(request.query_params.get("token", ""), self.token):
            return True
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and _same(token, self.token)


class Gate:
    """Middleware that applies `Access` to every request, and restricts what a reply may do.

    Routes find its tickets in `request.state`.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._tickets = app, access, Tickets()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_restricted(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            scope = {**scope, "path": self._access.own_path(scope["path"])}
            request = Request(scope)
            request.state.tickets = self._tickets
            if refusal := self._access.refusal(request, self._tickets):
                status, reason = refusal
                challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
                app = JSONResponse({"detail": reason}, status, challenge)
        await app(scope, receive, send_restricted)


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
