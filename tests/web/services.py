"""Stand-ins for the search services, with the oddities that their documentation and users report.

Each has `matches` results for any query, and links only to loopback servers of the test's own.
"""

import json
import math
import random
import re
from urllib.parse import quote

from tests.web.stand_in import Answer, StandIn, as_json, busy, html_page, notice, picture, redirect

CONTACT = "operator@example.org"
KEYS = {
    "FLICKR_API_KEY": "flickr-key-0123",
    "OPENVERSE_CLIENT_ID": "openverse-id-4567",
    "OPENVERSE_CLIENT_SECRET": "openverse-secret-89ab",
}


class Service(StandIn):
    search_path = ""

    def __init__(self, images, matches=100):
        super().__init__()
        self.images = images
        self.matches = matches
        self.routes[self.search_path] = self.search

    def searches(self):
        return [request.query for request in self.requests if request.path == self.search_path]

    def link(self, query, number):
        return f"{self.images.url}/img/{quote(query)}/{number}.jpg"


class Commons(Service):
    search_path = "/w/api.php"
    widths = (20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840)
    thumbnails_a_reply = 50
    depth = 10_000
    gone = frozenset()

    def link(self, query, number, width=330):
        host = self if number % 2 else self.images
        return f"{host.url}/img/{quote(query)}/{number}/{width}px?utm_source=commons"

    def otherwise(self, request):
        width = re.search(r"(\d+)px$", request.path)
        is_off_step = width and int(width[1]) not in self.widths
        return html_page(400) if is_off_step else super().otherwise(request)

    def search(self, request):
        asked = request.query
        if not re.fullmatch(r"\S+/\S+ \(.*(@|://).*\) \S+/\S+", request.headers["User-Agent"]):
            return Answer(b"Please set a user-agent and respect our robot policy", 403)
        start = int(asked.get("gsroffset", 0))
        if start >= self.depth:
            return as_json({"error": {"code": "cirrussearch-offset-too-large", "info": "Too deep"}})
        end = min(start + int(asked.get("gsrlimit", 10)), self.matches)
        done = int(asked.get("iicontinue", start))
        detailed = range(done, min(done + self.thumbnails_a_reply, end))
        pages = [self._page(asked, n, n in detailed) for n in range(start, end)]
        random.Random(start).shuffle(pages)
        found = {"pages": pages} if pages else {}
        if asked.get("gsrinfo") == "totalhits":
            found["searchinfo"] = {"totalhits": self.matches}
        reply = {"query": found} if found else {}
        if detailed.stop < end:
            onward = {"iicontinue": detailed.stop, "gsroffset": start, "continue": "gsroffset||"}
            return as_json(reply | {"continue": onward})
        if end < self.matches:
            reply["continue"] = {"gsroffset": end, "continue": "gsroffset||"}
        return as_json(reply | {"batchcomplete": True})

    def _page(self, asked, number, detailed):
        page = {"pageid": 900_000 - number, "title": f"File:{number}.jpg", "index": number + 1}
        if number in self.gone or not detailed:
            return page | {"imagerepository": ""}
        query = asked["gsrsearch"].removeprefix("filetype:bitmap ")
        width = next(step for step in self.widths if step >= int(asked["iiurlwidth"]))
        artist = f'<a href="/wiki/User:U"><b>User</b> {number}</a> &amp; co<script>x()</script>'
        licence = ("CC BY-SA 4.0", "Public domain", "GFDL")[number % 3]
        details = {"Artist": {"value": artist}, "LicenseShortName": {"value": licence}}
        info = {
            "url": f"{self.url}/original/{number}",
            "thumburl": self.link(query, number, width),
            "descriptionurl": f"{self.url}/wiki/{number}",
            "extmetadata": details if number % 10 != 9 else [],
        }
        return page | {"imagerepository": "local", "imageinfo": [info]}


class Openverse(Service):
    search_path = "/v1/images/"
    dead = frozenset()

    def __init__(self, images, matches=100):
        super().__init__(images, matches)
        self.tokens = []
        self.routes["/v1/auth_tokens/token/"] = self.issue_token

    def issue_token(self, request):
        given = (request.query.get("client_id"), request.query.get("client_secret"))
        if given != (KEYS["OPENVERSE_CLIENT_ID"], KEYS["OPENVERSE_CLIENT_SECRET"]):
            return as_json({"error": f"invalid_client {given}"}, 401)
        self.tokens.append(f"token-{len(self.requests)}")
        return as_json({"access_token": self.tokens[-1], "expires_in": 36000})

    def search(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        page, size = int(request.query["page"]), int(request.query["page_size"])
        if token and token not in self.tokens:
            return as_json({"detail": "Incorrect authentication credentials."}, 401)
        if size > (largest := 50 if token else 20):
            return as_json({"detail": f"page_size may not exceed {largest} for this level"}, 401)
        if page * size > 240:
            return as_json({"detail": "pagination depth may not exceed 240 for this level"}, 401)
        numbers = range((page - 1) * size, min(page * size, self.matches))
        results = [self._result(request.query["q"], n) for n in numbers if n not in self.dead]
        pages = min(math.ceil(self.matches / size), 240 // size)
        counts = {"result_count": min(self.matches, 240), "page_count": pages}
        return as_json(counts | {"page": page, "page_size": size, "results": results})

    def _result(self, query, number):
        is_huge, is_sparse = number == 4, number % 2
        return {
            "url": self.link(query, number),
            "thumbnail": f"{self.url}/thumb/{number}",
            "foreign_landing_url": f"{self.url}/page/{number}",
            "title": None if is_sparse else f"Photo {number}",
            "creator": None if is_sparse else f"User {number}",
            "width": None if is_sparse else 6000 if is_huge else 1024,
            "license": ("by-sa", "cc0", "by-nc")[number % 3],
            "license_version": "4.0",
            "license_url": None,
        }


class Flickr(Service):
    search_path = "/services/rest/"
    total = staticmethod(int)
    always_wraps = False
    depth = 4000
    without_sizes = frozenset()

    def remove(self, query, number):
        self.images.routes[f"/img/{query}/{number}.jpg"] = redirect("/photo_unavailable_m.png")
        self.images.routes["/photo_unavailable_m.png"] = Answer(notice())

    def throttle_images(self, after):
        def image(request):
            return busy() if len(self.images.requests) > after else Answer(picture(request.path))

        self.images.otherwise = image

    def search(self, request):
        asked = request.query
        if asked.get("api_key") != KEYS["FLICKR_API_KEY"]:
            message = f"Invalid API Key ({asked.get('api_key')})"
            return as_json({"stat": "fail", "code": 100, "message": message})
        size, page = int(asked["per_page"]), int(asked["page"])
        start = min((page - 1) * size, self.depth - size)
        photos = [self.photo(asked, n) for n in range(start, min(start + size, self.matches))]
        counts = {"pages": math.ceil(self.matches / size), "total": self.total(self.matches)}
        body = json.dumps({"stat": "ok", "photos": {"page": page, "photo": photos} | counts})
        wraps = self.always_wraps or "nojsoncallback" not in asked
        return Answer((f"jsonFlickrApi({body})" if wraps else body).encode())

    def photo(self, asked, number):
        query = asked.get("text") or asked["tags"]
        size = "url_m" if number % 2 else "url_n"
        return {
            "id": f"{sum(query.encode())}{number:05}",
            "owner": "12@N00",
            "ownername": f"User {number}",
            "title": f"Photo {number}",
            "license": ("12", 9, "0")[number % 3],
            "tags": f"{query} nyc =2006",
        } | ({} if number in self.without_sizes else {size: self.link(query, number)})


class Searxng(Service):
    search_path = "/search"
    formats = ("html", "json")
    failed_engines = (("suspended", "CAPTCHA"),)

    def search(self, request):
        if request.query["format"] not in self.formats:
            return html_page(403)
        start = (int(request.query["pageno"]) - 1) * 30
        numbers = range(start, min(start + 35, self.matches))  # pages overlap
        results = [self._result(request.query["q"], number) for number in numbers]
        failed = self.failed_engines if self.matches else []
        return as_json({"results": results, "unresponsive_engines": failed})

    def _result(self, query, number):
        link = self.link(query, number)
        sources = [
            {"img_src": link},
            {"img_src": link.removeprefix("http:")},
            {"img_src": "data:image/gif;base64,R0lGOD", "thumbnail_src": link},
            {"img_src": "", "thumbnail_src": link},
        ]
        return {"url": f"{self.url}/page/{number}", "engine": "pictures", **sources[number % 4]}


SERVICES = {"commons": Commons, "openverse": Openverse, "flickr": Flickr, "searxng": Searxng}
