"""SearXNG: general web search through the user's own instance."""

from typing import Any

from search_or_label.web.sources.base import Hit
from search_or_label.web.sources.service import CHECK_QUERY, Page, Service, listed, text
from search_or_label.web.transport import Reply


class Searxng(Service):
    name = "searxng"
    title = "SearXNG"
    cure_for_waiting = "If the instance's limiter is on, set `server.limiter: false`."

    def page(self, query: str, cursor: Any) -> Page:
        number, last_engines = cursor or (1, [])
        parameters = {
            "q": query,
            "format": "json",
            "categories": "images",
            "safesearch": 1,
            "pageno": number,
        }
        content = self.ask("" if self.base_url.endswith("/search") else "/search", parameters)
        results = listed(content["results"])
        if not results:
            # Failed engines give an empty page too. An instance nearly always has a few, so a
            # later page is doubted only if they are the very ones that filled the page before.
            failed = {text(name): why for name, why, *_ in content.get("unresponsive_engines", [])}
            if failed and failed.keys() >= set(last_engines):
                raise self.error(
                    f"found nothing because its engines failed: {self.quoted(failed)}",
                    "Run again when they have recovered, or disable them in its settings.yml.",
                )
            return Page([], None)
        engines = sorted({text(result.get("engine")) for result in results} - {""})
        return Page([self._hit(result) for result in results], [number + 1, engines])

    def check(self, reply: Reply, content: dict[str, Any]) -> None:
        if reply.status == 403:
            cure = "Add `json` to `search.formats` in the instance's settings.yml."
            raise self.error("refused to answer in JSON (HTTP 403)", cure)
        if reply.status == 400:
            what = f"refused the search: {self.quoted(content.get('error'))}"
            raise self.error(what, CHECK_QUERY)

    def _hit(self, result: dict[str, Any]) -> Hit:
        # An inline image can be long, and is no link.
        links = (text(result.get(key)) for key in ("img_src", "thumbnail_src"))
        link = next((link for link in links if link and not link.startswith("data:")), "")
        page = text(result.get("url"))
        if link.startswith("//"):  # it takes the scheme of the page that it is on
            link = ("http:" if page.startswith("http:") else "https:") + link
        return Hit(
            url=link,
            source=self.name,
            landing_page=page,
            title=text(result.get("title")),
            creator=text(result.get("author")),
        )
