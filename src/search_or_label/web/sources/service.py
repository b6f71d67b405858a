"""What the search services share: paging that resumes, retries, and errors that name a cure."""

import hashlib
import json
import math
import os
import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import quote_plus, urlencode

from search_or_label.errors import StudyError
from search_or_label.settings.web import Fetching
from search_or_label.web.client import retrying, status_failure
from search_or_label.web.journal import Journal
from search_or_label.web.outcomes import LinkError, Outcome
from search_or_label.web.sources.base import Found, Hit, Source, Wanted, distinct, interleaved
from search_or_label.web.transport import Reply

CHECK_QUERY = "Check the concept's `query`."
LONGEST_QUERY = 200
_LONGEST_FIELD = 4000


@dataclass(frozen=True)
class Page:
    """One reply's hits. `cursor` is a JSON value that leads to the next page, if there is one."""

    hits: list[Hit]
    cursor: Any
    hit_count: int | None = None


class Service(Source):
    """A source that is searched over HTTP, a page at a time. No page is asked for twice."""

    title: ClassVar[str]
    secret_variables: ClassVar[tuple[str, ...]] = ()
    barren_pages: ClassVar[int] = 1
    """How many pages in a row may add nothing before the search is taken to have ended."""
    cure_for_waiting: ClassVar[str] = ""

    @abstractmethod
    def page(self, query: str, cursor: Any) -> Page:
        """Fetch the page that `cursor` leads to, or the first if it is None."""

    @abstractmethod
    def check(self, reply: Reply, content: dict[str, Any]) -> None:
        """Raise LinkError if a reply tells of passing trouble, and StudyError if of a refusal.

        `content` is the reply's JSON object, and is empty if it has none.
        """

    @classmethod
    def check_ready(cls, settings: Fetching, queries: Iterable[str]) -> None:
        for query in queries:
            plain_words(query)
        if lack := cls.lacks(settings):
            raise StudyError(f"{cls.title} {lack}")

    @classmethod
    def lacks(cls, settings: Fetching) -> str:
        """What the service needs and has not been given, and the cure; empty if nothing."""
        return ""

    def find(self, wanted: Wanted) -> Found:
        share = math.ceil(wanted.limit / len(wanted.queries))
        searches = [self._search(query, share) for query in wanted.queries]
        hits = interleaved(search.hits for search in searches)[: wanted.limit]
        return Found(hits, searches[0].hit_count if len(searches) == 1 else None)

    def ask(
        self,
        path: str,
        parameters: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """Call the service until it gives a JSON object that passes `check`."""
        url = self.base_url + path + (f"?{urlencode(parameters)}" if parameters else "")

        def attempt() -> dict[str, Any]:
            reply = self.client.call(url, headers, form)
            content = _json_object(reply.body)
            self.check(reply, content)
            if reply.status != 200:
                raise status_failure(reply)
            if not content:
                raise LinkError(Outcome.UNREACHABLE, "the reply was not the JSON expected")
            return content

        try:
            return retrying(attempt)
        except LinkError as failure:
            raise self.error(
                f"could not be searched ({failure.detail})", self._cure(failure)
            ) from None

    def error(self, what: str, cure: str) -> StudyError:
        """An error that names this service and the cure."""
        return StudyError(f"{self.title} ({self.base_url}) {what}. {cure}")

    def quoted(self, words: object) -> str:
        """A service's own words, made fit for a message: short, printable, and free of keys."""
        said = str(words)
        for key in self.secrets():
            said = said.replace(key, "***").replace(quote_plus(key), "***")
        return repr(said[:200])

    def secrets(self) -> list[str]:
        """Whatever must never be shown."""
        return list(filter(None, map(secret, self.secret_variables)))

    def _cure(self, failure: LinkError) -> str:
        if failure.outcome is not Outcome.BUSY:
            return "Check the network and `base_url`, then run again; the search will resume."
        when = f"in {math.ceil(failure.wait / 60)} min" if failure.wait else "later"
        return f"Run again {when}; the search will resume. {self.cure_for_waiting}".strip()

    def _search(self, query: str, limit: int) -> Found:
        search = {
            "source": self.name,
            "base_url": self.base_url,
            "query": query,
            "licences": sorted(set(self.settings.licences)),
        }
        digest = hashlib.sha256(json.dumps(search).encode()).hexdigest()[:12]
        journal = Journal(self.folder / f"searches/{self.name}-{digest}.jsonl", **search)
        stored = iter(journal.read())
        hits: list[Hit] = []
        hit_count, cursor, barren = None, None, 0
        while len(hits) < limit and barren < self.barren_pages:
            if record := next(stored, None):
                page = Page([Hit(**hit) for hit in record.pop("hits")], **record)
            else:
                page = self._checked_page(query, cursor)
                journal.append(vars(page) | {"hits": [vars(hit) for hit in page.hits]})
            if cursor is None:
                hit_count = page.hit_count
            grown = list(distinct([*hits, *page.hits]))
            barren = 0 if len(grown) > len(hits) else barren + 1
            hits, cursor = grown, page.cursor
            if cursor is None:
                break
        return Found(hits[:limit], hit_count)

    def _checked_page(self, query: str, cursor: Any) -> Page:
        self.check_ready(self.settings, [query])
        try:
            page = self.page(plain_words(query), cursor)
            # One hit may lack its link. If all do, the field has been renamed.
            if page.hits and not any(hit.url for hit in page.hits):
                raise KeyError("url")
            if cursor is None and page.cursor is None and page.hit_count and not page.hits:
                raise KeyError("results")
            return page
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            cure = "Check `base_url`; if it is right, the service has changed its interface."
            raise self.error("sent a reply of an unknown form", cure) from None


def plain_words(query: str) -> str:
    """Strip a query of everything that some service would read as an operator."""
    words = (word.lstrip("-") for word in re.split(r'[\s":!?*~+|()<>\\#,]+', query))
    operators = {"AND", "OR", "NOT"}
    plain = " ".join(word.lower() if word in operators else word for word in words if word)
    if not 0 < len(plain) <= LONGEST_QUERY:
        raise StudyError(
            f"The query {query[:60]!r} needs from 1 to {LONGEST_QUERY} characters of plain words. "
            "Give the concept another `query`."
        )
    return plain


def secret(variable: str) -> str:
    """A key from the environment, or "" if it is not set."""
    return os.environ.get(variable, "").strip()


def text(value: object) -> str:
    """A field that may be null, absent or a number, as one line that is fit for a table."""
    if not isinstance(value, str | int | float):
        return ""
    line = " ".join(str(value)[:_LONGEST_FIELD].replace("\0", "").split())
    return line.encode(errors="replace").decode()


def listed(value: object) -> list[Any]:
    """A field that must be a list. Anything else would pass as a search with no results."""
    if not isinstance(value, list):
        raise TypeError(value)
    return value


def count(value: object) -> int | None:
    """A field that may be a number, its digits, or neither."""
    digits = text(value)
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _json_object(body: bytes) -> dict[str, Any]:
    # Flickr wraps its JSON in a function call whenever it overlooks `nojsoncallback`.
    if body.startswith(b"jsonFlickrApi("):
        body = body.removeprefix(b"jsonFlickrApi(").rstrip().removesuffix(b")")
    try:
        content = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
