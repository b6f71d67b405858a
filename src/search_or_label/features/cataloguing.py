"""From shards of working copies to the catalogue, from which a `Library` is made."""

from typing import Any

import numpy as np

from search_or_label.arrays import Arrays
from search_or_label.errors import StudyError
from search_or_label.features.duplicates import Sketches, first_of_group
from search_or_label.features.working_copies import read_columns
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.sampling import keys_of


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
    return columns | {
        "keys": keys,
        "shard_names": np.array(names, dtype=object),
        "unreadable": np.array(sorted(skipped), dtype=object),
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
