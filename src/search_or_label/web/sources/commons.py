"""Wikimedia Commons: freely licensed, with no key and a true hit count."""

from html.parser import HTMLParser
from typing import Any

from search_or_label.settings.web import Fetching
from search_or_label.web.outcomes import LinkError, Outcome
from search_or_label.web.sources.base import Counting, Hit
from search_or_label.web.sources.service import CHECK_QUERY, Page, Service, count, listed, text
from search_or_label.web.transport import Reply

_DEPTH = 10_000
_PAGE_SIZE = 50  # a reply carries no more thumbnails than this
_PARAMETERS = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "maxlag": 5,
    "generator": "search",
    "gsrnamespace": 6,
    "gsrlimit": _PAGE_SIZE,
    "gsrinfo": "totalhits",
    "prop": "imageinfo",
    "iiprop": "url|extmetadata",
    "iiurlwidth": 330,  # one of the few widths that are served
    "iiextmetadatafilter": "LicenseShortName|LicenseUrl|Artist",
}
_PASSING_CODES = (
    "maxlag",
    "ratelimited",
    "cirrussearch-too-busy",
    "cirrussearch-backend",
    "internal_",
)
_NO_RESULTS = {"batchcomplete", "warnings", "limits", "continue"}
"""All that a reply has if nothing matches."""
_DEFAULT_WAIT = 5.0
_ASK_FOR_CONTACT = "Set `web.contact` to your own e-mail address or page."


class Commons(Service):
    name = "commons"
    title = "Wikimedia Commons"
    default_base_url = "https://commons.wikimedia.org"
    counting = Counting.ALWAYS
    barren_pages = 5  # files that have gone are left out, so a page can be empty before the end

    @classmethod
    def lacks(cls, settings: Fetching) -> str:
        return "" if settings.contact else f"needs to know who is calling. {_ASK_FOR_CONTACT}"

    def page(self, query: str, cursor: Any) -> Page:
        path = "" if self.base_url.endswith("/api.php") else "/w/api.php"
        search = _PARAMETERS | {"gsrsearch": f"filetype:bitmap {query}"}
        files: dict[int, dict[str, Any]] = {}
        hit_count, onward = None, cursor or {}
        for _ in range(_PAGE_SIZE):
            content = self.ask(path, search | onward)
            if "error" in content:  # `check` lets only the end of the results through
                return Page([], None)
            found = content.get("query", {}) if "batchcomplete" in content else content["query"]
            if hit_count is None:
                hit_count = count(found.get("searchinfo", {}).get("totalhits"))
            if not found.keys() & {"searchinfo", "pages"} and content.keys() - _NO_RESULTS:
                raise KeyError("pages")
            for file in listed(found.get("pages", [])):
                files.setdefault(file["pageid"], {}).update(file)
            onward = content.get("continue", {})
            if "iicontinue" not in onward:  # otherwise these files have more details to come
                break
        ranked = sorted(files.values(), key=lambda file: file["index"])
        hits = [self._hit(file) for file in ranked if file.get("imageinfo")]
        # A file that has gone has no details, but nor has it any under another name.
        fields = (field for file in ranked for field in file.values())
        if not hits and any(isinstance(field, list) and field for field in fields):
            raise KeyError("imageinfo")
        offset = count(onward.get("gsroffset"))
        return Page(hits, onward if offset and offset < _DEPTH else None, hit_count)

    def check(self, reply: Reply, content: dict[str, Any]) -> None:
        if reply.status == 403:
            raise self.error("refused this client (HTTP 403)", _ASK_FOR_CONTACT)
        if reply.status == 429:
            raise LinkError(Outcome.BUSY, "HTTP 429", reply.retry_after or _DEFAULT_WAIT)
        if "error" in content:
            code, said = text(content["error"]["code"]), content["error"].get("info")
            if code.startswith(_PASSING_CODES):
                raise LinkError(Outcome.BUSY, self.quoted(code), reply.retry_after)
            if code != "cirrussearch-offset-too-large":
                what = f"refused the search: {self.quoted(f'{code}: {said}')}"
                raise self.error(what, CHECK_QUERY)

    def _hit(self, file: dict[str, Any]) -> Hit:
        info = file["imageinfo"][0]
        details = info.get("extmetadata") or {}

        def detail(name: str) -> str:
            return _without_markup(text(details.get(name, {}).get("value")))

        return Hit(
            url=text(info.get("thumburl") or info.get("url")),
            source=self.name,
            landing_page=text(info.get("descriptionurl")),
            title=text(file.get("title")).removeprefix("File:"),
            creator=detail("Artist"),
            licence=detail("LicenseShortName"),
            licence_url=detail("LicenseUrl"),
        )


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # not inside a script or a style
            self.pieces.append(data)


def _without_markup(html: str) -> str:
    parser = _Words()
    parser.feed(html)
    parser.close()
    return " ".join("".join(parser.pieces).split())
