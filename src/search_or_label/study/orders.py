"""What an export is asked for, and what it reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from search_or_label.formats.copies import Copy
from search_or_label.quality.tags import Tags


class Subset(NamedTuple):
    """Some photos by their ids, or those that match a query, `but` for some."""

    images: Sequence[str] | None = None
    where: str | None = None
    but: Sequence[str] = ()


@dataclass(frozen=True)
class Order:
    """What an export is asked to write, and where."""

    kind: str
    """One of `EXPORT_NAMES`."""
    out: Path
    changed: bool = False
    merge: bool = False
    subset: Subset | None = None
    """None is all photos."""
    for_download: bool = False
    """Copies of the photos are then not written, but made while they are sent."""


@dataclass(frozen=True)
class Exported:
    """What an export has written."""

    content: str
    """In words."""
    warnings: list[str]
    beside: dict[str, Path] = field(default_factory=dict)
    """The further files, by what they hold."""
    advice: str = ""
    """How to open it in the program that it is for."""
    members: Callable[[], Iterator[Copy]] | None = None
    """Gives its files anew, if it is a folder."""
    tags: Tags | None = None
    thresholds: pd.DataFrame | None = None

    @property
    def proof(self) -> str:
        """What its promise covers and leaves out, if it has one."""
        return self.tags.status.proof if self.tags and self.tags.delivery else ""
