"""Mark the web images that repeat one another, or copy a photo of the user's."""

import numpy as np

from search_or_label import hdf5
from search_or_label.features.duplicates import Sketches, first_of_group, sharing_a_band
from search_or_label.steps.inputs import KEPT
from search_or_label.study import layout


def run(concept: str) -> None:
    copies = layout.working_copies(layout.web_shard(concept))
    web = Sketches(**hdf5.read_arrays(copies, "shapes", "colours"))
    photos = Sketches(**hdf5.read_arrays(layout.CATALOGUE, "shapes", "colours"))
    suspects = photos.take(sharing_a_band(photos, web))
    # The photos come first, so a group that holds one of them is led by it.
    leaders = (first_of_group(suspects + web) - len(suspects.shapes))[len(suspects.shapes) :]
    outcomes = np.select(
        [leaders < 0, leaders != np.arange(len(leaders))],
        ["a copy of a photo in the collection", "a duplicate of another web image"],
        default=KEPT,
    )
    images = hdf5.read_arrays(copies, "images")["images"]
    hdf5.write_arrays(layout.screened(concept), {"images": images, "outcomes": outcomes.tolist()})
