"""The interface that every source of links has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, zip_longest
from pathlib import Path
from typing import ClassVar

from search_or_label.settings.web import Fetching
from search_or_label.web.client import Client


@dataclass(frozen=True)
class Hit:
    """One link to an image, with what is needed to credit it. Every field is untrusted text.

    `tags` holds the owner's tags, separated by spaces.
    """

    url: str
    source: str = ""
    landing_page: str = ""
    title: str = ""
    creator: str = ""
    licence: str = ""
    licence_url: str = ""
    tags: str = ""


@dataclass(frozen=True)
class Wanted:
    """What to find for one concept: the queries for services, and its rows of the URL table."""

    queries: Sequence[str]
    limit: int
    listed: Sequence[Hit] = ()


@dataclass(frozen=True)
class Found:
    """Links in rank order, and how many matches the source has in all, if it truly says."""

    hits: list[Hit]
    hit_count: int | None = None


class Counting(IntEnum):
    """When a source gives a true hit count."""

    NEVER = 0
    WHEN_FEW = 1
    ALWAYS = 2


class Source(ABC):
    """Somewhere to find links. `folder` is where it may remember its searches."""

    name: ClassVar[str]
    default_base_url: ClassVar[str] = ""
    counting: ClassVar[Counting] = Counting.NEVER

    def __init__(
        self, settings: Fetching, base_url: str | None, client: Client, folder: Path
    ) -> None:
        self.settings = settings
        self.base_url = base_url or self.default_base_url
        self.client = client
        self.folder = folder

    @classmethod  # noqa: B027 (most sources need nothing)
    def check_ready(cls, settings: Fetching, queries: Iterable[str]) -> None:
        """Raise StudyError if it is plain, without a request, that a search would fail."""

    @abstractmethod
    def find(self, wanted: Wanted) -> Found:
        """Return at most `wanted.limit` distinct links. Raises StudyError if the search fails."""


def interleaved(rankings: Iterable[Sequence[Hit]]) -> list[Hit]:
    """Merge rankings by taking each one's first, then each one's second, and so on."""
    return list(distinct(filter(None, chain.from_iterable(zip_longest(*rankings)))))


def distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Leave out a hit whose link has come before."""
    seen = set()
    for hit in hits:
        if (link := hit.url or hit.landing_page) not in seen:
            seen.add(link)
            yield hit
