"""Planning what is fetched from the web: an order for each concept, and a Flickr collection."""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.settings.concepts import BACKGROUND, Concept
from search_or_label.settings.web import FlickrCollection, Web
from search_or_label.web import collection
from search_or_label.web.gather import BACKGROUND_QUERIES, SOURCES
from search_or_label.web.manifest import MANIFEST_NAME
from search_or_label.web.outages import unfinished_runs
from search_or_label.web.sources.base import Hit, distinct
from search_or_label.web.sources.urls import read_links


def download_orders(layout: Layout, web: Web, concepts: Sequence[Concept]) -> dict[Path, object]:
    """Check the sources' settings, and return each concept's order for the `download` rule.

    The rule runs again when an order changes, so an order holds all that decides its images.
    """
    queries = {concept.key: [concept.query] for concept in concepts}
    queries[BACKGROUND] = list(BACKGROUND_QUERIES)
    former_keys = {concept.key: concept.former_keys for concept in concepts}
    listed = _listed_links(web, layout.root / web.file, concepts) if web.file else {}
    for key in queries:
        # What has been fetched can be used without a key, as on a colleague's machine.
        if not any(_is_fetched(layout, known_as) for known_as in (key, *former_keys.get(key, []))):
            for name in web.fetched_sources:
                SOURCES[name].check_ready(web, queries[key])
    return {
        layout.download_order(key): {
            "queries": queries[key] if web.searches else [],
            "listed": [vars(hit) for hit in listed.get(key, [])],
            "former_keys": former_keys.get(key, []),
            "settings": web.deciding_settings(),
            "unfinished_runs": unfinished_runs(layout.downloads_of(key)),
            "deletions": _deletions(layout, key),
        }
        for key in queries
    }


def fetch_collection(
    layout: Layout, settings: FlickrCollection, concepts: Sequence[Concept], *, dry_run: bool
) -> None:
    """Make sure that the collection is on disk."""
    folder = layout.flickr_collection
    photos, tags = folder / collection.PHOTOS, folder / collection.TAGS
    if dry_run and not tags.exists():
        raise StudyError(
            "The jobs depend on which photos Flickr has, and a dry run fetches nothing. "
            "Run the target `downloads` first."
        )
    if not (dry_run or collection.is_up_to_date(settings, concepts, folder)):
        print(
            f"Fetching the photos from Flickr into {photos}. Ten thousand take over half an hour; "
            "if you stop the run, the next one resumes.",
            file=sys.stderr,
        )
        collection.fetch_collection(settings, concepts, folder)


def _listed_links(web: Web, file: Path, concepts: Sequence[Concept]) -> dict[str, list[Hit]]:
    """The table's links by concept key, as far as they will be tried."""
    links = read_links(file, may_be_relative="urls" in web.base_url)
    names = {concept.key: sorted(concept.label_keys & links.keys()) for concept in concepts}
    if not any(names.values()):
        raise StudyError(
            f"{file}: no row is for a concept of the study, such as '{concepts[0].name}'. "
            f"The rows are for: {', '.join(links)[:120] or 'nothing'}."
        )
    names[BACKGROUND] = [BACKGROUND]
    hits = {key: (hit for name in names[key] for hit in links.get(name, [])) for key in names}
    return {key: list(islice(distinct(hits[key]), web.max_results)) for key in hits}


def _is_fetched(layout: Layout, key: str) -> bool:
    return (layout.downloads_of(key) / MANIFEST_NAME).exists()


def _deletions(layout: Layout, key: str) -> int:
    """A count that rises when the user deletes a concept's downloads to have them fetched afresh.

    Snakemake would not notice by itself, as those files are neither input nor output.
    """
    order = layout.download_order(key)
    so_far = read_json(order)["deletions"] if order.exists() else 0
    is_deleted = layout.downloaded_listing(key).exists() and not _is_fetched(layout, key)
    return so_far + 1 if is_deleted else so_far
