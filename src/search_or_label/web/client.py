"""The polite client: says who it is, waits its turn, and retries a bounded number of times."""

import string
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self, TypeVar, cast
from urllib.parse import quote, urljoin

import requests
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    wait_exponential,
    wait_random,
)

from search_or_label.settings.web import Fetching
from search_or_label.web.guard import AddressRule, any_address, is_public
from search_or_label.web.outcomes import LinkError, Outcome
from search_or_label.web.pacing import LONGEST_WAIT, Host, Limit, Pacer
from search_or_label.web.transport import Reply, Transport

T = TypeVar("T")

TRIES = {Outcome.BUSY: 5, Outcome.UNREACHABLE: 3, Outcome.TOO_SLOW: 2}
FIRST_BACK_OFF = 0.5
MAX_REDIRECTS = 5
# After so many links in a row have used up their tries, their host is taken to be down.
PATIENCE = 20
_MAX_SERVICE_BYTES = 20_000_000


@dataclass(frozen=True)
class Download:
    """The answer to a link, and the URL that gave it after any redirects."""

    url: str
    reply: Reply


def user_agent(contact: str | None) -> str:
    """The User-Agent, in the form that Wikimedia asks for."""
    printable = string.punctuation.translate(str.maketrans("", "", "()\\")) + " "
    operator = f" ({quote(contact, safe=printable)})" if contact else ""
    return f"search-or-label/{version('search-or-label')}{operator} requests/{requests.__version__}"


def retrying(attempt: Callable[[], T], on_failure: Callable[[LinkError], None] | None = None) -> T:
    """Call `attempt` until it succeeds, fails for good, or has used up its tries."""

    def failure(state: RetryCallState) -> LinkError:
        return cast(LinkError, state.outcome and state.outcome.exception())

    def gives_up(state: RetryCallState) -> bool:
        is_spent = state.attempt_number >= TRIES.get(failure(state).outcome, 1)
        return is_spent or (failure(state).wait or 0) > LONGEST_WAIT

    back_off = wait_exponential(FIRST_BACK_OFF) + wait_random(0, FIRST_BACK_OFF)
    return Retrying(
        retry=retry_if_exception_type(LinkError),
        stop=gives_up,
        wait=lambda state: max(back_off(state), failure(state).wait or 0),
        before_sleep=on_failure and (lambda state: on_failure(failure(state))),
        reraise=True,
    )(attempt)


class Client:
    """Calls search services and follows their links; safe to share between threads.

    Clients that are given the same `locks` folder share their per-host limits. `permitted` is the
    rule for the addresses that links may lead to, unless the settings allow them all.
    """

    def __init__(self, settings: Fetching, locks: Path, permitted: AddressRule = is_public) -> None:
        agent, connections = user_agent(settings.contact), settings.connections_per_host
        self.max_bytes = round(settings.max_megabytes * 1e6)
        self._seconds = settings.timeout_seconds
        self._pacer = Pacer(locks, Limit(settings.requests_per_second, connections))
        self._services = Transport(agent, any_address, connections)
        self._links = Transport(
            agent, any_address if settings.allow_private else permitted, connections
        )
        self._failed_in_a_row: Counter[Host] = Counter()
        self._given_up: dict[Host, LinkError] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._services.close()
        self._links.close()

    def call(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
    ) -> Reply:
        """Send one request to a service, whose address is the user's own choice and so trusted.

        A redirect is not followed, since the request may carry a key.
        """
        host = self._pacer.host(url)
        with host.turn():
            reply = self._services.exchange(
                url, seconds=self._seconds, max_bytes=_MAX_SERVICE_BYTES, headers=headers, form=form
            )
            _heed(reply, host)
        return reply

    def download(self, url: str, on_failure: Callable[[LinkError], None]) -> Download:
        """Fetch an untrusted link, telling `on_failure` of each failure that is tried again."""
        host = self._pacer.host(url)
        try:
            download = retrying(lambda: self._follow(url), on_failure)
        except LinkError as failure:
            if failure.outcome not in TRIES:
                self._failed_in_a_row[host] = 0
            else:
                self._failed_in_a_row[host] += 1
                if self._failed_in_a_row[host] >= PATIENCE:
                    self._give_up(host, failure.outcome, "kept failing")
            raise
        self._failed_in_a_row[host] = 0
        return download

    def _follow(self, url: str) -> Download:
        seconds = self._seconds
        for _ in range(MAX_REDIRECTS + 1):
            host = self._pacer.host(url)
            self._check_not_given_up(host)
            with host.turn():
                self._check_not_given_up(host)
                started = time.monotonic()
                reply = self._links.exchange(url, seconds=seconds, max_bytes=self.max_bytes)
                seconds -= time.monotonic() - started
                _heed(reply, host)
            if reply.status == 200:
                return Download(url, reply)
            if not (300 <= reply.status < 400 and "Location" in reply.headers):
                failure = status_failure(reply)
                if failure.outcome is Outcome.BUSY and (failure.wait or 0) > LONGEST_WAIT:
                    self._give_up(host, Outcome.BUSY, "asked for a long pause")
                raise failure
            if seconds <= 0:
                raise LinkError(Outcome.TOO_SLOW, "missed the deadline")
            url = _redirected(url, reply.headers["Location"])
        raise LinkError(Outcome.DEAD, "too many redirects")

    def _give_up(self, host: Host, outcome: Outcome, why: str) -> None:
        self._given_up.setdefault(host, LinkError(outcome, f"not tried: the host {why}"))

    def _check_not_given_up(self, host: Host) -> None:
        if reason := self._given_up.get(host):
            raise LinkError(reason.outcome, reason.detail, wait=float("inf"))


def status_failure(reply: Reply) -> LinkError:
    """What an HTTP status other than 200 means for a link."""
    detail = f"HTTP {reply.status}"
    if reply.status in {408, 425, 429} or reply.status >= 500:
        return LinkError(Outcome.BUSY, detail, reply.retry_after)
    return LinkError(Outcome.FORBIDDEN if reply.status in {401, 403, 407} else Outcome.DEAD, detail)


def _heed(reply: Reply, host: Host) -> None:
    """Make every job slow down as the host asks."""
    host.charge(len(reply.body))
    if reply.status in {429, 503}:
        wait = reply.retry_after
        if wait is None and reply.status == 429:
            wait = 2 * FIRST_BACK_OFF
        if wait and wait <= LONGEST_WAIT:
            host.pause(wait)


def _redirected(url: str, location: str) -> str:
    try:
        # Headers are read as Latin-1, whereas hosts send their paths as UTF-8.
        return urljoin(url, quote(location, safe=string.punctuation, encoding="latin-1"))
    except ValueError:
        raise LinkError(Outcome.BAD_LINK, "malformed redirect") from None
