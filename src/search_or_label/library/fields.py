"""Which photos a query's fields select: by folder, file name, date, camera, place and arrival."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.errors import ConflictError
from search_or_label.library.library import Library
from search_or_label.library.queries import quoted
from search_or_label.settings.base import nearest

NEEDS_A_RUN = (
    "This study was made before dates, cameras and places were read. Do `search-or-label run`, "
    "which reads them, and decodes and embeds nothing again."
)

_EARTHS_RADIUS, _USUAL_RADIUS = 6_371_000, 1000
_METRES = {"m": 1, "km": 1000}
_DATE = re.compile(r"(\d{4})(?:[-/:](\d\d?)(?:[-/:](\d\d?))?)?", re.ASCII)
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)"
_PLACE = re.compile(
    rf"({_NUMBER})[, ]+({_NUMBER})(?:[, ]+({_NUMBER}) *(km|m)?)?", re.ASCII | re.IGNORECASE
)
_MOST_COMPARED = 5000
"""The names among which the nearest to a slip is looked for."""


class BadValueError(Exception):
    """A field's value makes no sense. The message says what would."""


class Period(NamedTuple):
    """From the start of one day up to that of another. None leaves that end open."""

    start: np.datetime64 | None
    end: np.datetime64 | None


class Fields:
    """Each field's method takes its value, and returns (photos,) whether each is selected.

    What it learns of the ids is kept, so that a later query has no loop over photos.
    """

    def __init__(self, library: Library) -> None:
        self._library = library

    def folder(self, value: str) -> Bools:
        """A folder with its subfolders, from the top of the photos' folder."""
        codes, folders = self._folders
        chosen = pc.starts_with(folders, f"{value}/")
        if not pc.any(chosen).as_py():
            path = re.sub(r"^\.?(/|$)", "", value.replace("\\", "/")).rstrip("/")
            pattern = f"^{_glob(path)}(/|$)" if path else ""
            chosen = pc.match_substring_regex(folders, pattern, ignore_case=True)
        if not (pc.any(chosen).as_py() or _has_wildcards(value)):
            known = list(self.folder_counts(np.ones(len(codes), dtype=bool)))
            deeper = [name for name in known if name.lower().endswith(f"/{value.lower()}")]
            raise BadValueError(f"No photo is in such a folder.{_hint(value, deeper or known)}")
        return _as_mask(chosen)[codes]

    def name(self, value: str) -> Bools:
        """A file's name, or with a slash its id."""
        return _matching(self._ids if "/" in value else self._names, value)

    def date(self, value: str) -> Bools:
        period, taken = _period(value), self.metadata["taken"].to_numpy()
        return _within(taken, period, lambda day: float(day.astype("datetime64[s]").astype(int)))

    def added(self, value: str) -> Bools:
        """Since a date, or in a range of them, by this machine's time zone."""
        period = _period(value, " `last-export` will do too.")
        if ".." not in value:
            period = period._replace(end=None)
        return _within(self.metadata["added"].to_numpy(), period, _local_midnight)

    def added_after(self, moment: float) -> Bools:
        return self.metadata["added"].to_numpy() > moment

    def camera(self, value: str) -> Bools:
        cameras = self.metadata["camera"].cat
        names = cameras.categories.tolist()
        chosen = _matching(pc.utf8_lower(pa.array(names, pa.string())), value)
        chosen &= cameras.categories != ""
        if not (chosen.any() or _has_wildcards(value)):
            hint = _hint(value, list(filter(None, names)))
            raise BadValueError(f"No photo was taken with such a camera.{hint}")
        return chosen[cameras.codes.to_numpy()]

    def near(self, value: str) -> Bools:
        north, east, angle = _circle(value)
        latitudes = np.radians(self.metadata["latitude"].to_numpy())
        selected = np.abs(latitudes - north) <= angle
        latitudes = latitudes[selected]
        longitudes = np.radians(self.metadata["longitude"].to_numpy()[selected])
        haversines = (
            np.sin((latitudes - north) / 2) ** 2
            + np.cos(north) * np.cos(latitudes) * np.sin((longitudes - east) / 2) ** 2
        )
        selected[selected] = haversines <= np.sin(angle / 2) ** 2
        return selected

    def folder_counts(self, among: Bools) -> Counter[str]:
        """How many of these photos each folder has, with its subfolders."""
        codes, folders = self._folders
        counts = Counter[str]()
        sizes = np.bincount(codes[among], minlength=len(folders)).tolist()
        for folder, size in zip(folders.to_pylist(), sizes, strict=True):
            for slash in re.finditer("(?<=.)/", folder if size else ""):
                counts[folder[: slash.start()]] += size
        return counts

    @property
    def metadata(self) -> pd.DataFrame:
        if (table := self._library.current_metadata()) is None:
            raise ConflictError(NEEDS_A_RUN)
        return table

    @cached_property
    def _images(self) -> pa.Array:
        return pa.array(self._library.images, pa.large_string())

    @cached_property
    def _parts(self) -> pa.Array:
        """Each id's folder, after a slash unless it is the top one, and its name."""
        rooted = pc.binary_replace_slice(self._images, 0, 0, "/")
        return pc.split_pattern(rooted, "/", max_splits=1, reverse=True)

    @cached_property
    def _folders(self) -> tuple[Ints, pa.Array]:
        """Each photo's place among the distinct folders, and those, as `2024/Rome/` or blank."""
        encoded = pc.list_element(self._parts, 0).dictionary_encode()
        folders = [f"{folder}/"[1:] for folder in encoded.dictionary.to_pylist()]
        return encoded.indices.to_numpy(), pa.array(folders, pa.string())

    @cached_property
    def _names(self) -> pa.Array:
        return pc.utf8_lower(pc.list_element(self._parts, 1))

    @cached_property
    def _ids(self) -> pa.Array:
        return pc.utf8_lower(self._images)


def _matching(texts: pa.Array, value: str) -> Bools:
    """The texts in lower case that are this one. If none is, those that fit or contain it."""
    value = pc.utf8_lower(pa.scalar(value)).as_py()
    if (equal := _as_mask(pc.equal(texts, value))).any():
        return equal
    if _has_wildcards(value):
        return _as_mask(pc.match_substring_regex(texts, f"^{_glob(value)}$"))
    return _as_mask(pc.match_substring(texts, value))


def _has_wildcards(value: str) -> bool:
    return "*" in value or "?" in value


def _glob(pattern: str) -> str:
    """For RE2, whose time is linear. Square brackets are plain, as in `[2019] Rome`."""
    wildcards = {"*": "(?s:.*)", "?": "[^/]"}
    return "".join(wildcards.get(each) or f"\\x{{{ord(each):x}}}" for each in pattern)


def _as_mask(booleans: pa.Array) -> Bools:
    return booleans.to_numpy(zero_copy_only=False)


def _hint(value: str, names: Sequence[str]) -> str:
    spellings = {name.lower(): name for name in names[:_MOST_COMPARED]}
    if not spellings:
        return ""
    return f" Did you mean {quoted(spellings[nearest(value[:200], list(spellings))])}?"


def _period(value: str, further_advice: str = "") -> Period:
    """A year, a month or a day, or a range of them that takes in both its ends."""
    first, dots, last = (part.strip() for part in value.partition(".."))
    try:
        ends = [_date(text) if text else None for text in (first, last if dots else first)]
    except ValueError:
        ends = [None, None]
    start, end = ends
    if start is None and end is None:
        raise BadValueError(
            "This is no date. Write 2021, 2021-06 or 2021-06-30, or a range such as 2021-06..2023, "
            f"2021.. or ..2023.{further_advice}"
        )
    end = None if end is None else end + 1
    if start is not None and end is not None and start >= end:
        raise BadValueError("This range ends before it starts.")
    return Period(start, end)


def _date(text: str) -> np.datetime64:
    """Its unit is a year, a month or a day, so that adding one gives the next."""
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    return np.datetime64("-".join(part.zfill(2) for part in found.groups() if part))


def _local_midnight(day: np.datetime64) -> float:
    # No photo was added outside these years, and not every system can convert such times.
    limited = np.clip(day, np.datetime64("1971-01-01"), np.datetime64("2999-01-01"))
    return datetime.fromisoformat(str(limited)).timestamp()


def _within(seconds: Floats, period: Period, midnight: Callable[[np.datetime64], float]) -> Bools:
    selected = ~np.isnan(seconds)
    if period.start is not None:
        selected &= seconds >= midnight(period.start)
    if period.end is not None:
        selected &= seconds < midnight(period.end)
    return selected


def _circle(value: str) -> tuple[float, float, float]:
    """Its centre's latitude and longitude, and its radius, all in radians."""
    if not (found := _PLACE.fullmatch(value.strip())):
        raise BadValueError("Write a latitude, a longitude and a radius, as in 48.858,2.294,500m.")
    latitude, longitude = float(found[1]), float(found[2])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise BadValueError("The latitude, from -90 to 90, comes before the longitude, up to 180.")
    if found[3] and not found[4]:
        raise BadValueError(f"Give the radius its unit: {found[3]}m or {found[3]}km.")
    metres = float(found[3]) * _METRES[found[4].lower()] if found[3] else _USUAL_RADIUS
    if metres <= 0:
        raise BadValueError("The radius must be above 0.")
    return np.radians(latitude), np.radians(longitude), min(np.pi, metres / _EARTHS_RADIUS)
