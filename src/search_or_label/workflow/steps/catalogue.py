"""Settling which photos and web images are used."""

import pandas as pd

from search_or_label import hdf5
from search_or_label.features.cataloguing import catalogue_arrays, with_bursts
from search_or_label.features.duplicates import KEPT, Sketches, screen
from search_or_label.files import read_json
from search_or_label.formats.tables import write_csv
from search_or_label.layout import Layout, web_shard
from search_or_label.library.arrivals import note_arrivals
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.study.outline import Outline


def build_catalogue(layout: Layout) -> None:
    """List the usable photos, with their metadata and their bursts."""
    catalogue = catalogue_arrays(layout, read_json(layout.collection))
    note_arrivals(layout, catalogue)
    hdf5.write_arrays(layout.catalogue, with_bursts(layout, catalogue))


def screen_web(layout: Layout, concept: str) -> None:
    """Mark the web images that repeat one another, or copy a photo of the user's."""
    copies = layout.working_copies(web_shard(concept))
    web = Sketches(**hdf5.read_arrays(copies, "shapes", "colours"))
    photos = Sketches(**hdf5.read_arrays(layout.catalogue, "shapes", "colours"))
    images = hdf5.read_arrays(copies, "images")["images"]
    hdf5.write_arrays(layout.screened(concept), {"images": images, "outcomes": screen(web, photos)})


def list_skipped(layout: Layout) -> None:
    """List every file of the user's that was not used, with the reason."""
    skipped, outline = read_json(layout.left_out), Outline.read(layout)
    shards = list(outline.shards) if outline.config.photos else []
    if outline.config.web:
        for key in [BACKGROUND, *outline.concept_keys]:
            shards.append(web_shard(key))
            screened = hdf5.read_arrays(layout.screened(key))
            outcomes = zip(screened["images"], screened["outcomes"], strict=True)
            skipped |= {image: outcome for image, outcome in outcomes if outcome != KEPT}
    for shard in shards:
        failures = hdf5.read_arrays(layout.working_copies(shard), "skipped", "reasons")
        skipped |= zip(failures["skipped"], failures["reasons"], strict=True)
    write_csv(layout.skipped, pd.DataFrame(sorted(skipped.items()), columns=["image", "reason"]))
