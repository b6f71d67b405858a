"""One bounded HTTP exchange: no redirects, no cookies, no retries."""

import logging
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import requests
import urllib3
from requests.utils import select_proxy

from search_or_label.web.connections import GuardedAdapter
from search_or_label.web.guard import AddressRule, parse_link, permitted_addresses
from search_or_label.web.outcomes import LinkError, Outcome

_CHUNK = 1 << 18
_MOST_ERROR_BYTES = 1 << 16

# Its warning about a malformed header quotes the URL, and Flickr's key travels in the URL.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Reply:
    """A host's whole answer."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def retry_after(self) -> float | None:
        """The pause that the host asks for, in seconds."""
        asked = self.headers.get("Retry-After", "").strip()
        if asked.isdecimal():
            return float(asked[:9])
        try:
            return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
        except (ValueError, OverflowError):
            return None


class Transport:
    """Sends requests to permitted addresses; safe to share between threads.

    It drives the adapter directly, because a requests session would read a redirect's body
    without limit, and would offer the passwords in ~/.netrc to any host that a link names.
    """

    def __init__(self, user_agent: str, permitted: AddressRule, connections_per_host: int) -> None:
        self._headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._permitted = permitted
        self._adapter = GuardedAdapter(permitted, connections_per_host)
        self._environment = cache(_environment)

    def exchange(
        self,
        url: str,
        *,
        seconds: float,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
    ) -> Reply:
        """GET a URL, or POST a form to it, within a deadline and a size cap.

        Raises LinkError if no whole answer comes. The body of any answer but 200 is cut short,
        since its status is what counts.
        """
        link = parse_link(url)
        deadline = time.monotonic() + seconds
        try:
            request = requests.PreparedRequest()
            method = "GET" if form is None else "POST"
            request.prepare(method, url, {**self._headers, **(headers or {})}, data=form)
            environment = self._environment(f"{link.scheme}://{link.netloc}")
            if select_proxy(url, environment["proxies"]):
                # The proxy makes the connection, and may know names that this machine does not.
                with suppress(socket.gaierror):
                    permitted_addresses(str(link.host), self._permitted)
            timeout: Any = urllib3.Timeout(total=seconds)
            with self._adapter.send(request, timeout=timeout, **environment) as response:
                if response.status_code == 200:
                    body = _read_whole(response, max_bytes)
                else:
                    body = response.raw.read(_MOST_ERROR_BYTES, decode_content=True)
                return Reply(response.status_code, response.headers, body)
        except (OSError, urllib3.exceptions.HTTPError, ValueError) as error:
            if time.monotonic() >= deadline:
                raise LinkError(Outcome.TOO_SLOW, "missed the deadline") from None
            raise _explain(error) from None

    def close(self) -> None:
        """Close the connections that were kept open."""
        self._adapter.close()


def too_large(max_bytes: int) -> LinkError:
    """The failure of a body that exceeds the cap."""
    return LinkError(Outcome.TOO_LARGE, f"over {max_bytes / 1e6:g} MB")


def _environment(origin: str) -> dict[str, Any]:
    """The proxies and certificate authorities that the environment sets for a host."""
    with requests.Session() as session:
        return dict(session.merge_environment_settings(origin, {}, True, None, None))


def _read_whole(response: requests.Response, max_bytes: int) -> bytes:
    if (response.raw.length_remaining or 0) > max_bytes:
        raise too_large(max_bytes)
    body = bytearray()
    for chunk in response.iter_content(_CHUNK):
        body += chunk
        if len(body) > max_bytes:
            raise too_large(max_bytes)
    return bytes(body)


def _explain(error: Exception) -> LinkError:
    if isinstance(error, requests.exceptions.InvalidURL | UnicodeError):
        return LinkError(Outcome.BAD_LINK, "malformed")
    details = {
        requests.exceptions.SSLError: "the secure connection failed",
        requests.exceptions.ProxyError: "the proxy failed",
        requests.exceptions.ChunkedEncodingError: "the reply was cut off",
        requests.exceptions.ConnectionError: "no connection",
    }
    known = (detail for kind, detail in details.items() if isinstance(error, kind))
    return LinkError(Outcome.UNREACHABLE, next(known, "the reply was garbled"))
