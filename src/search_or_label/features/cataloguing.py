"""From shards of working copies to the catalogue, from which a `Library` is made."""

from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import Arrays, Pixels
from search_or_label.cache import code_digest
from search_or_label.errors import StudyError
from search_or_label.features.bursts import first_of_burst, show_the_same
from search_or_label.features.duplicates import Sketches, first_of_group
from search_or_label.features.working_copies import read_columns, read_pixels
from search_or_label.files import read_json
from search_or_label.formats.captures import Capture
from search_or_label.layout import Layout
from search_or_label.library.arrivals import arrival_times
from search_or_label.library.groups import first_of_equal, first_of_linked
from search_or_label.library.library import metadata_in, with_blanks
from search_or_label.library.metadata import shard_metadata
from search_or_label.sampling import keys_of

_PICTURES_HELD = 8


def catalogue_arrays(layout: Layout, names: list[str]) -> dict[str, Any]:
    """List the usable photos of these shards by id, and give duplicates one key."""
    parts = [_read_shard(layout, name) for name in names]
    sizes = [len(part["images"]) for part in parts]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    skipped, reasons = (columns.pop(name, ()) for name in ("skipped", "reasons"))
    columns["shards"] = np.repeat(np.arange(len(parts)), sizes)
    columns["rows"] = np.concatenate([np.arange(size) for size in sizes])
    order = np.argsort(columns["images"], kind="stable")
    columns = _one_row_a_photo({name: values[order] for name, values in columns.items()})
    _refuse_mostly_unreadable(len(columns["images"]), skipped, reasons)
    keys = keys_of(columns["images"], read_json(layout.setting("seed")))
    if "shapes" in columns:
        keys = keys[first_of_group(Sketches(columns["shapes"], columns["colours"]))]
    columns |= {
        "keys": keys,
        "shard_names": np.array(names, dtype=object),
        "unreadable": np.array(sorted(skipped), dtype=object),
    }
    return columns | _metadata_arrays(layout, columns)


def with_bursts(layout: Layout, catalogue: Arrays) -> Arrays:
    """Find the bursts, and give each one key, which its photos' duplicates then share too."""
    if "shapes" not in catalogue:
        return catalogue
    sketches = Sketches(catalogue["shapes"], catalogue["colours"])
    with _Comparisons(layout, catalogue) as comparisons:
        earliest = first_of_burst(metadata_in(catalogue), sketches, comparisons.show_the_same)
    keys, photos = catalogue["keys"], np.arange(len(earliest))
    if (earliest == photos).all():
        return catalogue
    groups = first_of_linked(
        len(keys), np.tile(photos, 2), np.append(first_of_equal(keys), earliest)
    )
    return catalogue | {"bursts": first_of_equal(earliest), "keys": keys[groups]}


class _Comparisons(AbstractContextManager["_Comparisons"]):
    """Compares photos' working copies. The verdicts are kept, so that a run compares new ones."""

    def __init__(self, layout: Layout, catalogue: Arrays) -> None:
        self._layout, self._catalogue = layout, catalogue
        self._method = code_digest("features.bursts")
        self._earlier: dict[str, bool] = {}
        self._verdicts: dict[str, bool] = {}
        self._pixels = lru_cache(_PICTURES_HELD)(self._read_pixels)
        with suppress(StudyError):
            stored = hdf5.read_arrays(layout.compared_shots)
            if stored["method"][0] == self._method:
                self._earlier = dict(zip(stored["pairs"], stored["verdicts"], strict=True))

    def show_the_same(self, first: int, second: int) -> bool:
        pair = " ".join(self._catalogue["hashes"][[first, second]])
        if (verdict := self._earlier.get(pair)) is None:
            verdict = show_the_same(self._pixels(first), self._pixels(second))
        self._verdicts[pair] = verdict
        return verdict

    def __exit__(self, *_: object) -> None:
        if self._verdicts != self._earlier:
            verdicts = np.array(list(self._verdicts.values()), dtype=bool)
            arrays = {"method": [self._method], "pairs": list(self._verdicts)}
            hdf5.write_arrays(self._layout.compared_shots, {**arrays, "verdicts": verdicts})

    def _read_pixels(self, photo: int) -> Pixels:
        catalogue = self._catalogue
        shard = catalogue["shard_names"][catalogue["shards"][photo]]
        (pixels,) = read_pixels(self._layout.working_copies(shard), [catalogue["rows"][photo]])
        return pixels


def _metadata_arrays(layout: Layout, catalogue: Arrays) -> Arrays:
    read = pd.concat([shard_metadata(layout, name) for name in catalogue["shard_names"]])
    table = read.set_index("image")[list(Capture._fields)].assign(is_read=True)
    table = with_blanks(table.reindex(catalogue["images"]))
    cameras = table.pop("camera").cat
    return {str(name): values.to_numpy() for name, values in table.items()} | {
        "camera": cameras.codes.to_numpy(),
        "camera_names": cameras.categories.to_numpy(object),
        "added": arrival_times(layout, catalogue),
    }


def _read_shard(layout: Layout, name: str) -> Arrays:
    listing = read_json(layout.listing(name))
    if not listing["paths"]:
        return {"images": np.array(listing["images"], dtype=object)}
    wanted = ("images", "times", "hashes", "shapes", "colours", "skipped", "reasons")
    return read_columns(layout.working_copies(name), *wanted)


def _one_row_a_photo(columns: Arrays) -> Arrays:
    """List each photo by its middle frame. Its others become the `further_` arrays."""
    images = columns["images"]
    times = columns.pop("times", None)
    is_first = np.append(True, images[1:] != images[:-1])[: len(images)]
    firsts, owners = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    middles = firsts + np.bincount(owners) // 2
    further = np.delete(np.arange(len(images)), middles)
    return (
        {name: values[middles] for name, values in columns.items()}
        | ({} if times is None else {"times": times[np.append(middles, further)]})
        | {"further_owners": owners[further], "further_rows": columns["rows"][further]}
    )


def _refuse_mostly_unreadable(readable: int, skipped: Any, reasons: Any) -> None:
    if len(skipped) > readable:
        raise StudyError(
            f"{len(skipped):,} of {len(skipped) + readable:,} photos could not be read, such as "
            f"'{skipped[0]}': {reasons[0]}. Were they copied in full?"
        )
