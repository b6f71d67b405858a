"""What the last export in each format said, so that the next can be limited to the changes."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout

FORMAT_VERSION = 1

_IN_DOUBT = [""]
"""Stands for a photo's concepts where they may be those of either of two exports."""


class LastExport:
    """The concepts that each photo had in the last export. Scores move with every label."""

    def __init__(self, layout: Layout, kind: str, tags: pd.DataFrame) -> None:
        """`tags` are today's."""
        self._layout, self._path = layout, layout.last_export(kind)
        self._now: dict[str, list[str]] = {}
        for image, concept in sorted(zip(tags["image"], tags["concept"], strict=True)):
            self._now.setdefault(image, []).append(concept)
        self._before: dict[str, list[str]] = _read(self._path).get("tags", {})

    def has_changed(self, image: str) -> bool:
        return self._now.get(image) != self._before.get(image)

    def gone(self, images: Iterable[str]) -> list[str]:
        """The photos that had tags, and are not among these."""
        return sorted(self._before.keys() - set(images))

    def save(self, only: Collection[str] | None = None, but_for: Collection[str] = ()) -> None:
        """Note today's tags of all photos, or `only` some. `but_for` could not be written."""
        written = {*self._now, *self._before} if only is None else set(only)
        written.difference_update(but_for)
        tags = {image: names for image, names in self._before.items() if image not in written}
        self._write(tags | {image: names for image, names in self._now.items() if image in written})

    def doubt(self, images: Iterable[str]) -> None:
        """These were exported apart from the rest, perhaps over the last export and perhaps not.

        So those that differ from it count as changed, even if their old tags come back.
        """
        if self._path.exists():
            self._write(self._before | dict.fromkeys(filter(self.has_changed, images), _IN_DOUBT))

    def _write(self, tags: dict[str, list[str]]) -> None:
        # This file's time must not come to be taken for that of the last export.
        note_export_time(self._layout, last_export_time(self._layout))
        write_json(self._path, {"version": FORMAT_VERSION, "tags": tags})


def last_export_time(layout: Layout) -> float | None:
    """When the last export began that left no new photo out by chance, in seconds since 1970."""
    if stored := _read(layout.last_export("time")):
        began: float | None = stored["began"]
        return began
    # Earlier releases noted no time.
    return max((path.stat().st_mtime for path in layout.last_export.glob("*")), default=None)


def note_export_time(layout: Layout, began: float | None) -> None:
    write_json(layout.last_export("time"), {"version": FORMAT_VERSION, "began": began})


def _read(path: Path) -> dict[str, Any]:
    stored: dict[str, Any] = read_json(path) if path.exists() else {}
    if stored.get("version", 0) > FORMAT_VERSION:
        raise StudyError(f"{path} was written by a newer search-or-label. Upgrade.")
    return stored
