"""What identifies a picture: a hash of its pixels, and a sketch that survives re-saving."""

import hashlib

import cv2
import numpy as np

from search_or_label.arrays import Pixels


def pixel_hash(pixels: Pixels) -> str:
    return hashlib.blake2b(
        repr(pixels.shape).encode() + pixels.tobytes(), digest_size=16
    ).hexdigest()


def sketch(pixels: Pixels) -> tuple[int, Pixels]:
    """Return a 64-bit perceptual hash of the picture's shapes, and its colours as 6 x 6 x 3."""
    small = cv2.resize(pixels, (32, 32), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = np.asarray(cv2.dct(grey))[:8, :8].ravel()
    bits = np.packbits(coarse > np.median(coarse))
    colours = cv2.resize(small, (6, 6), interpolation=cv2.INTER_AREA)
    return int.from_bytes(bits.tobytes()), np.asarray(colours)
