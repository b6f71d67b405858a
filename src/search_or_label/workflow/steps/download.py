"""Fetching web images, and accounting for them."""

import logging
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from search_or_label import hdf5
from search_or_label.files import read_json, write_json
from search_or_label.formats.tables import write_csv
from search_or_label.layout import Layout, web_shard
from search_or_label.library.shards import Listing
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.study.outline import Outline, read_setting
from search_or_label.web.gather import gather
from search_or_label.web.manifest import CREDIT_COLUMNS, MANIFEST_NAME, read_manifest
from search_or_label.web.outcomes import Outcome
from search_or_label.web.sources.base import Hit, Wanted


def download(layout: Layout, concept: str) -> None:
    """Search for one concept's web images, fetch them, and list them as its shard."""
    web, order = read_setting(layout, "web"), read_json(layout.download_order(concept))
    store = layout.downloads_of(concept)
    _inherit(store, map(layout.downloads_of, order["former_keys"]))
    wanted = Wanted(order["queries"], web.max_results, [Hit(**hit) for hit in order["listed"]])
    gathered = gather(wanted, web, store)

    outcomes = gathered.manifest["outcome"].value_counts()
    logging.info("%s: %s", concept, outcomes.to_dict())
    if refused := outcomes.get(Outcome.PRIVATE.value):
        cure = "If they are your own, set `web.allow_private: true`."
        logging.warning(
            "Warning: %s links for '%s' lead to private addresses. %s", refused, concept, cure
        )

    kept = gathered.manifest[gathered.manifest["file"] != ""]
    files = [(store / file).relative_to(layout.root).as_posix() for file in kept["file"]]
    in_folder = Listing.read(layout.listing(web_shard(concept))) if web.folder else Listing()
    listing = Listing(
        images=in_folder.images + files,
        paths=in_folder.paths + files,
        stamps=in_folder.stamps + kept["sha256"].tolist(),
        hits=gathered.hit_count,
    )
    write_json(layout.downloaded_listing(concept), listing.to_json())


def account_for_downloads(layout: Layout) -> None:
    """Count what became of every concept's links, and credit the images that are trained on."""
    names = {concept.key: concept.name for concept in Outline.read(layout).concepts}
    names[BACKGROUND] = BACKGROUND
    links = pd.concat(
        _screened_manifest(layout, key).assign(concept=name) for key, name in names.items()
    )
    counts = links.groupby(["concept", "outcome"], sort=False).size()
    write_csv(layout.download_outcomes, counts.rename("links").reset_index())
    used = links[links["outcome"] == Outcome.KEPT.value]
    write_csv(layout.credits, used[["concept", "image", *CREDIT_COLUMNS]])


def _inherit(store: Path, formers: Iterable[Path]) -> None:
    """Give a renamed concept what was fetched under its former name."""
    for former in formers:
        if former.is_dir() and not any(store.glob("*")):
            former.replace(store)


def _screened_manifest(layout: Layout, concept: str) -> pd.DataFrame:
    """A manifest in which the images that were fetched have the outcome of their screening."""
    manifest = read_manifest(layout.downloads_of(concept) / MANIFEST_NAME)
    images = f"{Layout().downloads_of(concept).as_posix()}/" + manifest["file"]
    screened = hdf5.read_arrays(layout.screened(concept))
    verdicts = images.map(dict(zip(screened["images"], screened["outcomes"], strict=True)))
    # An image that `prepare` could not decode never reached the screening.
    verdicts = verdicts.astype("str").fillna(Outcome.NOT_AN_IMAGE.value)
    was_fetched = manifest["outcome"] == Outcome.KEPT.value
    return manifest.assign(image=images, outcome=manifest["outcome"].mask(was_fetched, verdicts))
