"""The literal reading of Kennedy et al.'s edge feature: where edges lie, seen from the centre."""

import numpy as np

from search_or_label.arrays import Floats, Pixels
from search_or_label.features import edge

VERSION = 1
GREY = True
DIMENSIONS = edge.DIMENSIONS


def extract(pixels: Pixels) -> Floats:
    """Bin the angle from the picture's centre to each Canny edge pixel."""
    height, width = pixels.shape[:2]
    y, x = np.divmod(edge.find_edges(pixels)[0], width)
    return edge.direction_histogram(2 * x - width + 1, 2 * y - height + 1, height * width)
