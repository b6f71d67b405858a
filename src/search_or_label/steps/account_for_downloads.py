"""Count what became of every concept's links, and credit the images that are trained on."""

import pandas as pd

from search_or_label import hdf5
from search_or_label.steps.inputs import KEPT
from search_or_label.study import download_layout, layout
from search_or_label.study.concepts import BACKGROUND
from search_or_label.study.plan import read_concepts
from search_or_label.study.tables import write_csv
from search_or_label.web.manifest import CREDIT_COLUMNS, read_manifest
from search_or_label.web.outcomes import Outcome


def run() -> None:
    names = {concept.key: concept.name for concept in read_concepts()} | {BACKGROUND: BACKGROUND}
    links = pd.concat(_screened_manifest(key).assign(concept=name) for key, name in names.items())
    counts = links.groupby(["concept", "outcome"], sort=False).size()
    write_csv(download_layout.OUTCOMES, counts.rename("links").reset_index())
    used = links[links["outcome"] == KEPT]
    write_csv(download_layout.CREDITS, used[["concept", "image", *CREDIT_COLUMNS]])


def _screened_manifest(concept: str) -> pd.DataFrame:
    """A manifest in which the images that were fetched have the outcome of their screening."""
    manifest = read_manifest(download_layout.manifest(concept))
    images = f"{download_layout.store(concept).as_posix()}/" + manifest["file"]
    screened = hdf5.read_arrays(layout.screened(concept))
    verdicts = images.map(dict(zip(screened["images"], screened["outcomes"], strict=True)))
    # An image that `prepare` could not decode never reached the screening.
    verdicts = verdicts.astype("str").fillna(Outcome.NOT_AN_IMAGE.value)
    was_fetched = manifest["outcome"] == Outcome.KEPT.value
    return manifest.assign(image=images, outcome=manifest["outcome"].mask(was_fetched, verdicts))
