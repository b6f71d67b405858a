"""Mark the web images that repeat one another, or copy a photo of the user's."""

from search_or_label import hdf5
from search_or_label.features.duplicates import Sketches
from search_or_label.study import layout
from search_or_label.web.lookalikes import screen


def run(concept: str) -> None:
    copies = layout.working_copies(layout.web_shard(concept))
    web = Sketches(**hdf5.read_arrays(copies, "shapes", "colours"))
    photos = Sketches(**hdf5.read_arrays(layout.CATALOGUE, "shapes", "colours"))
    images = hdf5.read_arrays(copies, "images")["images"]
    hdf5.write_arrays(layout.screened(concept), {"images": images, "outcomes": screen(web, photos)})
