"""A clip's keyframes, as a player shows them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import av
import numpy as np
from PIL import Image

from search_or_label.features.colours import CodePoints
from search_or_label.features.originals import require_modest
from search_or_label.formats.clips import length_in_ticks, opened_clip

MOST_KEYFRAMES = 12
"""A clip has one for each second, and a longer clip has this many, evenly spread."""

_OFF_BY_A_ROUNDING = 1e-3


def read_keyframes(file: BinaryIO, size: int) -> Iterator[tuple[float, Image.Image]]:
    """Yield each keyframe's second in the clip, and its upright picture of about `size`."""
    with opened_clip(file) as (clip, stream):
        require_modest(stream.width, stream.height)
        start, length = stream.start_time or 0, length_in_ticks(clip, stream)
        count = min(max(round(length * stream.time_base), 1), MOST_KEYFRAMES)
        # A camcorder's stream has no index, and a seek in it goes on to the next whole frame.
        aim = -0.25 if clip.format.name in {"mpegts", "mpeg"} else 0.5
        last = -math.inf
        for part in range(count):
            # Few frames are stored whole. One that is, in this part, costs a single decoding.
            # Where the index is lost, decoding goes on from the last keyframe.
            with suppress(av.FFmpegError):
                clip.seek(start + int((part + aim) * length / count), stream=stream)
            first = max(start + part * length / count - _OFF_BY_A_ROUNDING, last + 1)
            frames = (frame for frame in _whole_frames(clip, stream) if (frame.pts or 0) >= first)
            if (frame := next(frames, None)) is not None:
                last = frame.pts or 0
                yield float((last - start) * stream.time_base), _shown(frame, stream, size)


def _whole_frames(clip: Any, stream: Any) -> Iterator[Any]:
    """As a player does, pass over a damaged frame, and stop where the file is cut off."""
    with suppress(av.FFmpegError):
        for packet in clip.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _shown(frame: Any, stream: Any, size: int) -> Image.Image:
    """With square pixels, and turned as the phone was held."""
    shape = np.array([frame.width * float(stream.sample_aspect_ratio or 1), frame.height])
    width, height = np.maximum(shape * min(1, size / shape.max()), 1).round().astype(int).tolist()
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    picture = Image.fromarray(np.rot90(pixels, round(frame.rotation / 90)))
    picture.info["code_points"] = CodePoints(frame.color_primaries, frame.color_trc)
    return picture
