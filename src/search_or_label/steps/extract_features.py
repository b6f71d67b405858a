"""Describe one shard's working copies in one classic space."""

import cv2
import numpy as np

from search_or_label import hdf5
from search_or_label.features.shards import write_features
from search_or_label.features.spaces import classic_space
from search_or_label.features.working_copies import read_pixels
from search_or_label.study import layout


def run(space: str, shard: str) -> None:
    cv2.setNumThreads(1)
    extractor, copies = classic_space(space), layout.working_copies(shard)
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    vectors = np.array([extractor.extract(pixels) for pixels in read_pixels(copies)])
    write_features(layout.features(space, shard), images, vectors.reshape(-1, extractor.DIMENSIONS))
