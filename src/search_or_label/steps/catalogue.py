"""Settling which photos and web images are used."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.duplicates import Sketches, first_of_group, screen
from search_or_label.features.working_copies import read_columns
from search_or_label.files import read_json
from search_or_label.models.sampling import keys_of
from search_or_label.project.paths import Project, web_shard
from search_or_label.project.plan import read_concepts, read_setting
from search_or_label.study.concepts import BACKGROUND
from search_or_label.study.tables import write_csv
from search_or_label.web.outcomes import Outcome


def build_catalogue(project: Project) -> None:
    """List the usable photos in the order of their ids, and give duplicates one key."""
    names = read_json(project.collection)
    parts = [_read_shard(project, name) for name in names]
    sizes = [len(part["images"]) for part in parts]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    skipped, reasons = (columns.pop(name, ()) for name in ("skipped", "reasons"))
    columns["shards"] = np.repeat(np.arange(len(parts)), sizes)
    columns["rows"] = np.concatenate([np.arange(size) for size in sizes])
    order = np.argsort(columns["images"], kind="stable")
    columns = _one_row_an_item({name: values[order] for name, values in columns.items()})
    _refuse_mostly_unreadable(len(columns["images"]), skipped, reasons)
    keys = keys_of(columns["images"], read_json(project.setting("seed")))
    if "shapes" in columns:
        keys = keys[first_of_group(Sketches(columns["shapes"], columns["colours"]))]
    hdf5.write_arrays(project.catalogue, {**columns, "keys": keys, "shard_names": names})


def screen_web(project: Project, concept: str) -> None:
    """Mark the web images that repeat one another, or copy a photo of the user's."""
    copies = project.working_copies(web_shard(concept))
    web = Sketches(**hdf5.read_arrays(copies, "shapes", "colours"))
    photos = Sketches(**hdf5.read_arrays(project.catalogue, "shapes", "colours"))
    images = hdf5.read_arrays(copies, "images")["images"]
    hdf5.write_arrays(
        project.screened(concept), {"images": images, "outcomes": screen(web, photos)}
    )


def list_skipped(project: Project) -> None:
    """List every file of the user's that was not used, with the reason."""
    skipped = read_json(project.left_out)
    shards = read_json(project.collection) if read_setting(project, "photos") else []
    if read_json(project.has_web):
        for key in [BACKGROUND, *(concept.key for concept in read_concepts(project))]:
            shards.append(web_shard(key))
            screened = hdf5.read_arrays(project.screened(key))
            outcomes = zip(screened["images"], screened["outcomes"], strict=True)
            skipped |= {image: outcome for image, outcome in outcomes if outcome != Outcome.KEPT}
    for shard in shards:
        failures = hdf5.read_arrays(project.working_copies(shard), "skipped", "reasons")
        skipped |= zip(failures["skipped"], failures["reasons"], strict=True)
    write_csv(project.skipped, pd.DataFrame(sorted(skipped.items()), columns=["image", "reason"]))


def _read_shard(project: Project, name: str) -> dict[str, NDArray[Any]]:
    listing = read_json(project.listing(name))
    if not listing["paths"]:
        return {"images": np.array(listing["images"], dtype=object)}
    wanted = ("images", "times", "hashes", "shapes", "colours", "skipped", "reasons")
    return read_columns(project.working_copies(name), *wanted)


def _one_row_an_item(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """A clip is listed by its middle keyframe, and its others become the `further_` arrays."""
    images, times = columns["images"], columns.pop("times", np.full(1, np.nan))
    if np.isnan(times).all():
        return columns
    _, firsts, owners, counts = np.unique(
        images, return_index=True, return_inverse=True, return_counts=True
    )
    middles = firsts + counts // 2
    further = np.delete(np.arange(len(images)), middles)
    return {name: values[middles] for name, values in columns.items()} | {
        "times": times[np.append(middles, further)],
        "further_owners": owners[further],
        "further_rows": columns["rows"][further],
    }


def _refuse_mostly_unreadable(readable: int, skipped: Any, reasons: Any) -> None:
    if len(skipped) > readable:
        raise StudyError(
            f"{len(skipped):,} of {len(skipped) + readable:,} photos could not be read, such as "
            f"'{skipped[0]}': {reasons[0]}. Were they copied in full?"
        )
