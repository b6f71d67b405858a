"""Telling a still's raw file or Live Photo clip from a stranger that only has its name.

Cameras' counters roll over, and a trail camera follows each photo with a film of the same name.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from search_or_label.arrays import Floats, Pixels
from search_or_label.features.decoding import UnreadablePhotoError, decode_frames, to_grey
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import read_shot

_LONGEST_LIVE_PHOTO = 4.9
_ONE_EXPOSURE = timedelta(seconds=2)
_ANY_TIME_ZONE = timedelta(hours=26)
_SIZE, _SIDE = 128, 12
_LEAST_CORRELATION = 0.6
_FLAT_CONTRAST, _FLAT_DIFFERENCE = 2, 20


def are_one_shot(still: Path, other: Path) -> bool:
    """The metadata decide where they can, and else the pictures. Unreadable files go by name."""
    is_clip = kind_of(other.name) == "video"
    with suppress(OSError, ValueError, UnreadablePhotoError):
        first, second = read_shot(still), read_shot(other)
        if first.identifiers & second.identifiers:
            return True
        apart = _apart(first.taken, second.taken)
        if second.seconds > _LONGEST_LIVE_PHOTO or (apart and apart > _ANY_TIME_ZONE):
            return False
        if not is_clip and apart is not None and apart <= _ONE_EXPOSURE:
            return True
        picture = decode_frames(still, _SIZE)[0].pixels
        return any(_look_alike(picture, frame.pixels) for frame in decode_frames(other, _SIZE))
    return True


def _apart(first: datetime | None, second: datetime | None) -> timedelta | None:
    return abs(first - second) if first and second else None


def _look_alike(first: Pixels, second: Pixels) -> bool:
    """Whatever the development. Either may be the middle of the other, cut to its own shape."""
    pairs = [
        (_outline(first), _outline(second)),
        (_outline(_middle(first, second)), _outline(second)),
        (_outline(first), _outline(_middle(second, first))),
    ]
    for one, other in pairs:
        if min(one.std(), other.std()) < _FLAT_CONTRAST:
            if np.abs(one - other).max() < _FLAT_DIFFERENCE:
                return True
        elif np.corrcoef(one, other)[0, 1] >= _LEAST_CORRELATION:
            return True
    return False


def _middle(pixels: Pixels, like: Pixels) -> Pixels:
    shape, wanted = np.array(pixels.shape[:2]), np.array(like.shape[:2])
    top, left = ((shape - wanted * (shape / wanted).min()) / 2).astype(int)
    return pixels[top : shape[0] - top, left : shape[1] - left]


def _outline(pixels: Pixels) -> Floats:
    small = cv2.resize(to_grey(pixels), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(small, dtype=float).ravel()
