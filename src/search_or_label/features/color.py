"""Grid colour moments: 5 x 5 cells, 3 LUV channels, 3 moments."""

from functools import cache

import cv2
import numpy as np

from search_or_label.arrays import Floats, Pixels

VERSION = 1
GREY = False
GRID = 5
DIMENSIONS = GRID * GRID * 3 * 3

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_LINEAR_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def to_luv(pixels: Pixels) -> Floats:
    """True CIE LUV under D65, which OpenCV gives only for floating-point input."""
    return np.asarray(cv2.cvtColor(cv2.LUT(pixels, _LINEAR_LIGHT), cv2.COLOR_LRGB2Luv))


def extract(pixels: Pixels) -> Floats:
    """Return `grid_moments` of the picture in LUV, flattened."""
    if min(pixels.shape[:2]) < GRID:
        pixels = pixels.repeat(GRID, axis=0).repeat(GRID, axis=1)
    return grid_moments(to_luv(pixels), GRID).ravel()


def grid_moments(picture: Floats, grid: int) -> Floats:
    """Mean, standard deviation and signed cube root of the third central moment of each cell.

    Takes a picture of shape (height, width, channels) and returns (3, channels, grid, grid).
    """
    height, width, _ = picture.shape
    rows, columns = _membership(height, grid), _membership(width, grid)
    row_means, column_means = (rows / rows.sum(axis=0)).T, (columns / columns.sum(axis=0)).T

    def cell_means(lines: Floats) -> Floats:
        return column_means @ (row_means @ lines).reshape(grid, width, -1)

    lines = picture.reshape(height, -1)
    mean = cell_means(lines)
    # Centring first avoids the cancellation that raw powers suffer in single precision.
    centred = lines - rows @ (columns @ mean).reshape(grid, -1)
    squared = centred * centred
    spread, skew = np.sqrt(cell_means(squared)), np.cbrt(cell_means(squared * centred))
    return np.stack([mean, spread, skew]).transpose(0, 3, 1, 2)


@cache
def _membership(length: int, grid: int) -> Floats:
    """A (length, grid) matrix that says which cell each row or column of pixels falls in."""
    return np.eye(grid, dtype=np.float32)[np.arange(length) * grid // length]
