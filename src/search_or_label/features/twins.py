"""Telling a still's raw file or Live Photo clip from a stranger that only has its name.

Cameras' counters roll over, and a trail camera follows each photo with a film of the same name.
"""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np

from search_or_label.arrays import Floats, Pixels
from search_or_label.features.decoding import UnreadablePhotoError, decode_frames, to_grey
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import read_shot

_LONGEST_LIVE_PHOTO = 4.9
_ONE_EXPOSURE = timedelta(seconds=2)
_ANY_TIME_ZONE, _ZONE_STEP = timedelta(hours=26), timedelta(minutes=15)
_SIZE, _SIDE = 128, 12
_LEAST_CORRELATION = 0.6
_FLAT_CONTRAST, _FLAT_DIFFERENCE = 2, 20


def are_one_shot(still: Path, other: Path) -> bool:
    """The metadata decide where they can, and else the pictures. Damaged files go by name.

    Raises `OSError`.
    """
    is_clip = kind_of(other.name) == "video"
    with suppress(ValueError, UnreadablePhotoError):
        first, second = read_shot(still), read_shot(other)
        if first.identifiers and second.identifiers and is_clip:
            return not first.identifiers.isdisjoint(second.identifiers)
        if second.seconds > _LONGEST_LIVE_PHOTO:
            return False
        if first.taken and second.taken:
            apart = abs(first.taken - second.taken)
            if not is_clip and apart <= _ONE_EXPOSURE:
                return True
            # A clip is often in UTC, and has the time at which its file was closed.
            could_be_a_zone = is_clip or (apart + _ONE_EXPOSURE) % _ZONE_STEP <= 2 * _ONE_EXPOSURE
            if apart > _ANY_TIME_ZONE or not could_be_a_zone:
                return False
        picture = decode_frames(still, _SIZE)[0].pixels
        return any(_look_alike(picture, frame.pixels) for frame in decode_frames(other, _SIZE))
    return True


def _look_alike(first: Pixels, second: Pixels) -> bool:
    """Whatever the development. Either may be the middle of the other, cut to its own shape."""
    pairs = [
        (_outline(first), _outline(second)),
        (_outline(_middle(first, second)), _outline(second)),
        (_outline(first), _outline(_middle(second, first))),
    ]
    return any(
        _match(one, other) and _match(_details(one), _details(other)) for one, other in pairs
    )


def _match(one: Floats, other: Floats) -> bool:
    if min(one.std(), other.std()) < _FLAT_CONTRAST:
        return bool(np.abs(one - other).max() < _FLAT_DIFFERENCE)
    return bool(np.corrcoef(one.ravel(), other.ravel())[0, 1] >= _LEAST_CORRELATION)


def _details(outline: Floats) -> Floats:
    """Without the bright sky over dark ground that half of all photos share."""
    return outline - outline.mean(axis=1, keepdims=True)


def _middle(pixels: Pixels, like: Pixels) -> Pixels:
    shape, wanted = np.array(pixels.shape[:2]), np.array(like.shape[:2])
    top, left = ((shape - wanted * (shape / wanted).min()) / 2).astype(int)
    return pixels[top : shape[0] - top, left : shape[1] - left]


def _outline(pixels: Pixels) -> Floats:
    small = cv2.resize(to_grey(pixels), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(small, dtype=float)
