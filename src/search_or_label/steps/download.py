"""Search for one concept's web images, fetch them, and list them as its shard."""

import logging
from pathlib import Path

from search_or_label.files import read_json
from search_or_label.study import download_layout, layout
from search_or_label.study.plan import Listing, read_setting
from search_or_label.web.gather import gather
from search_or_label.web.outcomes import Outcome
from search_or_label.web.sources.base import Hit, Wanted


def run(concept: str) -> None:
    web, order = read_setting("web"), read_json(download_layout.order(concept))
    store = download_layout.store(concept)
    _inherit(store, order["former_keys"])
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
    files = [(store / file).as_posix() for file in kept["file"]]
    own = Listing.read(layout.listing(layout.web_shard(concept))) if web.folder else Listing()
    stamps = own.stamps + kept["sha256"].tolist()
    listing = Listing(own.images + files, own.paths + files, stamps, gathered.hit_count)
    listing.write(layout.downloaded_listing(concept))


def _inherit(store: Path, former_keys: list[str]) -> None:
    """Give a renamed concept what was fetched under its former name."""
    for former in map(download_layout.store, former_keys):
        if former.is_dir() and not any(store.glob("*")):
            former.replace(store)
