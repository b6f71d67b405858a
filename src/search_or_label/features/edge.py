"""Edge direction histogram: 72 bins of 5 degrees, and one for the pixels that are not edges."""

import cv2
import numpy as np

from search_or_label.arrays import Floats, Ints, Pixels
from search_or_label.features.decoding import to_grey

VERSION = 1
GREY = True
BINS = 72
DIMENSIONS = BINS + 1
CANNY_THRESHOLDS = (50, 150)


def extract(pixels: Pixels) -> Floats:
    """Bin the direction of the gradient at each Canny edge pixel."""
    places, dx, dy = find_edges(pixels)
    return direction_histogram(dx.take(places), dy.take(places), dx.size)


def find_edges(pixels: Pixels) -> tuple[Ints, Ints, Ints]:
    """Return the flat positions of the edge pixels, and the Sobel gradients of all pixels."""
    smooth = cv2.GaussianBlur(to_grey(pixels), (3, 3), 0)
    dx, dy = (
        np.asarray(cv2.Sobel(smooth, cv2.CV_16S, *order, borderType=cv2.BORDER_REPLICATE), np.int16)
        for order in ((1, 0), (0, 1))
    )
    edges = cv2.Canny(dx, dy, *CANNY_THRESHOLDS, L2gradient=True)
    return np.flatnonzero(edges > 0), dx, dy


def direction_histogram(x: Ints, y: Ints, pixel_count: int) -> Floats:
    """The share of pixels whose vector (x, y) points into each bin, then the share left over."""
    turns = np.arctan2(y, x, dtype=np.float64) / (2 * np.pi)
    # Bins are centred on the axes, where man-made edges gather.
    counts = np.bincount(np.rint(turns * BINS).astype(int) % BINS, minlength=DIMENSIONS)
    counts[-1] = pixel_count - len(x)
    return (counts / pixel_count).astype(np.float32)
