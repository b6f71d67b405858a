"""A table of links that the user found in some other way."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.formats.tables import read_table, require_filled
from search_or_label.settings.concepts import name_key
from search_or_label.web.sources.base import Found, Hit, Source, Wanted, distinct

_CREDIT_COLUMNS = ("landing_page", "title", "creator", "licence", "licence_url")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)


class UrlTable(Source):
    name = "urls"

    def find(self, wanted: Wanted) -> Found:
        hits = distinct(map(self._completed, wanted.listed))
        return Found(list(hits)[: wanted.limit])

    def _completed(self, hit: Hit) -> Hit:
        if self.base_url and not _HAS_SCHEME.match(hit.url):
            return replace(hit, url=f"{self.base_url}/{hit.url.lstrip('/')}")
        return hit


def read_links(path: Path, may_be_relative: bool = False) -> dict[str, list[Hit]]:
    """Read a table of `concept,url` into each concept's links, by its name's matching form."""
    table = read_table(path, ("concept", "url"), (*_CREDIT_COLUMNS, "license", "license_url"))
    for column in ("licence", "licence_url"):
        if column not in table:
            table = table.rename(columns={column.replace("licence", "license"): column})
    require_filled(table, "concept", path)
    table = table[table["url"] != ""]
    if not (may_be_relative or table["url"].str.match("https?://", case=False).any()):
        raise StudyError(f"{path}: no row has a 'url' that starts with http:// or https://.")
    columns = [column for column in ("url", *_CREDIT_COLUMNS) if column in table]
    links = defaultdict(list)
    for concept, *cells in table[["concept", *columns]].to_numpy().tolist():
        fields = dict(zip(columns, cells, strict=True))
        links[name_key(concept)].append(Hit(source=UrlTable.name, **fields))
    return dict(links)
