"""The decoders for what Pillow reads wrongly or not at all. Each is imported on first use.

They take an open file, so that no name is ever read as an option or an address. Damage is reported
as `ValueError`.
"""

import io
import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

MOST_KEYFRAMES = 12
"""A clip has one for each second, and a longer clip has this many, evenly spread."""
MOST_PIXELS = 500_000_000
"""Above a phone's 200 megapixels and stitched panoramas; a larger picture is not decoded."""

# FFmpeg goes by content, and would follow a playlist called .mp4 to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg"
_EXIF_ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}
_OFF_BY_A_ROUNDING = 1e-3

# libvips tells of every tag that it does not know.
logging.getLogger("pyvips").setLevel(logging.ERROR)


class TooLargeError(Exception):
    """A picture has more than `MOST_PIXELS`."""


def require_modest(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise TooLargeError(f"larger than {MOST_PIXELS // 10**6} megapixels")


def read_tiff(file: BinaryIO) -> Image.Image:
    """The first page, upright, whatever its depth, planes and colour model."""
    import pyvips

    # Its cache would hold on to whole pictures, and no picture is read twice.
    pyvips.cache_set_max(0)
    try:
        tiff = pyvips.Image.tiffload_buffer(file.read(), fail_on="error")
        require_modest(tiff.width, tiff.height)
        if tiff.interpretation in {"lab", "labs", "labq", "xyz"}:
            tiff = tiff.colourspace("srgb")
        is_cmyk = tiff.interpretation == "cmyk"
        colours = 3 if tiff.bands >= 3 else 1
        if is_cmyk:
            colours = 4
        levels = tiff.autorot()[: colours + 1].numpy()
    except pyvips.Error as error:
        raise ValueError(error.message) from error
    levels = levels.reshape(*levels.shape[:2], -1)
    picture = from_levels(levels[..., :colours], "CMYK" if is_cmyk else None)
    if levels.shape[2] > colours:
        picture = picture.convert("RGB")
        picture.putalpha(from_levels(levels[..., colours:]))
    return picture


def read_jpeg_xl(file: BinaryIO) -> Image.Image:
    import imagecodecs

    levels = imagecodecs.jpegxl_decode(file.read(), index=0)
    require_modest(*levels.shape[:2])
    return from_levels(levels)


def read_raw(file: BinaryIO, size: int) -> Image.Image:
    """The camera's own preview if it is at least `size` long, else the sensor's half-size image.

    A preview is not decoded yet, and has its orientation in its EXIF.
    """
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            # Unlike `imread`, this does not unpack the sensor's data.
            raw.open_buffer(file)
            require_modest(raw.sizes.width, raw.sizes.height)
            wanted = min(size, max(raw.sizes.width, raw.sizes.height) // 2)
            with suppress(rawpy.LibRawError, OSError):
                preview = _preview(raw)
                if max(preview.size) >= wanted:
                    return preview
            return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
    except rawpy.LibRawError as error:
        raise ValueError("LibRaw finds it damaged, or does not know the camera") from error


def read_keyframes(file: BinaryIO, size: int) -> Iterator[tuple[float, Image.Image]]:
    """Yield each keyframe's second in the clip, and its upright picture of about `size`."""
    import av

    try:
        options = {"format_whitelist": _CONTAINERS}
        with av.open(file, "r", options=options, metadata_errors="ignore") as clip:
            if (stream := clip.streams.best("video")) is None:
                raise ValueError("it has no video")
            require_modest(stream.width, stream.height)
            start, length = stream.start_time or 0, _length(clip, stream)
            count = min(max(round(length * stream.time_base), 1), MOST_KEYFRAMES)
            # A camcorder's stream has no index, and a seek in it goes on to the next whole frame.
            aim = -0.25 if clip.format.name in {"mpegts", "mpeg"} else 0.5
            last = -math.inf
            for part in range(count):
                # Few frames are stored whole. One that is, in this part, costs a single decoding.
                clip.seek(start + int((part + aim) * length / count), stream=stream)
                first = max(start + part * length / count - _OFF_BY_A_ROUNDING, last + 1)
                frames = (frame for frame in clip.decode(stream) if (frame.pts or 0) >= first)
                if (frame := next(frames, None)) is not None:
                    last = frame.pts or 0
                    yield float((last - start) * stream.time_base), _shown(frame, stream, size)
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def from_levels(levels: Any, mode: str | None = None) -> Image.Image:
    """Make an 8-bit picture of an array of any depth."""
    if levels.dtype.kind == "f":
        levels = np.nan_to_num(levels, posinf=0).clip(0)
        levels = levels * 255 / max(1, levels.max())
    elif levels.dtype != np.uint8:
        # Scientific cameras fill only the low bits.
        levels = levels.clip(0) >> max(0, int(levels.max()).bit_length() - 8)
    levels = np.ascontiguousarray(levels, dtype=np.uint8)
    if mode:
        return Image.frombuffer(mode, levels.shape[1::-1], levels, "raw", mode, 0, 1)
    return Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels)


def _preview(raw: Any) -> Image.Image:
    stored = raw.extract_thumb().data
    is_jpeg = isinstance(stored, bytes)
    preview = Image.open(io.BytesIO(stored), formats=["JPEG"]) if is_jpeg else from_levels(stored)
    # Makers differ in whether the preview's own EXIF says how the camera was held.
    preview.getexif()[ExifTags.Base.Orientation] = _EXIF_ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
    return preview


def _length(clip: Any, stream: Any) -> int:
    """A clip's length in the stream's ticks. A browser's recording states none."""
    if stream.duration:
        return int(stream.duration)
    if clip.duration:
        return int(clip.duration / 10**6 / stream.time_base)
    ticks = [packet.pts for packet in clip.demux(stream) if packet.pts is not None]
    return max(ticks, default=0) - min(ticks, default=0)


def _shown(frame: Any, stream: Any, size: int) -> Image.Image:
    """A frame as a player shows it: with square pixels, and turned as the phone was held."""
    shape = np.array([frame.width * float(stream.sample_aspect_ratio or 1), frame.height])
    width, height = np.maximum(shape * min(1, size / shape.max()), 1).round().astype(int).tolist()
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    return Image.fromarray(np.rot90(pixels, round(frame.rotation / 90)))
