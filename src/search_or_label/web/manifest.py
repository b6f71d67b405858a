"""The account of one concept's links: what was found, kept and dropped, and why."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from search_or_label.formats.tables import read_table
from search_or_label.web.licences import licence_code
from search_or_label.web.outcomes import Outcome
from search_or_label.web.pictures import is_mostly_blank
from search_or_label.web.sources.base import Hit
from search_or_label.web.store import Attempt, Store

MANIFEST_NAME = "manifest.csv"
CREDIT_COLUMNS = ["source", "url", "landing_page", "title", "creator", "licence", "licence_url"]
COLUMNS = ["rank", *CREDIT_COLUMNS, "sha256", "file", "outcome", "detail", "attempts"]

# So many different links do not lead to the same bytes by way of people copying a photo.
_LINKS_TO_A_PLACEHOLDER = 5


def is_allowed(hit: Hit, licences: Collection[str]) -> bool:
    """Whether a hit passes the licence filter. An unknown licence passes only an empty filter."""
    return not licences or licence_code(hit.licence) in licences


def build_manifest(hits: Sequence[Hit], store: Store, licences: Collection[str]) -> pd.DataFrame:
    """One row for each hit, in rank order. `file` is filled in for the images that are kept.

    Duplicates are judged here, by rank, so the order in which downloads ended plays no part.
    """
    tries = [store.attempts(hit.url) if is_allowed(hit, licences) else [] for hit in hits]
    copies = Counter(attempts[-1].file for attempts in tries if attempts and attempts[-1].file)
    placeholders = {
        file
        for file, links in copies.items()
        if links >= _LINKS_TO_A_PLACEHOLDER or (links > 1 and is_mostly_blank(store.folder / file))
    }
    first_rank: dict[str, int] = {}
    rows = []
    for rank, (hit, attempts) in enumerate(zip(hits, tries, strict=True), 1):
        last = attempts[-1] if attempts else Attempt(hit.url, "", Outcome.LICENCE)
        outcome, detail = last.outcome, last.detail
        if last.file in placeholders:
            outcome, detail = Outcome.PLACEHOLDER, f"sent for {copies[last.file]} different links"
        elif last.file and first_rank.setdefault(last.file, rank) != rank:
            outcome, detail = Outcome.DUPLICATE, f"of rank {first_rank[last.file]}"
        rows.append(
            vars(hit)
            | {
                "rank": rank,
                "sha256": last.sha256,
                "file": last.file if outcome is Outcome.KEPT else "",
                "outcome": outcome.value,
                "detail": detail,
                "attempts": "; ".join(map(_in_words, attempts)),
            }
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def read_manifest(path: Path) -> pd.DataFrame:
    """Read a manifest back, with every column as text."""
    required = ("rank", "outcome")
    return read_table(path, required, [name for name in COLUMNS if name not in required])


def _in_words(attempt: Attempt) -> str:
    what = "fetched" if attempt.outcome is Outcome.KEPT else attempt.outcome
    return f"{attempt.time} {what}" + (f" ({attempt.detail})" if attempt.detail else "")
