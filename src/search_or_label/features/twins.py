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
from search_or_label.formats.metadata import Shot, read_shot

_LONGEST_LIVE_PHOTO = 4.9
_LIVE_FORMATS = {".mov", ".mp4"}
_ONE_EXPOSURE, _FILE_CLOSED = timedelta(seconds=2), timedelta(seconds=90)
_ANY_TIME_ZONE, _ZONE_STEP = timedelta(hours=14), timedelta(minutes=15)
_SIZE, _SIDE = 128, 12
_LEAST_CORRELATION = 0.6
_FLAT_CONTRAST, _FLAT_DIFFERENCE = 2, 20


def are_one_shot(still: Path, other: Path) -> bool:
    """The metadata decide where they can, and else the pictures. Raises `OSError`."""
    is_clip = kind_of(other.name) == "video"
    try:
        if (verdict := _by_metadata(read_shot(still), read_shot(other), other)) is not None:
            return verdict
        frames = decode_frames(other, _SIZE)
    except (ValueError, UnreadablePhotoError):
        # A damaged clip is to be warned of. A raw file may only lack its decoder.
        return not is_clip or not other.stat().st_size
    with suppress(UnreadablePhotoError):
        picture = decode_frames(still, _SIZE)[0].pixels
        return any(_look_alike(picture, frame.pixels) for frame in frames)
    return False


def _by_metadata(still: Shot, other: Shot, path: Path) -> bool | None:
    is_clip = kind_of(path.name) == "video"
    if is_clip and still.identifiers and other.identifiers:
        return not still.identifiers.isdisjoint(other.identifiers)
    if is_clip and (
        other.seconds > _LONGEST_LIVE_PHOTO or path.suffix.lower() not in _LIVE_FORMATS
    ):
        return False
    if not (still.taken and other.taken):
        return None
    apart, slack = abs(still.taken - other.taken), _FILE_CLOSED if is_clip else _ONE_EXPOSURE
    if apart <= slack:
        return None if is_clip else True
    # One of them may be in UTC, or have had its time zone put right.
    could_be_a_zone = apart <= _ANY_TIME_ZONE + slack and (apart + slack) % _ZONE_STEP <= 2 * slack
    return None if could_be_a_zone else False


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
