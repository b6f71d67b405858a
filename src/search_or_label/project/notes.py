"""The keywords and descriptions of a library's photos. A file is read only if it has changed."""

import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from search_or_label.files import read_json
from search_or_label.project.paths import Project
from search_or_label.study import tags, xmp
from search_or_label.study.concepts import Concept
from search_or_label.study.metadata import files_with_notes, read_notes
from search_or_label.study.photos import Scan

_VERSION = 2
_FILES_WORTH_A_MESSAGE = 5000


class Notes:
    """Of all photos, or of those in `only`. Tags that we wrote are never among them.

    Attributes:
        keywords, descriptions: Indexed by photo.
        cache: For the plan to keep.
    """

    def __init__(self, project: Project, scan: Scan, only: Collection[str] | None = None) -> None:
        pairs = [pair for pair in files_with_notes(scan) if only is None or pair[0] in only]
        files = scan.photos | scan.sidecars
        keys = {name: f"{files[name].stamp} {name}" for _, name in pairs}
        stored = read_json(project.keywords) if project.keywords.exists() else {}
        earlier = stored["files"] if stored.get("version") == _VERSION else {}
        if (unread := len(set(keys.values()) - earlier.keys())) >= _FILES_WORTH_A_MESSAGE:
            print(f"Reading the keywords of {unread:,} files.", file=sys.stderr)
        read = {
            key: earlier[key] if key in earlier else read_notes(project.root / files[name].path)
            for name, key in keys.items()
        }
        known = {key: notes for key, notes in read.items() if notes is not None}
        self.cache: dict[str, Any] = {"version": _VERSION, "files": known}

        keywords, descriptions, ours = (defaultdict[str, list[str]](list) for _ in range(3))
        for image, name in pairs:
            theirs, written = known.get(keys[name], ((), ()))
            (descriptions if name.lower().endswith(".json") else keywords)[image] += theirs
            ours[image] += written
        self.keywords = _by_photo(
            {i: xmp.without(own, ours[i]) for i, own in keywords.items() if own}
        )
        self.descriptions = _by_photo(descriptions)

    def tagged(self, concepts: Sequence[Concept]) -> tags.Tagged:
        return tags.merged(
            [
                tags.tagged_by_keywords(self.keywords, concepts, tags.LEVEL_SEPARATOR),
                tags.tagged_by_text(self.descriptions, concepts),
            ]
        )


def _by_photo(texts: dict[str, list[str]]) -> "pd.Series[str]":
    images = [image for image, own in texts.items() for _ in own]
    return pd.Series([text for own in texts.values() for text in own], images, dtype="str")
