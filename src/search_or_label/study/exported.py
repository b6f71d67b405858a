"""What the last export in each format said, so that the next can be limited to the changes."""

from collections.abc import Collection, Iterable

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout

FORMAT_VERSION = 1


class LastExport:
    """The concepts that each photo had in the last export. Scores move with every label."""

    def __init__(self, layout: Layout, kind: str, tags: pd.DataFrame) -> None:
        """`tags` are today's."""
        self._path, self._now = layout.last_export(kind), dict[str, list[str]]()
        for image, concept in sorted(zip(tags["image"], tags["concept"], strict=True)):
            self._now.setdefault(image, []).append(concept)
        stored = read_json(self._path) if self._path.exists() else {}
        if stored.get("version", 0) > FORMAT_VERSION:
            raise StudyError(f"{self._path} was written by a newer search-or-label. Upgrade.")
        self._before: dict[str, list[str]] = stored.get("tags", {})

    def has_changed(self, image: str) -> bool:
        return self._now.get(image) != self._before.get(image)

    def gone(self, images: Iterable[str]) -> list[str]:
        """The photos that had tags, and are not among these."""
        return sorted(self._before.keys() - set(images))

    def save(self, but_for: Collection[str] = ()) -> None:
        """The photos in `but_for` could not be written, so they stay as they were."""
        tags = {image: concepts for image, concepts in self._now.items() if image not in but_for}
        tags |= {image: self._before[image] for image in but_for if image in self._before}
        write_json(self._path, {"version": FORMAT_VERSION, "tags": tags})
