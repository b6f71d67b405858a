"""From picture files, or a file of features, to feature shards."""

import cv2

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.spaces import describe_copies
from search_or_label.features.working_copies import read_jpegs, write_working_copies
from search_or_label.files import read_json
from search_or_label.formats.feature_table import read_ids, read_vectors
from search_or_label.layout import Layout
from search_or_label.library.metadata import shard_metadata
from search_or_label.library.shards import Listing
from search_or_label.workflow.inheritance import inherit_features, inherit_working_copies


def prepare(layout: Layout, shard: str, listing: str) -> None:
    """Decode one shard's originals into working copies."""
    listed = Listing.read(layout.root / listing)
    if shard.isdecimal():
        # The catalogue would read them too, but not side by side.
        shard_metadata(layout, shard)
    if inherit_working_copies(layout, shard, listed):
        return
    cv2.setNumThreads(1)
    originals = zip(listed.images, map(layout.root.joinpath, listed.paths), strict=True)
    write_working_copies(layout.working_copies(shard), originals)


def extract_features(layout: Layout, space: str, shard: str) -> None:
    """Describe one shard's working copies in one classic space."""
    copies = layout.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    if inherit_features(layout, space, shard, images):
        return
    cv2.setNumThreads(1)
    write_features(
        layout.features(space, shard), images, describe_copies(space, read_jpegs(copies))
    )


def import_features(layout: Layout, space: str, shard: str) -> None:
    """Copy one shard's rows from a features file of the user's."""
    file = layout.root / read_json(layout.space_plan(space))["file"]
    listing = read_json(layout.listing(shard))
    images = listing["images"]
    if listing["paths"]:
        images = hdf5.read_arrays(layout.working_copies(shard), "images")["images"].tolist()
    row_of = {image: row for row, image in enumerate(read_ids(file))}
    vectors = read_vectors(file, [row_of[image] for image in images])
    write_features(layout.features(space, shard), images, vectors)
