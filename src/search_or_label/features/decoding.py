"""Turning any photo or clip into small, upright, 8-bit working copies."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from search_or_label.arrays import Pixels
from search_or_label.features import originals
from search_or_label.formats.media import INSTALL_MEDIA, can_decode, kind_of

VERSION = 1
"""Raise it when a change here gives other pixels, so that studies prepare their photos again."""

WORKING_SIZE = 256

_JPEG_QUALITY = 90
# Pillow goes by content, and would hand a PostScript file called .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_END_OF_JPEG = b"\xff\xd9"
_JPEG_FILLER = b"".join(
    b"\xc5\x3a\x96" * 64 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8)
)

pi_heif.register_heif_opener()
# Pillow's own limit is below real panoramas. `decode` applies ours.
Image.MAX_IMAGE_PIXELS = None
# Odd metadata is common, harms no pixel, and would fill the terminal.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


class UnreadablePhotoError(Exception):
    """A file gives no picture. The message is the reason, fit for `skipped.csv`."""


class Frame(NamedTuple):
    """A photo, or one keyframe of a clip."""

    time: float
    """The second in a clip; NaN for a photo."""
    pixels: Pixels


def decode(path: Path, size: int = WORKING_SIZE) -> Pixels:
    """Return the upright picture, shrunk (never enlarged) to `size` on its longer side.

    Of a clip, it is the middle keyframe.
    """
    frames = decode_frames(path, size)
    return frames[len(frames) // 2].pixels


def decode_frames(path: Path, size: int = WORKING_SIZE) -> list[Frame]:
    """As `decode`, for each keyframe of a clip. A photo is one frame."""
    kind = kind_of(path.name) or "picture"
    if not can_decode(kind):
        raise UnreadablePhotoError(f"needs {INSTALL_MEDIA}")
    with _explained(), path.open("rb") as file:
        if not (start := file.peek(4)):
            raise UnreadablePhotoError("an empty file")
        if kind == "video":
            keyframes = originals.read_keyframes(file, size)
            frames = [Frame(time, upright(picture, size)) for time, picture in keyframes]
            if not frames:
                raise UnreadablePhotoError("a clip with no frames")
            return frames
        if kind == "camera raw":
            pixels = _reduced(originals.read_raw(file, size), size)
        elif kind == "JPEG XL":
            pixels = upright(originals.read_jpeg_xl(file), size)
        elif start.startswith(_TIFF_STARTS):
            pixels = _decode_tiff(file, size)
        else:
            pixels = _decode_by_pillow(file, size)
    return [Frame(math.nan, pixels)]


def upright(picture: Image.Image, size: int = WORKING_SIZE) -> Pixels:
    """As `decode`, for a picture that is open. It is turned in place."""
    picture.load()
    # Having turned the picture, Pillow rewrites its EXIF, and fails on any malformed entry.
    with suppress(struct.error, TypeError, SyntaxError, AttributeError):
        ImageOps.exif_transpose(picture, in_place=True)
    return shrink(np.asarray(_as_rgb(picture)), size)


def shrink(pixels: Pixels, size: int) -> Pixels:
    """Limit the longer side to `size`."""
    height, width = pixels.shape[:2]
    if max(height, width) <= size:
        return pixels
    # Up to a halving, which is all that a reduced JPEG has left, the far faster bilinear
    # interpolation skips no pixel.
    method = cv2.INTER_LINEAR if max(height, width) <= 2 * size else cv2.INTER_AREA
    return np.asarray(cv2.resize(pixels, _fitted((width, height), size), interpolation=method))


def to_jpeg(pixels: Pixels, quality: int = _JPEG_QUALITY) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(jpeg: bytes, *, grey: bool = False) -> Pixels:
    """Decode a working copy. With `grey`, only its brightness, of shape (height, width)."""
    mode = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), mode))


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def _fitted(shape: tuple[int, int], size: int) -> tuple[int, int]:
    scale = min(1, size / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise UnreadablePhotoError("not a picture in a known format") from error
    except originals.TooLargeError as error:
        raise UnreadablePhotoError(str(error)) from error
    except (MemoryError, cv2.error) as error:
        raise UnreadablePhotoError("too large for the memory that there is") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        # The decoders each report damage with a different one of these.
        cause = getattr(error, "strerror", None) or error
        raise UnreadablePhotoError(f"cannot be read: {cause}") from error


def _decode_tiff(file: BinaryIO, size: int) -> Pixels:
    try:
        return upright(originals.read_tiff(file), size)
    except ValueError:
        # Pillow has the codecs that the wheel of libvips lacks, such as LZMA and old-style JPEG.
        return _decode_by_pillow(file, size)


def _decode_by_pillow(file: BinaryIO, size: int) -> Pixels:
    picture = Image.open(file, formats=_FORMATS)
    try:
        return _reduced(picture, size)
    except OSError:
        if picture.format not in {"JPEG", "MPO"}:
            raise
        # Some cameras and scanners leave out the marker that ends the file. If it lacks nothing
        # else, then nothing that is put before that marker can change a pixel.
        file.seek(0)
        content = file.read()
        plain, padded = (
            _reduced(
                Image.open(io.BytesIO(content + filler + _END_OF_JPEG), formats=_FORMATS), size
            )
            for filler in (b"", _JPEG_FILLER)
        )
        if not np.array_equal(plain, padded):
            raise
        return plain


def _reduced(picture: Image.Image, size: int) -> Pixels:
    originals.require_modest(*picture.size)
    # A JPEG can be decoded at a half, a quarter or an eighth for much less work.
    picture.draft("RGB", _fitted(picture.size, size))
    return upright(picture, size)


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip 16-bit grey to white.
        picture = originals.from_levels(np.asarray(picture))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
