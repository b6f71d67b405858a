"""The keywords and descriptions of a library's photos. A file is read only if it has changed."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from posixpath import split, splitext
from typing import Any

import pandas as pd

from search_or_label.files import read_json
from search_or_label.formats.keywords import without
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import read_notes
from search_or_label.layout import Layout
from search_or_label.library import rough_tags as tags
from search_or_label.library.scanning import Scan
from search_or_label.settings.concepts import Concept

_LONGEST_TAKEOUT_STEM = 46
_TAKEOUT_NAME = re.compile(r"(.*?)(-edited)?(\(\d+\))?(\.[^.]+)")
_VERSION = 3
_FILES_WORTH_A_MESSAGE = 5000


class Notes:
    """The keywords and descriptions of all photos or of those in `only`, less our own tags.

    Attributes:
        keywords, descriptions: Indexed by photo.
        cache: For the plan to keep.
    """

    def __init__(self, layout: Layout, scan: Scan, only: Collection[str] | None = None) -> None:
        pairs = [pair for pair in files_with_notes(scan) if only is None or pair[0] in only]
        files = scan.photos | scan.sidecars
        keys = {name: f"{files[name].stamp} {name}" for _, name in pairs}
        stored = read_json(layout.keywords) if layout.keywords.exists() else {}
        earlier = stored["files"] if stored.get("version") == _VERSION else {}
        if (unread := len(set(keys.values()) - earlier.keys())) >= _FILES_WORTH_A_MESSAGE:
            print(f"Reading the keywords of {unread:,} files.", file=sys.stderr)
        read = {
            key: earlier[key] if key in earlier else read_notes(layout.root / files[name].path)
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
            {image: without(words, ours[image]) for image, words in keywords.items() if words}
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
    images = [image for image, of_photo in texts.items() for _ in of_photo]
    return pd.Series(list(chain.from_iterable(texts.values())), images, dtype="str")


def xmp_sidecars(scan: Scan) -> dict[str, list[str]]:
    """The ids of each photo's sidecars: pier.jpg.xmp, then pier.xmp, then those of its twins.

    Letter case matters only where it tells two files apart.
    """
    by_owner = defaultdict(list)
    for name in scan.sidecars:
        if name.lower().endswith(".xmp"):
            by_owner[splitext(name)[0].casefold()].append(name)
    files = [name for name in (*scan.photos, *scan.skipped) if by_owner and kind_of(name)]
    exact = {*files, *(splitext(name)[0] for name in files)}

    # pier.xmp is the raw file's, where that is another photo than pier.jpg.
    raws = {splitext(name)[0] for name in files if name in scan.photos and _is_raw(name)}

    def owners_of(image: str) -> list[str]:
        stem = splitext(image)[0]
        by_stem = [stem] if _is_raw(image) or stem not in raws else []
        return [image, *by_stem, *scan.twins.get(image, ())]

    def sidecars_of(owner: str) -> list[str]:
        names = by_owner.get(owner.casefold(), ())
        return [name for name in names if name[:-4] == owner or name[:-4] not in exact]

    return {
        image: [name for owner in owners_of(image) for name in sidecars_of(owner)]
        for image in (scan.photos if by_owner else ())
    }


def _is_raw(name: str) -> bool:
    return kind_of(name) == "camera raw"


def files_with_notes(scan: Scan) -> Iterator[tuple[str, str]]:
    """Pair each photo's id with that of each file which may have notes of it, itself included."""
    sidecars = xmp_sidecars(scan)
    has_json = any(name.endswith(".json") for name in scan.sidecars)
    for image in scan.photos:
        takeout = (
            [name for name in _takeout_names(image) if name in scan.sidecars] if has_json else []
        )
        yield from ((image, name) for name in (image, *sidecars.get(image, ()), *takeout[:1]))


def _takeout_names(image: str) -> list[str]:
    """Takeout cuts a long name short, and moves the number of a namesake: a.jpg(1).json."""
    folder, name = split(image)
    if not (parts := _TAKEOUT_NAME.fullmatch(name)):
        return []
    stem, _, number, suffix = parts.groups("")
    stems = [
        (f"{base}{ending}"[:_LONGEST_TAKEOUT_STEM] + count, f"{base}{ending}{count}")
        for base, count in ((name, ""), (stem + suffix, number))
        for ending in (".supplemental-metadata", "")
    ]
    return [f"{folder}/{stem}.json".removeprefix("/") for forms in stems for stem in forms]
