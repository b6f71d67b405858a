"""Openverse: openly licensed images from many providers, 240 to a query at most."""

import re
from typing import Any

from search_or_label.settings.web import Fetching
from search_or_label.web.licences import describe
from search_or_label.web.outcomes import LinkError, Outcome
from search_or_label.web.sources.base import Counting, Hit
from search_or_label.web.sources.service import (
    CHECK_QUERY,
    Page,
    Service,
    count,
    listed,
    secret,
    text,
)
from search_or_label.web.transport import Reply

_DEPTH = 240
# Both sizes divide the depth; with any other, the last results would be out of reach.
_ANONYMOUS_PAGE_SIZE, _KEYED_PAGE_SIZE = 20, 48
# Openverse's own thumbnails count against its quota. Wikimedia, whose originals are the largest,
# serves some widths itself.
_WIKIMEDIA = re.compile(
    r"(https://upload\.wikimedia\.org/wikipedia/\w+)(/\w/\w\w/([^/?]+\.(?i:jpe?g|png)))"
)
_WIKIMEDIA_WIDTH = 500

_ID, _SECRET = "OPENVERSE_CLIENT_ID", "OPENVERSE_CLIENT_SECRET"
_TOKEN = "OPENVERSE_TOKEN"
_CHECK_KEY = f"Check {_ID} and {_SECRET}, or {_TOKEN}; or unset them to search anonymously."


class _TooDeepError(Exception):
    """The page lies beyond what this caller may see."""


class _StaleTokenError(Exception):
    """The token has expired or been withdrawn."""


class Openverse(Service):
    name = "openverse"
    title = "Openverse"
    default_base_url = "https://api.openverse.org"
    secret_variables = (_ID, _SECRET, _TOKEN)
    counting = Counting.WHEN_FEW
    barren_pages = 5  # dead links are left out, so a page can be empty before the end
    cure_for_waiting = f"A free key, given as {_ID} and {_SECRET}, has a far larger quota."

    _token = ""

    @classmethod
    def lacks(cls, settings: Fetching) -> str:
        if not (secret(_TOKEN).isascii() and secret(_TOKEN).isprintable()):
            return f"was given a token with odd characters. {_CHECK_KEY}"
        is_half = bool(secret(_ID)) != bool(secret(_SECRET))
        return f"was given only half of a key. {_CHECK_KEY}" if is_half else ""

    def page(self, query: str, cursor: Any) -> Page:
        size = _KEYED_PAGE_SIZE if secret(_ID) or secret(_TOKEN) else _ANONYMOUS_PAGE_SIZE
        # The cursor counts results, so that a search begun without a key can go on with one.
        number = (cursor or 0) // size + 1
        parameters = {"q": query, "page": number, "page_size": size}
        if self.settings.licences:
            parameters["license"] = ",".join(self.settings.licences)
        try:
            content = self._search_with_token(parameters)
        except _TooDeepError:
            if cursor is None:
                raise self.error("refused even the first page", _CHECK_KEY) from None
            return Page([], None)
        total = count(content["result_count"])
        more = number < (count(content["page_count"]) or 0)
        return Page(
            [self._hit(result) for result in listed(content["results"])],
            cursor=number * size if more and (number + 1) * size <= _DEPTH else None,
            hit_count=total if total is not None and total < _DEPTH else None,
        )

    def check(self, reply: Reply, content: dict[str, Any]) -> None:
        said = str(content.get("detail") or content.get("error") or f"HTTP {reply.status}")
        if reply.status == 429 and (wait := re.search(r"(\d{1,9}) second", said)):
            raise LinkError(Outcome.BUSY, "HTTP 429", reply.retry_after or float(wait[1]))
        if reply.status not in {400, 401}:
            return
        if "pagination depth may not exceed" in said:
            raise _TooDeepError
        if reply.status == 401 and self._token and "page_size may not exceed" not in said:
            raise _StaleTokenError
        is_about_key = reply.status == 401 or "error" in content
        cure = _CHECK_KEY if is_about_key else CHECK_QUERY
        raise self.error(f"refused the request: {self.quoted(said)}", cure)

    def secrets(self) -> list[str]:
        return super().secrets() + ([self._token] if self._token else [])

    def _search_with_token(self, parameters: dict[str, object]) -> dict[str, Any]:
        for _ in range(2):
            try:
                return self.ask("/v1/images/", parameters, self._authorization())
            except _StaleTokenError:
                self._token = ""
        raise self.error("rejected the token that it had issued", _CHECK_KEY)

    def _authorization(self) -> dict[str, str]:
        credentials = {"client_id": secret(_ID), "client_secret": secret(_SECRET)}
        if not any(credentials.values()):
            return {"Authorization": f"Bearer {secret(_TOKEN)}"} if secret(_TOKEN) else {}
        if not self._token:
            form = {"grant_type": "client_credentials", **credentials}
            self._token = text(self.ask("/v1/auth_tokens/token/", form=form)["access_token"])
        return {"Authorization": f"Bearer {self._token}"}

    def _hit(self, result: dict[str, Any]) -> Hit:
        link, code = text(result.get("url")), text(result["license"])
        parts, width = _WIKIMEDIA.fullmatch(link), count(result.get("width")) or 0
        if parts and width > _WIKIMEDIA_WIDTH:
            link = f"{parts[1]}/thumb{parts[2]}/{_WIKIMEDIA_WIDTH}px-{parts[3]}"
        licence, url = describe(code, text(result.get("license_version"))) if code else ("", "")
        return Hit(
            url=link,
            source=self.name,
            landing_page=text(result.get("foreign_landing_url")),
            title=text(result.get("title")),
            creator=text(result.get("creator")),
            licence=licence,
            licence_url=text(result.get("license_url")) or url,
        )
