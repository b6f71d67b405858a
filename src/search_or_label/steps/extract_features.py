"""Describe one shard's working copies in one classic space."""

import cv2

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.spaces import describe_copies
from search_or_label.features.working_copies import read_jpegs
from search_or_label.study import layout


def run(space: str, shard: str) -> None:
    cv2.setNumThreads(1)
    copies = layout.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    write_features(
        layout.features(space, shard), images, describe_copies(space, read_jpegs(copies))
    )
