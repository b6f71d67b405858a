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
from search_or_label.web.store import Store
from search_or_label.web.transport import too_large

THREADS = 16
# A large image takes hundreds of megabytes while it is decoded.
_DECODING = Semaphore(2)
_OPT_OUT = re.compile(r"\bno(image)?ai\b", re.IGNORECASE)


def download_all(urls: Iterable[str], store: Store, client: Client) -> None:
    """Try every link that has no final outcome yet, and record what becomes of it."""
    wanted = [url for url in dict.fromkeys(urls) if not _is_settled(url, store, client)]
    pool = ThreadPoolExecutor(THREADS)
    try:
        list(pool.map(partial(_download, store=store, client=client), _in_turn(wanted, store)))
    finally:
        pool.shutdown(cancel_futures=True)


def _is_settled(url: str, store: Store, client: Client) -> bool:
    if not store.attempts(url):
        return False
    last = store.attempts(url)[-1]
    if last.outcome is Outcome.KEPT:
        return (store.folder / last.file).exists()
    if last.outcome is Outcome.TOO_LARGE and last.detail.endswith("MB"):
        return last.detail == too_large(client.max_bytes).detail  # unless the cap has changed
    return last.outcome not in PASSING and last.outcome is not Outcome.PRIVATE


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
        if download.url != url and names_a_placeholder(download.url):
            raise LinkError(Outcome.PLACEHOLDER, "redirected to a placeholder")
        if _OPT_OUT.search(download.reply.headers.get("X-Robots-Tag", "")):
            raise LinkError(Outcome.OPTED_OUT, "X-Robots-Tag forbids training")
        with _DECODING:
            image, suffix = modest_copy(download.reply.body)
    except LinkError as failure:
        store.note_failure(url, failure)
    else:
        store.keep(url, download.reply.body, image, suffix)
