"""Working out which photo a table's row means."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from posixpath import basename, commonprefix, splitext

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.formats.media import are_twins, kind_of, shot_of
from search_or_label.formats.records import original_name
from search_or_label.formats.tables import require_filled
from search_or_label.library.scanning import photo_id

_EXAMPLES_SHOWN = 5
_ABSOLUTE = re.compile(r"([A-Za-z][A-Za-z0-9]*:|~)?[/\\]")


class PhotoMatcher:
    """Finds a photo by its id, a longer path to it, or a file name or stem that is unique."""

    def __init__(
        self, ids: Collection[str], folder: Path | None = None, strangers: Collection[str] = ()
    ) -> None:
        self.ids, self._strangers = set(ids), strangers
        self._folder_names = {_loose(f.name) for f in (folder, folder.resolve())} if folder else ()

    def candidates(self, mention: str) -> list[str]:
        """Return the ids that a mention could mean, by the strictest reading that finds any."""
        if mention in self.ids:
            return [mention]
        parts = [part for part in _loose(mention).split("/") if part not in {"", "."}]
        # Only the path to the collection may be cut off: 2023/a.jpg is not 2024/a.jpg, nor a.jpg.
        starts = [0, *(i + 1 for i, part in enumerate(parts) if part in self._folder_names)]
        paths = ["/".join(parts[start:]) for start in starts]
        for index in self._indexes:
            for path in paths:
                if path in index:
                    return index[path]
        # A raw file goes by the id of its JPEG.
        if kind_of(mention) == "camera raw":
            found = self.candidates(splitext(mention)[0])
            return [
                image
                for image in found
                if are_twins(mention, image) and shot_of(image) not in self._strangers
            ]
        return []

    def match_rows(self, table: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, list[str]]:
        """Put ids in the `image` column. Return the rows that match, and a notice of the rest."""
        require_filled(table, "image", path)
        mentions = table["image"].unique().tolist()
        ids = {mention: self._only_match(mention, path) for mention in mentions}
        if not any(ids.values()):
            ids = self._moved(list(ids)) or ids
        matched = table["image"].map(ids)
        strays = table["image"][matched.isna()]
        if strays.empty:
            return table.assign(image=matched), []
        examples = ", ".join(f"'{mention}'" for mention in strays.unique()[:_EXAMPLES_SHOWN])
        if len(strays) == len(table):
            raise StudyError(
                f"{path}: no row matches a photo. The table has names such as {examples}, "
                f"while a photo's id is its path below the photos folder: '{min(self.ids)}'."
            )
        notice = f"{path}: {len(strays):,} of {len(table):,} rows match no photo: {examples}."
        return table.assign(image=matched)[matched.notna()], [notice]

    def _moved(self, mentions: list[str]) -> dict[str, str | None]:
        """Match a table made on another machine, by cutting off folders that all rows share."""
        paths = [_loose(mention).split("/") for mention in mentions]
        shared = len(commonprefix([parts[:-1] for parts in paths]))
        # A relative path that fits no photo more likely means another folder's photo of that name.
        for start in range(1, shared + 1) if all(map(_ABSOLUTE.match, mentions)) else ():
            found = [self._indexes[0].get("/".join(parts[start:]), []) for parts in paths]
            if any(found):
                pairs = zip(mentions, found, strict=True)
                return {mention: ids[0] if len(ids) == 1 else None for mention, ids in pairs}
        return {}

    def _only_match(self, mention: str, path: Path) -> str | None:
        found = self.candidates(mention)
        if len(found) > 1:
            raise StudyError(
                f"{path}: '{mention}' could mean '{found[0]}' or '{found[1]}'. "
                "Give the photo's whole path below the photos folder."
            )
        return found[0] if found else None

    @cached_property
    def _indexes(self) -> list[dict[str, list[str]]]:
        indexes: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(4)]
        for image in sorted(self.ids):
            path = _loose(image)
            stem = splitext(path)[0]
            forms = (path, basename(path), stem, basename(stem))
            for index, form in zip(indexes, forms, strict=True):
                index[form].append(image)
        return indexes


def _loose(path: str) -> str:
    return photo_id(path).replace("\\", "/").casefold()


def match_photos(mentions: Iterable[str], matcher: PhotoMatcher) -> dict[str, str]:
    """Return the id for each mention that can mean one photo only."""
    as_uploaded = {image: _letters(image) for image in matcher.ids}
    namesakes = Counter(as_uploaded.values())
    uploads = {name: image for image, name in as_uploaded.items() if namesakes[name] == 1}
    found, moved = {}, {}
    for mention in mentions:
        parts = photo_id(mention).replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if len(candidates := matcher.candidates(mention)) == 1:
            found[mention] = candidates[0]
        elif tail := next((tail for tail in tails if tail in matcher.ids), None):
            moved[mention] = tail
        elif (name := original_name(parts[-1])) != parts[-1] and _letters(name) in uploads:
            found[mention] = uploads[_letters(name)]
    # If 2023/a.jpg and 2024/a.jpg both end in a.jpg, nothing tells which of them it is.
    claims = Counter([*found.values(), *moved.values()])
    return found | {mention: image for mention, image in moved.items() if claims[image] == 1}


def _letters(path: str) -> str:
    """Those tools keep a file's name, but for its spaces and punctuation."""
    return re.sub(r"[\W_]", "", path.rpartition("/")[2]).casefold()
