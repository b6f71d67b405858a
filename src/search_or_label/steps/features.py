"""From picture files, or a file of features, to feature shards."""

import cv2

from search_or_label import hdf5
from search_or_label.features.precomputed import read_ids, read_vectors
from search_or_label.features.shards import write_features
from search_or_label.features.spaces import describe_copies
from search_or_label.features.working_copies import read_jpegs, write_working_copies
from search_or_label.files import read_json
from search_or_label.project.paths import Project


def prepare(project: Project, shard: str, listing: str) -> None:
    """Decode one shard's originals into working copies."""
    cv2.setNumThreads(1)
    files = read_json(project.root / listing)
    originals = zip(files["images"], map(project.root.joinpath, files["paths"]), strict=True)
    write_working_copies(project.working_copies(shard), originals)


def extract_features(project: Project, space: str, shard: str) -> None:
    """Describe one shard's working copies in one classic space."""
    cv2.setNumThreads(1)
    copies = project.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    write_features(
        project.features(space, shard), images, describe_copies(space, read_jpegs(copies))
    )


def import_features(project: Project, space: str, shard: str) -> None:
    """Copy one shard's rows from a features file of the user's."""
    file = project.root / read_json(project.space_plan(space))["file"]
    listing = read_json(project.listing(shard))
    images = listing["images"]
    if listing["paths"]:
        images = hdf5.read_arrays(project.working_copies(shard), "images")["images"].tolist()
    row_of = {image: row for row, image in enumerate(read_ids(file))}
    vectors = read_vectors(file, [row_of[image] for image in images])
    write_features(project.features(space, shard), images, vectors)
