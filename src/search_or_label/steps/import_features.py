"""Copy one shard's rows from a features file of the user's."""

from pathlib import Path

from search_or_label import hdf5
from search_or_label.features.precomputed import read_ids, read_vectors
from search_or_label.features.shards import write_features
from search_or_label.files import read_json
from search_or_label.study import layout


def run(space: str, shard: str) -> None:
    file = Path(read_json(layout.space_plan(space))["file"])
    listing = read_json(layout.listing(shard))
    images = listing["images"]
    if listing["paths"]:
        images = hdf5.read_arrays(layout.working_copies(shard), "images")["images"].tolist()
    row_of = {image: row for row, image in enumerate(read_ids(file))}
    vectors = read_vectors(file, [row_of[image] for image in images])
    write_features(layout.features(space, shard), images, vectors)
