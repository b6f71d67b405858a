"""Every source, by the name that a study's config gives it."""

from search_or_label.web.sources.base import Source
from search_or_label.web.sources.commons import Commons
from search_or_label.web.sources.flickr import Flickr
from search_or_label.web.sources.openverse import Openverse
from search_or_label.web.sources.searxng import Searxng
from search_or_label.web.sources.urls import UrlTable

SOURCES: dict[str, type[Source]] = {
    "commons": Commons,
    "flickr": Flickr,
    "openverse": Openverse,
    "searxng": Searxng,
    "urls": UrlTable,
}
