"""Synthetic pictures for the tests of features."""

import cv2
import numpy as np


def textured(seed, height=192, width=256):
    """Colour noise with detail at every scale, as a photo has."""
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(rng.normal(size=(side, side, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
        for side in (4, 12, 36, 108)
    ]
    return (128 + 28 * sum(layers)).clip(0, 255).astype(np.uint8)


def flat(colour, height=60, width=80):
    return np.full((height, width, 3), colour, dtype=np.uint8)
