"""Settling which photos and web images are used."""

import pandas as pd

from search_or_label import hdf5
from search_or_label.features.duplicates import Sketches, screen
from search_or_label.files import read_json
from search_or_label.project.cataloguing import catalogue_arrays
from search_or_label.project.paths import Project, web_shard
from search_or_label.project.plan import read_concepts, read_setting
from search_or_label.study.concepts import BACKGROUND
from search_or_label.study.tables import write_csv
from search_or_label.web.outcomes import Outcome


def build_catalogue(project: Project) -> None:
    """List the usable photos."""
    hdf5.write_arrays(project.catalogue, catalogue_arrays(project, read_json(project.collection)))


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
