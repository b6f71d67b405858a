"""List the usable photos in the order of their ids, and give duplicates one key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.duplicates import Sketches, first_of_group
from search_or_label.files import read_json
from search_or_label.models.sampling import keys_of
from search_or_label.study import layout


def run() -> None:
    names = read_json(layout.COLLECTION)
    parts = [_read_shard(name) for name in names]
    sizes = [len(part["images"]) for part in parts]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    _refuse_mostly_unreadable(sum(sizes), columns.pop("skipped", []), columns.pop("reasons", []))
    columns["shards"] = np.repeat(np.arange(len(parts)), sizes)
    columns["rows"] = np.concatenate([np.arange(size) for size in sizes])
    order = np.argsort(columns["images"])
    columns = {name: values[order] for name, values in columns.items()}
    keys = keys_of(columns["images"], read_json(layout.setting("seed")))
    if "shapes" in columns:
        keys = keys[first_of_group(Sketches(columns["shapes"], columns["colours"]))]
    hdf5.write_arrays(layout.CATALOGUE, {**columns, "keys": keys, "shard_names": names})


def _read_shard(name: str) -> dict[str, NDArray[Any]]:
    listing = read_json(layout.listing(name))
    if not listing["paths"]:
        return {"images": np.array(listing["images"], dtype=object)}
    wanted = ("images", "hashes", "shapes", "colours", "skipped", "reasons")
    return hdf5.read_arrays(layout.working_copies(name), *wanted)


def _refuse_mostly_unreadable(readable: int, skipped: Any, reasons: Any) -> None:
    if len(skipped) > readable:
        raise StudyError(
            f"{len(skipped):,} of {len(skipped) + readable:,} photos could not be read, such as "
            f"'{skipped[0]}': {reasons[0]}. Were they copied in full?"
        )
