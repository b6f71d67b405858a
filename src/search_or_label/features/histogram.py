"""The 150-bin colour histogram of Yan et al.: 6 hues x 5 saturations x 5 values."""

import math

import cv2
import numpy as np

from search_or_label.arrays import Floats, Pixels

VERSION = 1
GREY = False
_BINS = [6, 5, 5]
DIMENSIONS = math.prod(_BINS)


def extract(pixels: Pixels) -> Floats:
    """Return the share of pixels in each bin."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    counts = np.ravel(cv2.calcHist([hsv], [0, 1, 2], None, _BINS, [0, 180, 0, 256, 0, 256]))
    return counts / counts.sum()
