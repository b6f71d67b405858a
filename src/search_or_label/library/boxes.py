"""Parts of a photo, in shares of the upright picture's width and height."""

import re
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints, Pixels

_FRAGMENT = re.compile(
    r"#(?:t=(?P<time>\d+\.?\d*)&)?xywh=percent:(?P<box>(?:\s*\d+\.?\d*\s*,){3}\s*\d+\.?\d*)\s*$",
    re.IGNORECASE,
)
HOW_TO_NAME_A_PART = (
    "A part is written as `a.jpg#xywh=percent:10,20,5,5`: the id of one of the study's photos, and "
    "the part's left, top, width and height in percent, all within the photo."
)
_ROUNDING = 1e-3
_ENOUGH_IN_COMMON = 0.25
_SMALL_AREA = 1 / 6


class Box(NamedTuple):
    """`x` and `y` are its top left corner. In a clip, `time` is the second of its keyframe."""

    x: float
    y: float
    w: float
    h: float
    time: float | None = None

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        """From four or five numbers, of which a time may be NaN."""
        x, y, w, h, *time = np.round(np.asarray(numbers, dtype=float), 4).tolist()
        return cls(x, y, w, h, time[0] if time and not np.isnan(time[0]) else None)

    @property
    def is_in_the_picture(self) -> bool:
        reach = max(self.x + self.w, self.y + self.h)
        return (
            min(self.x, self.y) >= 0 and min(self.w, self.h) >= _ROUNDING and reach <= 1 + _ROUNDING
        )

    @property
    def is_small(self) -> bool:
        """Whether the picture as a whole says little of what is in it."""
        return self.w * self.h < _SMALL_AREA

    @property
    def fragment(self) -> str:
        """What follows a photo's id to name this part of it, as in the W3C's Media Fragments."""
        time = "" if self.time is None else f"t={self.time:g}&"
        return f"#{time}xywh=percent:" + ",".join(f"{100 * side:.2f}" for side in self[:4])

    def resized(self, w: float, h: float) -> "Box":
        """Around the same centre, as far as the picture's edges allow."""
        size = np.minimum([w, h], 1)
        corner = np.array([self.x + self.w / 2, self.y + self.h / 2]) - size / 2
        (x, y), (w, h) = np.clip(corner, 0, 1 - size).tolist(), size.tolist()
        return Box(x, y, w, h, self.time)

    def cut_from(self, pixels: Pixels) -> Pixels:
        """It is at least one pixel."""
        height, width = pixels.shape[:2]
        top, left = min(round(self.y * height), height - 1), min(round(self.x * width), width - 1)
        bottom, right = round((self.y + self.h) * height), round((self.x + self.w) * width)
        return pixels[top : max(bottom, top + 1), left : max(right, left + 1)]


WHOLE_PICTURE = Box(0.0, 0.0, 1.0, 1.0)


class BoxedAnswers(NamedTuple):
    """The answers that are about a part of a photo: it is here, or it is not in this crop.

    Attributes:
        rows: (answers,) Their photos, or their frames.
        boxes: (answers, 5) As `Box`, with NaN for no time.
    """

    rows: Ints = np.zeros(0, dtype=int)
    boxes: Floats = np.zeros((0, 5))
    present: Bools = np.zeros(0, dtype=bool)

    def among(self, kept: Bools) -> "BoxedAnswers":
        return BoxedAnswers(self.rows[kept], self.boxes[kept], self.present[kept])


def split_fragment(name: str) -> tuple[str, Box | None]:
    """Read `a.jpg#xywh=percent:10,20,5,5` as a photo and a box. Any other name stays whole."""
    if found := _FRAGMENT.search(name):
        percents = [float(number) for number in found["box"].split(",")]
        box = Box.of(np.append(np.divide(percents, 100), float(found["time"] or "nan")))
        if box.is_in_the_picture:
            return name[: found.start()], box
    return name, None


def may_name_a_part(name: object) -> bool:
    return isinstance(name, str) and "xywh" in name.lower()


def grid(across: int, down: int, overlap: float = 0.0) -> Floats:
    """(across * down, 4) Equal boxes that fill a picture, row by row."""
    w, h = (1 / (count - overlap * (count - 1)) for count in (across, down))
    corners = [(x * w, y * h) for y in range(down) for x in range(across)]
    return np.hstack([(1 - overlap) * np.array(corners), np.tile([w, h], (len(corners), 1))])


def common_areas(boxes: Floats, others: Floats) -> Floats:
    """Of boxes (..., 4), which are broadcast against each other."""
    starts = np.maximum(boxes[..., :2], others[..., :2])
    ends = np.minimum(boxes[..., :2] + boxes[..., 2:4], others[..., :2] + others[..., 2:4])
    return (ends - starts).clip(min=0).prod(axis=-1)


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def overlapping(boxes: Floats, box: Floats) -> Bools:
    """Which of `boxes` (n, 4) lie well within `box`, or hold much of it. At least one does."""
    shared = common_areas(boxes, box) / np.minimum(areas(boxes), areas(box))
    return shared >= min(_ENOUGH_IN_COMMON, shared.max())


def closest(boxes: Floats, box: Floats) -> int:
    """The one of `boxes` (n, 4) whose intersection with `box` is the most of their union."""
    shared = common_areas(boxes, box)
    return int(np.argmax(shared / (areas(boxes) + areas(box) - shared)))
