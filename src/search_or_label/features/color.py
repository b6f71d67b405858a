"""Grid colour moments: 5 x 5 cells, 3 LUV channels, 3 moments."""

import cv2
import numpy as np

from search_or_label.arrays import Floats, Pixels

VERSION = 1
GRID = 5
DIMENSIONS = GRID * GRID * 3 * 3


def to_luv(pixels: Pixels) -> Floats:
    """True CIE LUV under D65, which OpenCV gives only for floating-point input."""
    return np.asarray(cv2.cvtColor(pixels * np.float32(1 / 255), cv2.COLOR_RGB2Luv))


def extract(pixels: Pixels) -> Floats:
    """Return `grid_moments` of the picture in LUV, flattened."""
    if min(pixels.shape[:2]) < GRID:
        pixels = pixels.repeat(GRID, axis=0).repeat(GRID, axis=1)
    return grid_moments(np.stack(cv2.split(to_luv(pixels))), GRID).ravel()


def grid_moments(planes: Floats, grid: int) -> Floats:
    """Mean, standard deviation and signed cube root of the third central moment of each cell.

    Takes planes of shape (channels, height, width) and returns (3, channels, grid, grid).
    """
    rows, columns = _membership(planes.shape[1], grid), _membership(planes.shape[2], grid)
    row_means, column_means = rows / rows.sum(axis=0), columns / columns.sum(axis=0)

    def cell_means(values: Floats) -> Floats:
        return row_means.T @ values @ column_means

    mean = cell_means(planes)
    # Centring first avoids the cancellation that raw powers suffer in single precision.
    centred = planes - rows @ (mean @ columns.T)
    squared = centred * centred
    return np.stack([mean, np.sqrt(cell_means(squared)), np.cbrt(cell_means(squared * centred))])


def _membership(length: int, grid: int) -> Floats:
    """A (length, grid) matrix that says which cell each row or column of pixels falls in."""
    return np.eye(grid, dtype=np.float32)[np.arange(length) * grid // length]
