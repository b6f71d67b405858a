"""From a concept's queries to its images on disk: search, download, and account for it all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.study.config.web import Fetching, Web
from search_or_label.study.download_layout import MANIFEST_NAME
from search_or_label.study.tables import write_csv
from search_or_label.web.client import Client
from search_or_label.web.downloader import download_all
from search_or_label.web.journal import Journal
from search_or_label.web.manifest import build_manifest, is_allowed
from search_or_label.web.outcomes import PASSING, Outcome
from search_or_label.web.sources.base import Hit, Wanted, interleaved
from search_or_label.web.sources.registry import SOURCES
from search_or_label.web.store import Store

# The search model's negatives. The list is fixed, so that no concept's model depends on another.
BACKGROUND_QUERIES = (
    *("landscape", "street", "room", "people", "food", "animal", "plant", "building", "vehicle"),
    *("water", "sport", "night", "market", "tool", "artwork", "festival", "village", "snow"),
    *("clothing", "work"),
)
# How many further runs try again, unasked, the links that failed for passing reasons.
EXTRA_RUNS = 2
_FEWEST_IN_AN_OUTAGE = 5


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
            for name in web.source
            if name != "folder"
        ]
        found = [source.find(wanted) for source in sources]
        hits = interleaved(each.hits for each in found)[: wanted.limit]
        manifest = fetch(hits, client, web.licences, folder)
    # Counts from different services cannot be compared, so one of them speaks for every concept.
    speaker = max(range(len(sources)), key=lambda i: sources[i].counting)
    return Gathered(manifest, found[speaker].hit_count)


def fetch(
    hits: Sequence[Hit], client: Client, licences: Sequence[str], folder: Path
) -> pd.DataFrame:
    """Download the hits that the licences allow, and write and return their manifest.

    Raises StudyError if most of them fail for passing reasons: a model of the few that came
    would say more about the network than about the concept.
    """
    store = Store(folder)
    download_all((hit.url for hit in hits if is_allowed(hit, licences)), store, client)
    manifest = build_manifest(hits, store, licences)
    write_csv(folder / MANIFEST_NAME, manifest)
    _judge_failures(manifest, folder)
    return manifest


def _judge_failures(manifest: pd.DataFrame, folder: Path) -> None:
    """Ask for another run if it may do better, and stop this one if most links failed."""
    outcomes = Counter(map(Outcome, manifest["outcome"]))
    tried = outcomes.total() - outcomes[Outcome.LICENCE]
    failed = sum(outcomes[outcome] for outcome in PASSING)
    most = max(tried // 2 + 1, _FEWEST_IN_AN_OUTAGE)
    if outcomes[Outcome.BUSY] >= most or (failed >= most and not outcomes[Outcome.KEPT]):
        raise _outage(manifest, tried, folder)
    # An old list has links that stay unreachable, so after a few runs the others have to do.
    if unfinished_runs(folder) < EXTRA_RUNS and (outcomes[Outcome.BUSY] or failed > tried / 10):
        _unfinished_runs(folder).append({"failed": failed, "of": tried})
        if failed >= most:
            raise _outage(manifest, tried, folder)


def unfinished_runs(folder: Path) -> int:
    """How many runs left links that are worth trying again. A rise calls for another run."""
    return len(_unfinished_runs(folder).read())


def _unfinished_runs(folder: Path) -> Journal:
    return Journal(folder / "unfinished.jsonl")


def _outage(manifest: pd.DataFrame, tried: int, folder: Path) -> StudyError:
    failures = manifest[manifest["outcome"].isin(list(PASSING))]
    first = failures.iloc[0]
    return StudyError(
        f"{len(failures)} of {tried} downloads for '{folder.name}' failed for reasons that may "
        f"pass, such as: {first['outcome']} ({first['detail']}) at {first['url'][:100]!r}. "
        f"Check the network or wait, then run again; what was fetched is kept. "
        f"{folder / 'attempts.jsonl'} lists every attempt."
    )
