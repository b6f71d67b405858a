"""Gabor texture: the mean and variance of the response magnitude, 4 scales x 6 orientations.

A Gabor filter is a Gaussian around one point of the spectrum, so its response is fully described
by a small window of it. Inverting that window alone gives the response on a coarser grid, with
the same magnitudes, for a fraction of the work.
"""

import math
from functools import cache

import cv2
import numpy as np
from scipy import fft

from search_or_label.arrays import Floats, Ints, Pixels
from search_or_label.features.decoding import to_grey

VERSION = 1
GREY = True
SIDE = 128
FREQUENCIES = (0.32, 0.16, 0.08, 0.04)
"""In cycles a pixel, an octave apart."""
ORIENTATIONS = 6
DIMENSIONS = 2 * len(FREQUENCIES) * ORIENTATIONS

# Neighbouring filters meet at half of their peaks (Manjunath and Ma 1996).
_HALF_PEAK = math.sqrt(2 * math.log(2))
RADIAL_WIDTH = 1 / (3 * _HALF_PEAK)
ANGULAR_WIDTH = math.tan(math.pi / (2 * ORIENTATIONS)) / _HALF_PEAK

_WINDOWS = (64, 32, 24, 16)


def grey_square(pixels: Pixels) -> Floats:
    """The picture as the filters see it: grey, 128 x 128, with mean zero."""
    square = cv2.resize(to_grey(pixels), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return square - square.mean(dtype=np.float32)


def extract(pixels: Pixels) -> Floats:
    """Return the moments in the order scale, (mean, variance), orientation."""
    spectrum = fft.fft2(grey_square(pixels)).ravel()
    moments = []
    for places, gains in _filter_bank():
        responses = fft.ifft2(spectrum.take(places) * gains, overwrite_x=True)
        magnitudes = np.abs(responses).reshape(ORIENTATIONS, -1)
        moments += [magnitudes.mean(axis=1), magnitudes.var(axis=1)]
    return np.concatenate(moments)


@cache
def _filter_bank() -> list[tuple[Ints, Floats]]:
    """For each scale: where its windows lie in the flat spectrum, and the filters' gains there."""
    angles = (np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS)[:, None, None]
    cos, sin = np.cos(angles), np.sin(angles)
    bank = []
    for frequency, window in zip(FREQUENCIES, _WINDOWS, strict=True):
        offsets = np.arange(window) - window // 2
        u = np.rint(frequency * SIDE * cos).astype(int) + offsets
        v = np.rint(frequency * SIDE * sin).astype(int) + offsets[:, None]
        along = (u * cos + v * sin) / (SIDE * frequency) - 1
        across = (v * cos - u * sin) / (SIDE * frequency)
        gains = np.exp(-((along / RADIAL_WIDTH) ** 2 + (across / ANGULAR_WIDTH) ** 2) / 2)
        gains *= (window / SIDE) ** 2
        bank.append((v % SIDE * SIDE + u % SIDE, gains.astype(np.float32)))
    return bank
