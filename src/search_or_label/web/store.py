"""What has been fetched for one concept: the images, and a journal of every attempt."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from search_or_label.files import written_whole
from search_or_label.web.journal import Journal
from search_or_label.web.outcomes import LinkError, Outcome


@dataclass(frozen=True)
class Attempt:
    """One try at one link. `sha256` is of the bytes received, and `file` lies in the store."""

    url: str
    time: str
    outcome: Outcome
    detail: str = ""
    sha256: str = ""
    file: str = ""


class Store:
    """One folder of downloads, keyed by URL; safe to share between threads.

    An image is on disk before the journal says so. A kill therefore loses only the downloads
    that were under way.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = Journal(folder / "attempts.jsonl")
        self._attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
        for record in self._journal.read():
            attempt = Attempt(**record | {"outcome": Outcome(record["outcome"])})
            self._attempts[attempt.url].append(attempt)

    def attempts(self, url: str) -> list[Attempt]:
        """Every try at a link, oldest first."""
        return self._attempts.get(url, [])

    def keep(self, url: str, received: bytes, image: bytes, suffix: str) -> None:
        """Store an image, under a name that comes from its content and never from the reply."""
        sha256 = hashlib.sha256(received).hexdigest()
        file = f"images/{sha256[:20]}{suffix}"
        with written_whole(self.folder / file) as partial:
            partial.write_bytes(image)
        self._record(Attempt(url, _now(), Outcome.KEPT, sha256=sha256, file=file))

    def note_failure(self, url: str, failure: LinkError) -> None:
        """Record a try that came to nothing."""
        self._record(Attempt(url, _now(), failure.outcome, failure.detail))

    def _record(self, attempt: Attempt) -> None:
        self._journal.append(vars(attempt))
        self._attempts[attempt.url].append(attempt)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
