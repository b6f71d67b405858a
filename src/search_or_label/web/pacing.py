"""Per-host limits on rate and concurrency, shared between processes through lock files.

The system releases a lock when its holder dies, so a killed job leaves nothing to clean up.
Where there are no locks, jobs still share each host's clock, but not its limit on connections.
"""

import hashlib
import math
import os
import random
import re
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from search_or_label.locking import lock
from search_or_label.web.guard import parse_link

# A host that asks for a longer pause is left for a later run.
LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Limit:
    """How hard one host may be worked."""

    per_second: float
    connections: int
    bytes_per_second: float = math.inf


# What the services publish, or else a cautious guess. Hosts that match one pattern share a limit.
PUBLISHED = {
    r"api\.openverse\.org/v1/images/[^/?]+/thumb/": Limit(140 / 60, 2),
    r"api\.openverse\.org/": Limit(19 / 60, 1),
    r"commons\.wikimedia\.org/": Limit(3, 1),
    r"(upload|thumb)\.wikimedia\.org/": Limit(10, 2, bytes_per_second=25e6 / 8),
    r"(api|www)\.flickr\.com/": Limit(1, 1),
    r"[\w.]+\.static\.?flickr\.com/": Limit(5, 2),
}


def limit_for(url: str, ceiling: Limit) -> tuple[str, Limit]:
    """Name the group of links that share a URL's limit, and give that limit."""
    link = parse_link(url)
    for pattern, published in PUBLISHED.items():
        if re.match(pattern, f"{link.host}{link.path or '/'}"):
            return pattern, Limit(
                min(published.per_second, ceiling.per_second),
                min(published.connections, ceiling.connections),
                published.bytes_per_second,
            )
    return str(link.netloc), ceiling


class Host:
    """The queue for one host."""

    def __init__(self, folder: Path, name: str, limit: Limit) -> None:
        self.limit = limit
        self._stem = str(folder / hashlib.sha256(name.encode()).hexdigest()[:16])
        self._threads = threading.Semaphore(limit.connections)
        self._clock_lock = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until a request may start, and count it as open while the block runs."""
        with self._threads, self._connection():
            wait = self._claim_start()
            while wait > 0:
                time.sleep(wait)
                wait = self._claim_start()
            yield

    def pause(self, seconds: float) -> None:
        """Keep every job from starting a request for this long."""
        with self._clock_lock, _locked(self._stem) as clock:
            _write(clock, max(_read(clock), time.time() + min(seconds, LONGEST_WAIT)))

    def charge(self, size: int) -> None:
        """Delay the next request by the time that so many bytes take at the permitted bandwidth."""
        if seconds := size / self.limit.bytes_per_second:
            with self._clock_lock, _locked(self._stem) as clock:
                _write(clock, max(_read(clock), time.time()) + seconds)

    def _claim_start(self) -> float:
        """Take the next start time if it has come; otherwise return the seconds until it does."""
        interval = 1 / self.limit.per_second
        with self._clock_lock, _locked(self._stem) as clock:
            now = time.time()
            wait = _read(clock) - now
            # Further ahead than any job would have set it, the clock itself has been changed.
            if 0 < wait <= LONGEST_WAIT + interval:
                return wait
            _write(clock, now + interval)
            return 0

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Hold a free slot, or else wait for one. Starting at random spreads those who wait."""
        first = random.randrange(self.limit.connections)
        slots = [*range(first, self.limit.connections), *range(first)]
        with ExitStack() as held:
            for slot in slots:
                try:
                    held.enter_context(_locked(f"{self._stem}.{slot}", wait=slot == slots[-1]))
                    break
                except BlockingIOError:
                    continue
            yield


class Pacer:
    """Gives out each host's queue. Pacers on one folder share their limits."""

    def __init__(self, folder: Path, ceiling: Limit) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._ceiling = ceiling
        self._hosts: dict[str, Host] = {}

    def host(self, url: str) -> Host:
        """The queue that a URL has to join."""
        name, limit = limit_for(url, self._ceiling)
        return self._hosts.setdefault(name, Host(self._folder, name, limit))


@contextmanager
def _locked(path: str, wait: bool = True) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        lock(descriptor, wait=wait)
        yield descriptor
    finally:
        os.close(descriptor)


_TIME = struct.Struct("<d")


def _read(clock: int) -> float:
    return _TIME.unpack(os.pread(clock, _TIME.size, 0).ljust(_TIME.size, b"\0"))[0]


def _write(clock: int, when: float) -> None:
    os.pwrite(clock, _TIME.pack(when), 0)
