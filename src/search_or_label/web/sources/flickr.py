"""Flickr: consumer photos, searched by their text or by one tag."""

from typing import Any
from urllib.parse import quote

from search_or_label.settings.web import Fetching
from search_or_label.web.licences import describe, licence_code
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

_DEPTH = 4000  # later pages repeat earlier ones, with no error
_PAGE_SIZE = 500
_SIZES = ("url_m", "url_z", "url_n", "url_c", "url_s")  # 500, 640, 320, 800 and 240 pixels
_KEY = "FLICKR_API_KEY"
_SET_KEY = f"Put a valid key in the variable {_KEY}; Flickr issues them to Pro accounts."
_BAD_KEY = 100
_PASSING_CODES = {0, 10, 105, 201}

_VERSION_2 = ("by-nc-sa", "by-nc", "by-nc-nd", "by", "by-sa", "by-nd")
_VERSION_4 = ("by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd")
_LICENCES: dict[int | None, tuple[str, str]] = {
    0: ("All rights reserved", ""),
    **{number: describe(code, "2.0") for number, code in enumerate(_VERSION_2, 1)},
    7: ("No known copyright restrictions", ""),
    8: ("United States government work", ""),
    9: describe("cc0", "1.0"),
    10: describe("pdm", "1.0"),
    **{number: describe(code, "4.0") for number, code in enumerate(_VERSION_4, 11)},
}


class Flickr(Service):
    name = "flickr"
    title = "Flickr"
    default_base_url = "https://api.flickr.com"
    secret_variables = (_KEY,)
    counting = Counting.ALWAYS

    @classmethod
    def lacks(cls, settings: Fetching) -> str:
        return "" if secret(_KEY) else f"needs a key. {_SET_KEY}"

    def condition(self, query: str) -> dict[str, str]:
        """The parameters that say which photos match."""
        return {"text": query}

    def page(self, query: str, cursor: Any) -> Page:
        number = cursor or 1
        parameters = {
            "method": "flickr.photos.search",
            "api_key": secret(_KEY),
            "format": "json",
            "nojsoncallback": 1,
            **self.condition(query),
            "sort": "relevance",
            "media": "photos",
            "safe_search": 1,
            "extras": ",".join(("license", "owner_name", "tags", *_SIZES)),
            "per_page": _PAGE_SIZE,
            "page": number,
        }
        if allowed := self.settings.licences:
            ids = (id_ for id_, (name, _) in _LICENCES.items() if licence_code(name) in allowed)
            parameters["license"] = ",".join(map(str, ids))
        path = "/" if self.base_url.endswith("/services/rest") else "/services/rest/"
        photos = self.ask(path, parameters)["photos"]
        pages = count(photos.get("pages"))
        more = number * _PAGE_SIZE < _DEPTH and (pages is None or number < pages)
        hits = [self._hit(photo) for photo in listed(photos["photo"])]
        return Page(hits, number + 1 if more else None, count(photos.get("total")))

    def check(self, reply: Reply, content: dict[str, Any]) -> None:
        photos = content.get("photos", {})
        if count(photos.get("page")) == 1 and count(photos.get("total")) and not photos["photo"]:
            raise LinkError(Outcome.BUSY, "it counted matches but listed none")
        if content.get("stat") != "fail":
            return
        code, said = count(content.get("code")), self.quoted(content.get("message"))
        if code in _PASSING_CODES:
            raise LinkError(Outcome.BUSY, f"error {code}, {said}", reply.retry_after)
        cure = _SET_KEY if code == _BAD_KEY else CHECK_QUERY
        raise self.error(f"refused the search: error {code}, {said}", cure)

    def _hit(self, photo: dict[str, Any]) -> Hit:
        owner, id_ = quote(text(photo["owner"]), safe="@"), quote(text(photo["id"]), safe="")
        licence, licence_url = _LICENCES.get(count(photo.get("license")), ("", ""))
        return Hit(
            url=next((text(photo[size]) for size in _SIZES if photo.get(size)), ""),
            source="flickr",
            landing_page=f"https://www.flickr.com/photos/{owner}/{id_}",
            title=text(photo.get("title")),
            creator=text(photo.get("ownername") or photo["owner"]),
            licence=licence,
            licence_url=licence_url,
            tags=text(photo.get("tags")),
        )


class FlickrByTag(Flickr):
    """The photos whose owners gave them a tag."""

    name = "flickr-tag"

    def condition(self, query: str) -> dict[str, str]:
        return {"tags": as_flickr_tag(query)}


def as_flickr_tag(words: str) -> str:
    """A tag as Flickr stores it: "Brooklyn Bridge" becomes "brooklynbridge"."""
    return "".join(filter(str.isalnum, words.lower()))
