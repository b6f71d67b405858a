"""Finding bursts: shots of one camera, seconds apart, that show the very same things.

An answer about a stack counts for all of its photos, so a doubtful shot is left alone. Each must be
like the burst's first, and not just like the one before it, so that no burst drifts along a walk.
"""

from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd

from search_or_label.arrays import Floats, Ints, Pixels
from search_or_label.features.duplicates import Sketches

LONGEST_PAUSE, LONGEST_BURST = 10, 30
"""In seconds."""

_OPEN_BURSTS = 4
"""Two cameras of one model, or something that passes by, put other shots between a burst's."""
_MOST_BITS, _MOST_COARSE_DIFFERENCE = 22, 50
"""Of the sketches' 64 bits, and in any of their cells. They only spare the closer comparison."""
_SIDE = 128
_MOST_GAIN = 1.35
_MOST_MOVEMENT = 0.06
"""Of any corner, as a share of the longer side. What lies in only one shot cannot be compared."""
_BLUR = 1.5
_ALLOWED_DIFFERENCES = (3, 10)
"""Of 255 levels, in the flattest picture and in any."""
_SHARE_OF_SPREAD, _SHARE_OF_CONTRAST = 0.25, 0.1
_NEARLY_WHITE = 245
_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)


def first_of_burst(
    shots: pd.DataFrame, sketches: Sketches, show_the_same: Callable[[int, int], bool]
) -> Ints:
    """For each photo, the earliest of its burst, or itself.

    Args:
        shots: Each photo's `camera`, when it was `taken`, and whether that `is_timed`.
        show_the_same: Compares two photos closely. It is asked only where their sketches agree.
    """
    firsts, taken = np.arange(len(shots)), shots["taken"].to_numpy()
    cameras, timed = shots["camera"].cat.codes.to_numpy(), np.flatnonzero(shots["is_timed"])
    order = timed[np.lexsort((taken[timed], cameras[timed]))]
    pauses = (np.diff(taken[order]) > LONGEST_PAUSE) | (np.diff(cameras[order]) != 0)
    for run in np.split(order, np.flatnonzero(pauses) + 1):
        latest_of: dict[int, float] = {}
        for photo in run.tolist() if len(run) > 1 else ():
            for first, latest in reversed(latest_of.items()):
                if (
                    taken[photo] - latest <= LONGEST_PAUSE
                    and taken[photo] - taken[first] <= LONGEST_BURST
                    and _are_roughly_alike(sketches, first, photo)
                    and show_the_same(first, photo)
                ):
                    firsts[photo] = first
                    break
            latest_of.pop(int(firsts[photo]), None)
            latest_of[int(firsts[photo])] = taken[photo]
            if len(latest_of) > _OPEN_BURSTS:
                del latest_of[next(iter(latest_of))]
    return firsts


def _are_roughly_alike(sketches: Sketches, first: int, second: int) -> bool:
    if int(sketches.shapes[first] ^ sketches.shapes[second]).bit_count() > _MOST_BITS:
        return False
    one, other = sketches.colours[[first, second]] + 1.0
    return bool(np.abs(one - other * one.mean() / other.mean()).max() <= _MOST_COARSE_DIFFERENCE)


def show_the_same(first: Pixels, second: Pixels) -> bool:
    """Whether two pictures differ nowhere, but for a shaking hand and the exposure."""
    if first.shape != second.shape:
        return False
    one, other = _small(first), _small(second)
    if _differ_nowhere(one, other):
        return True
    if (warp := _movement(one, other)) is None:
        return False
    size, flags = one.shape[1::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpPerspective(other, warp, size, flags=flags, borderValue=(np.nan,) * 3)
    return _differ_nowhere(one, np.asarray(moved))


def _small(pixels: Pixels) -> Floats:
    size = np.maximum(1, np.array(pixels.shape[1::-1]) * _SIDE // max(pixels.shape[:2]))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), dtype=np.float32)


def _movement(one: Floats, other: Floats) -> Floats | None:
    """The (3, 3) homography that lays the second on the first, if there is a slight one."""
    first, second = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (one, other))
    try:
        warp = np.eye(3, dtype=np.float32)
        warp[:2, 2] = cv2.phaseCorrelate(first, second)[0]
        found = cv2.findTransformECC(first, second, warp, cv2.MOTION_HOMOGRAPHY, _ALIGNING)[1]
    except cv2.error:
        return None
    height, width = first.shape
    corners = np.array([[[0, 0], [width, 0], [0, height], [width, height]]], dtype=np.float32)
    movement = np.abs(cv2.perspectiveTransform(corners, found) - corners).max()
    return np.asarray(found) if movement <= _MOST_MOVEMENT * _SIDE else None


def _differ_nowhere(one: Floats, other: Floats) -> bool:
    """The second is NaN where it does not cover the first."""
    is_exposed = np.maximum(one, other) < _NEARLY_WHITE
    gain = (
        float(np.median((one[is_exposed] + 1) / (other[is_exposed] + 1))) if is_exposed.any() else 1
    )
    if not 1 / _MOST_GAIN <= gain <= _MOST_GAIN:
        return False
    # The darker one is brightened, so that both lose the same highlights.
    one, other = (
        np.asarray(cv2.GaussianBlur(np.minimum(picture * max(1, factor), 255), (7, 7), _BLUR))
        for picture, factor in ((one, 1 / gain), (other, gain))
    )
    # Along an edge, a fraction of a pixel's shift is a large difference.
    contrast = cv2.morphologyEx(one, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    # At night or in fog, all that is in the picture differs by little.
    allowed = np.clip(_SHARE_OF_SPREAD * one.std(), *_ALLOWED_DIFFERENCES)
    return not (np.abs(one - other) > allowed + _SHARE_OF_CONTRAST * contrast).any()
