"""From a concept's queries to its images on disk: search, download, and account for it all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from search_or_label.formats.tables import write_csv
from search_or_label.settings.web import Fetching, Web
from search_or_label.web.client import Client
from search_or_label.web.downloader import download_all
from search_or_label.web.manifest import MANIFEST_NAME, build_manifest, is_allowed
from search_or_label.web.outages import judge_failures
from search_or_label.web.sources.base import Hit, Source, Wanted, interleaved
from search_or_label.web.sources.commons import Commons
from search_or_label.web.sources.flickr import Flickr
from search_or_label.web.sources.openverse import Openverse
from search_or_label.web.sources.searxng import Searxng
from search_or_label.web.sources.urls import UrlTable
from search_or_label.web.store import Store

SOURCES: dict[str, type[Source]] = {
    "commons": Commons,
    "flickr": Flickr,
    "openverse": Openverse,
    "searxng": Searxng,
    "urls": UrlTable,
}

# The search model's negatives. The list is fixed, so that no concept's model depends on another.
BACKGROUND_QUERIES = (
    *("landscape", "street", "room", "people", "food", "animal", "plant", "building", "vehicle"),
    *("water", "sport", "night", "market", "tool", "artwork", "festival", "village", "snow"),
    *("clothing", "work"),
)


@dataclass(frozen=True)
class Gathered:
    """A concept's manifest, and its hit count where a source gave a true one."""

    manifest: pd.DataFrame
    hit_count: int | None


def open_client(settings: Fetching, folder: Path) -> Client:
    """A client that shares its limits with those of the folders beside `folder`."""
    return Client(settings, folder.parent / ".hosts")


def gather(wanted: Wanted, web: Web, folder: Path) -> Gathered:
    """Search every source and download what they find into `folder`, resuming earlier work."""
    with open_client(web, folder) as client:
        sources = [
            SOURCES[name](web, web.base_url.get(name), client, folder)
            for name in web.fetched_sources
        ]
        found = [source.find(wanted) for source in sources]
        hits = interleaved(search.hits for search in found)[: wanted.limit]
        manifest = fetch(hits, client, web.licences, folder)
    # Counts from different services cannot be compared, so one of them speaks for every concept.
    best_counter = max(range(len(sources)), key=lambda i: sources[i].counting)
    return Gathered(manifest, found[best_counter].hit_count)


def fetch(
    hits: Sequence[Hit], client: Client, licences: Sequence[str], folder: Path
) -> pd.DataFrame:
    """Download the hits that the licences allow, and write and return their manifest.

    Raises StudyError if most of them fail for reasons that may pass.
    """
    store = Store(folder)
    download_all((hit.url for hit in hits if is_allowed(hit, licences)), store, client)
    manifest = build_manifest(hits, store, licences)
    write_csv(folder / MANIFEST_NAME, manifest)
    judge_failures(manifest, folder)
    return manifest
