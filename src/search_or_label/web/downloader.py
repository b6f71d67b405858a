"""Fetch a list of links into a store, skipping those that are already settled."""

import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Semaphore

from search_or_label.web.client import Client
from search_or_label.web.outcomes import PASSING, LinkError, Outcome
from search_or_label.web.pictures import modest_copy, names_a_placeholder
from search_or_label.web.store import Attempt, Store
from search_or_label.web.transport import too_large

THREADS = 16
# A large image takes hundreds of megabytes while it is decoded.
_DECODING = Semaphore(2)
_OPT_OUT = re.compile(r"\bno(image)?ai\b", re.IGNORECASE)


def download_all(urls: Iterable[str], store: Store, client: Client) -> None:
    """Try every link that has no final outcome yet, and record what becomes of it."""
    wanted = _unsettled(list(dict.fromkeys(urls)), store, client.max_bytes)
    pool = ThreadPoolExecutor(THREADS)
    try:
        list(pool.map(partial(_download, store=store, client=client), _in_turn(wanted, store)))
    finally:
        pool.shutdown(cancel_futures=True)


def _unsettled(urls: list[str], store: Store, max_bytes: int) -> list[str]:
    latest = {url: attempts[-1] for url in urls if (attempts := store.attempts(url))}

    def is_final(attempt: Attempt) -> bool:
        if attempt.outcome is Outcome.KEPT:
            return (store.folder / attempt.file).exists()
        if attempt.outcome is Outcome.TOO_LARGE and attempt.detail.endswith("MB"):
            return attempt.detail == too_large(max_bytes).detail  # unless the cap has changed
        return attempt.outcome not in {*PASSING, Outcome.PRIVATE, Outcome.NOT_AN_IMAGE}

    return [url for url in urls if url not in latest or not is_final(latest[url])]


def _in_turn(urls: list[str], store: Store) -> list[str]:
    """Order links so that untried ones go first, and one slow host does not hold every thread."""
    queued: Counter[str] = Counter()
    place = {}
    for url in urls:
        host = url.partition("//")[2].partition("/")[0]
        queued[host] += 1
        place[url] = (len(store.attempts(url)), queued[host])
    return sorted(urls, key=place.__getitem__)


def _download(url: str, store: Store, client: Client) -> None:
    try:
        download = client.download(url, on_failure=partial(store.note_failure, url))
        if names_a_placeholder(download.url):
            raise LinkError(Outcome.PLACEHOLDER, "named as one")
        if _OPT_OUT.search(download.reply.headers.get("X-Robots-Tag", "")):
            raise LinkError(Outcome.OPTED_OUT, "X-Robots-Tag forbids training")
        with _DECODING:
            image, suffix = modest_copy(download.reply.body)
    except LinkError as failure:
        store.note_failure(url, failure)
    else:
        store.keep(url, download.reply.body, image, suffix)
