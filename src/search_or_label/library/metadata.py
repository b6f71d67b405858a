"""The photos' dates, cameras and places. A file is read only if it has changed.

A run reads what the photos' own files say into the catalogue. What sidecars say is laid over that
when a query first needs it, since every export of XMP changes them, and no job depends on them.
"""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import Bools
from search_or_label.errors import StudyError
from search_or_label.formats.captures import Capture, read_capture
from search_or_label.layout import Layout
from search_or_label.library.inventory import Inventory
from search_or_label.library.library import Library
from search_or_label.library.notes import files_with_notes
from search_or_label.library.scanning import PhotoFile
from search_or_label.library.shards import Listing

_VERSION = 1
"""Raise it when `read_capture` finds more, and the files are read again."""
_COLUMNS = {"image": "str", "file": "str", "stamp": "str"} | {
    name: type(blank) for name, blank in Capture()._asdict().items()
}
_ANY_TIME_ZONE = 14 * 3600
_MOST_PHOTOS_READ = 5000
"""Of those that are new or changed since the last run. More are left to the next one."""


def shard_metadata(layout: Layout, shard: str) -> pd.DataFrame:
    """A row for each of a shard's photos that could be read, with its `image` and its `Capture`."""
    files = Listing.read(layout.listing(shard)).files
    wanted = {(image, image): file for image, file in files.items()}
    return _read_files(layout.root, layout.metadata(shard), wanted)


class Amendments:
    """What sidecars say, and the photos' files that the last run has not read.

    It outlasts a library, so that a change of sidecars interrupts nobody's labelling. Safe to share
    between threads.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout, self._lock = layout, threading.Lock()
        self.inventory: Inventory | None = None
        """The latest. Without one, the photos are out of reach, and what was last read holds."""
        self._latest: tuple[str, Inventory | None, pd.DataFrame] | None = None

    def applied_to(self, library: Library, recorded: pd.DataFrame) -> pd.DataFrame:
        """Return the library's `recorded` metadata as the files have them now."""
        with self._lock:
            source = library.digest, self.inventory
            if self._latest is None or self._latest[:2] != source:
                rows = self._read(library, ~recorded["is_read"].to_numpy(), source[1])
                self._latest = *source, _amended(recorded, rows, library.finder.places)
            return self._latest[2]

    def _read(
        self, library: Library, is_unread: Bools, inventory: Inventory | None
    ) -> pd.DataFrame:
        store = self._layout.metadata("amendments")
        if inventory is None:
            return _table(_stored(store))
        scan, away = inventory.scan, inventory.out_of_reach
        changed = scan.photos.keys() - inventory.unchanged.values() - away
        changed.update(library.images[is_unread])
        if len(changed) > _MOST_PHOTOS_READ:
            # These were out of reach when they were catalogued, so no run is due for them.
            changed = set(library.images[is_unread & library.described])
        wanted = {(i, i): scan.photos[i] for i in sorted(changed & scan.photos.keys())}
        for image, name in files_with_notes(scan) if scan.sidecars else ():
            if name != image:
                wanted[image, name] = scan.sidecars[name]
        return _read_files(self._layout.root, store, wanted, away)


def _amended(recorded: pd.DataFrame, rows: pd.DataFrame, places: Mapping[str, int]) -> pd.DataFrame:
    """A sidecar outranks its photo, as that is where photo managers keep what people correct."""
    rows = rows.assign(photo=[places.get(image, -1) for image in rows["image"].tolist()])
    rows = rows[rows["photo"] >= 0]
    if rows.empty:
        return recorded
    table = recorded.astype({"camera": "str"})
    rows["camera"] = rows["camera"].mask(rows["camera"] == "")
    is_own = rows["file"] == rows["image"]
    is_takeout = rows["file"].str.lower().str.endswith(".json")
    fields = ["taken", "camera", "latitude", "longitude"]
    own, takeout, xmp = (
        rows[chosen].groupby("photo")[fields].first()
        for chosen in (is_own, is_takeout, ~is_own & ~is_takeout)
    )
    table.loc[own.index, fields] = own.fillna({"camera": ""})
    # Takeout's time is in UTC. Only where no time zone explains it has somebody corrected it.
    apart = (takeout["taken"] - table["taken"][takeout.index]).abs()
    table.update(takeout.assign(taken=takeout["taken"].mask(apart <= _ANY_TIME_ZONE)))
    table.update(xmp)
    return table.astype({"camera": "category"})


def _read_files(
    root: Path,
    store: Path,
    wanted: Mapping[tuple[str, str], PhotoFile],
    kept: Iterable[str] = (),
) -> pd.DataFrame:
    """Read files, given by their photo's id and their own, unless the store has them as they are.

    One that is out of reach stays as the store has it, and so do all files of the `kept` photos.
    """
    earlier, kept = _stored(store), set(kept)
    read = {key: found for key, found in earlier.items() if key[0] in kept}
    for key, file in wanted.items():
        if key in earlier:
            read[key] = earlier[key]
        if key not in read or read[key][0] != file.stamp:
            with suppress(OSError):
                read[key] = file.stamp, read_capture(root / file.path)
    table = _table(read)
    if read.keys() != earlier.keys() or any(read[key] is not earlier[key] for key in read):
        columns = {name: table[name].to_numpy() for name in _COLUMNS}
        # A study that cannot be written to can still be read.
        with suppress(OSError):
            hdf5.write_arrays(store, columns | {"version": np.array([_VERSION])})
    return table


def _stored(store: Path) -> dict[tuple[str, str], tuple[str, Capture]]:
    """The stamp and the capture of each file. A store that is missing or damaged has none."""
    with suppress(StudyError):
        arrays = hdf5.read_arrays(store)
        if arrays["version"][0] == _VERSION:
            rows = zip(*(arrays[name].tolist() for name in _COLUMNS), strict=True)
            return {(image, file): (stamp, Capture(*rest)) for image, file, stamp, *rest in rows}
    return {}


def _table(read: Mapping[tuple[str, str], tuple[str, Capture]]) -> pd.DataFrame:
    rows = [(*key, stamp, *capture) for key, (stamp, capture) in read.items()]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
