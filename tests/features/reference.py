"""The paper's features, written in the plainest way, for the tuned paths to be tested against."""

import math

import cv2
import numpy as np

from search_or_label.features import texture


def color(pixels):
    luv = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Luv).astype(np.float64)
    rows, columns = (np.arange(length) * 5 // length for length in luv.shape[:2])
    moments = np.empty((3, 3, 5, 5))
    for row, column in np.ndindex(5, 5):
        cell = luv[rows == row][:, columns == column].reshape(-1, 3)
        third = ((cell - cell.mean(axis=0)) ** 3).mean(axis=0)
        moments[:, :, row, column] = cell.mean(axis=0), cell.std(axis=0), np.cbrt(third)
    return moments.ravel()


def gabor_kernel(frequency, angle):
    """A complex wave under a Gaussian, whose transform peaks at 1."""
    along_sigma = 1 / (2 * math.pi * frequency * texture.RADIAL_WIDTH)
    across_sigma = 1 / (2 * math.pi * frequency * texture.ANGULAR_WIDTH)
    reach = math.ceil(3.3 * max(along_sigma, across_sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along = x * math.cos(angle) + y * math.sin(angle)
    across = y * math.cos(angle) - x * math.sin(angle)
    envelope = np.exp(-((along / along_sigma) ** 2 + (across / across_sigma) ** 2) / 2)
    return envelope / envelope.sum() * np.exp(2j * math.pi * frequency * along)


def gabor(pixels):
    grey, moments = texture.grey_square(pixels), []
    for frequency in texture.FREQUENCIES:
        magnitudes = []
        for angle in np.arange(6) * math.pi / 6:
            kernel = gabor_kernel(frequency, angle)
            reach = len(kernel) // 2
            wrapped = np.pad(grey, reach, mode="wrap")
            parts = [cv2.filter2D(wrapped, -1, part) for part in (kernel.real, kernel.imag)]
            magnitudes.append(np.hypot(*parts)[reach:-reach, reach:-reach])
        moments += [[m.mean() for m in magnitudes], [m.var() for m in magnitudes]]
    return np.ravel(moments)


def edge(pixels):
    smooth = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (3, 3), 0)
    edges = cv2.Canny(smooth, 50, 150, L2gradient=True)
    dx = cv2.Sobel(smooth, cv2.CV_64F, 1, 0, borderType=cv2.BORDER_REPLICATE)
    dy = cv2.Sobel(smooth, cv2.CV_64F, 0, 1, borderType=cv2.BORDER_REPLICATE)
    counts = np.zeros(73)
    for place in np.ndindex(edges.shape):
        degrees = math.degrees(math.atan2(dy[place], dx[place]))
        counts[round(degrees / 5) % 72 if edges[place] else 72] += 1
    return counts / edges.size
