"""Planning each concept's rough tags, from a table, folder names and the photos' keywords."""

import sys
from collections.abc import Sequence
from pathlib import Path
from posixpath import splitext

import pandas as pd

from search_or_label.features.keywords import read_keywords
from search_or_label.files import read_json, write_json_if_changed
from search_or_label.study import layout, tags
from search_or_label.study.concepts import Concept
from search_or_label.study.config.inputs import TagSources
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.photos import PhotoFile, Scan

_KEYWORD_CACHE = layout.PLAN / "keywords.json"
_FILES_WORTH_A_MESSAGE = 5000


def gather_tags(
    sources: TagSources, concepts: Sequence[Concept], matcher: PhotoMatcher, scan: Scan
) -> tuple[tags.Tagged, list[str]]:
    """Return the photos that any source tags with each concept, and notices."""
    tagged, notices = (
        tags.read_tagged(sources.file, concepts, matcher) if sources.file else ({}, [])
    )
    found = {}
    if sources.folders:
        found["folders"] = tags.tagged_by_folders(matcher.ids, concepts)
    if sources.keywords:
        found["keywords"] = tags.tagged_by_keywords(_keywords(scan), concepts)
    notices += [
        f"`tags.{source}` is set, but the photos' {source} name none of the concepts."
        for source, images in found.items()
        if not any(images.values())
    ]
    return tags.merged([tagged, *found.values()]), notices


def write_tags(tagged: tags.Tagged, concepts: Sequence[Concept]) -> None:
    for concept in concepts:
        write_json_if_changed(layout.concept_tags(concept.key), sorted(tagged.get(concept.key, ())))


def files_with_keywords(scan: Scan) -> list[tuple[str, PhotoFile]]:
    """Pair each photo's id with its file, and with its sidecars: pier.jpg.xmp and pier.xmp."""
    sidecars = {splitext(name)[0]: file for name, file in scan.sidecars.items()}
    return [
        (image, file)
        for image, photo in scan.photos.items()
        for file in (photo, sidecars.get(image), sidecars.get(splitext(image)[0]))
        if file
    ]


def _keywords(scan: Scan) -> "pd.Series[str]":
    """Every run plans, so a file is opened only if it has changed since the last."""
    pairs = files_with_keywords(scan)
    files = {f"{file.stamp} {file.path}": Path(file.path) for _, file in pairs}
    earlier = read_json(_KEYWORD_CACHE) if _KEYWORD_CACHE.exists() else {}
    if (unread := len(files.keys() - earlier.keys())) >= _FILES_WORTH_A_MESSAGE:
        print(f"Reading the keywords of {unread:,} files.", file=sys.stderr)
    known = {k: earlier[k] if k in earlier else read_keywords(path) for k, path in files.items()}
    write_json_if_changed(_KEYWORD_CACHE, known)
    rows = [(image, word) for image, file in pairs for word in known[f"{file.stamp} {file.path}"]]
    return pd.DataFrame(rows, columns=["image", "tag"], dtype="str").set_index("image")["tag"]
