"""Turning any photo or clip into small, upright working copies in 8-bit sRGB."""

import io
import math
import struct
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from search_or_label.arrays import Pixels
from search_or_label.features import colours, originals
from search_or_label.features.keyframes import read_keyframes
from search_or_label.formats.media import INSTALL_MEDIA, can_decode, kind_of

VERSION = 1
"""Raising it has studies prepare all their photos again, and refuses their model files."""

WORKING_SIZE = 256

_JPEG_QUALITY = 90
# The decoders each report damage with a different one of these.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)
_ON_ITS_SIDE = (5, 6, 7, 8)
_JPEGS = {"JPEG", "MPO"}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_END_OF_JPEG = b"\xff\xd9"
_JPEG_FILLER = b"".join(
    b"\xc5\x3a\x96" * 64 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8)
)


class UnreadablePhotoError(Exception):
    """A file gives no picture. The message is the reason, fit for `skipped.csv`."""


class Frame(NamedTuple):
    """A photo, or one keyframe of a clip."""

    time: float
    """The second in a clip; NaN for a photo."""
    pixels: Pixels
    as_stored: Pixels
    """The same before its colours are converted. A photo is known by these, so that no change in
    how it is shown can part it from its labels."""


def decode(path: Path, size: int = WORKING_SIZE) -> Pixels:
    """Return the upright picture, shrunk (never enlarged) to `size` on its longer side.

    Of a clip, it is the middle keyframe.
    """
    frames = decode_frames(path, size)
    return frames[len(frames) // 2].pixels


def decode_frames(path: Path, size: int = WORKING_SIZE) -> list[Frame]:
    """As `decode`, for each keyframe of a clip. A photo is one frame."""
    if not (frames := list(_each_frame(path, size))):
        raise UnreadablePhotoError("a clip with no frame that can be read")
    return frames


def upright_size(path: Path) -> tuple[int, int]:
    """The width and height of a picture in a common format, from its header."""
    with _explained(), path.open("rb") as file:
        picture = originals.open_picture(file)
        # Pillow turns a TIFF itself.
        turn = picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation)
        return picture.size[::-1] if turn in _ON_ITS_SIDE else picture.size


def is_converted(path: Path) -> bool:
    """Whether a file's colours are other than sRGB. For most, only the header is read."""
    if kind_of(path.name) == "picture":
        with suppress(UnreadablePhotoError), _explained(), path.open("rb") as file:
            return colours.encoding_of(originals.open_picture(file).info) is not None
    with suppress(UnreadablePhotoError, StopIteration), closing(_each_frame(path)) as frames:
        first = next(frames)
        return first.pixels is not first.as_stored
    return False


def frame_of(
    picture: Image.Image, size: int = WORKING_SIZE, *, levels: Any = None, time: float = math.nan
) -> Frame:
    """As `decode`, for a picture that is open. It is turned in place.

    `levels` are its colours at their own depth, if it was made of such.
    """
    if picture.format in _JPEGS:
        # It can be decoded at a half, a quarter or an eighth for much less work.
        picture.draft("RGB", _fitted(picture.size, size))
    picture.load()
    # Having turned the picture, Pillow rewrites its EXIF, and fails on any malformed entry.
    with suppress(struct.error, TypeError, SyntaxError, AttributeError):
        ImageOps.exif_transpose(picture, in_place=True)
    stored = _small_rgb(picture, size)
    encoding = colours.encoding_of(picture.info)
    if encoding is None:
        return Frame(time, stored, stored)
    if levels is None and picture.mode in {"CMYK", "I;16"}:
        levels = np.atleast_3d(np.asarray(picture))
    return Frame(time, _in_srgb(picture, stored, levels, encoding), stored)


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
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadablePhotoError(f"cannot be read: {cause}") from error


def _each_frame(path: Path, size: int = WORKING_SIZE) -> Generator[Frame, None, None]:
    kind = kind_of(path.name) or "picture"
    if not can_decode(kind):
        raise UnreadablePhotoError(f"needs {INSTALL_MEDIA}")
    with _explained(), path.open("rb") as file:
        if not (start := file.peek(4)):
            raise UnreadablePhotoError("an empty file")
        if kind == "video":
            for time, picture in read_keyframes(file, size):
                yield frame_of(picture, size, time=time)
        elif kind == "camera raw":
            yield frame_of(originals.read_raw(file, size), size)
        elif kind == "JPEG XL":
            picture, levels = originals.read_jpeg_xl(file)
            yield frame_of(picture, size, levels=levels)
        elif start.startswith(_TIFF_STARTS):
            yield _decode_tiff(file, size)
        else:
            yield _decode_by_pillow(file, size)


def _decode_tiff(file: BinaryIO, size: int) -> Frame:
    try:
        picture, levels = originals.read_tiff(file)
    except ValueError:
        # Pillow has the codecs that the wheel of libvips lacks, such as LZMA and old-style JPEG.
        return _decode_by_pillow(file, size)
    return frame_of(picture, size, levels=levels)


def _decode_by_pillow(file: BinaryIO, size: int) -> Frame:
    picture = originals.open_picture(file)
    try:
        return frame_of(picture, size)
    except OSError:
        if picture.format not in _JPEGS:
            raise
        # Some cameras and scanners leave out the marker that ends the file. If it lacks nothing
        # else, then nothing that is put before that marker can change a pixel.
        file.seek(0)
        content = originals.up_to_the_last_scan(file.read())
        plain, padded = (
            frame_of(originals.open_picture(io.BytesIO(content + filler + _END_OF_JPEG)), size)
            for filler in (b"", _JPEG_FILLER)
        )
        if not np.array_equal(plain.pixels, padded.pixels):
            raise
        return plain


def _in_srgb(
    picture: Image.Image, stored: Pixels, levels: Any, encoding: colours.Encoding
) -> Pixels:
    """The small copy is quick to convert, but has lost the inks, and the depth of the shadows."""
    bands = colours.bands_of(encoding)
    can_be_applied = isinstance(encoding, bytes) and levels is not None and levels.shape[2] == bands
    if can_be_applied and (bands == 4 or levels.dtype == np.uint16 or levels.dtype.kind == "f"):
        converted = Image.fromarray(colours.to_srgb(levels, encoding))
        if "A" in picture.getbands():
            converted.putalpha(picture.getchannel("A"))
        return _small_rgb(converted, max(stored.shape[:2]))
    # An editor that changes a picture's mode may leave a profile behind that no longer fits it.
    is_grey = Image.getmodebase(picture.mode) == "L"
    fits = picture.mode != "CMYK" and (bands == 3 or (bands == 1 and is_grey))
    return colours.to_srgb(stored[..., :bands], encoding) if fits else stored


def _small_rgb(picture: Image.Image, size: int) -> Pixels:
    return shrink(np.asarray(_as_rgb(picture)), size)


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip 16-bit grey to white.
        picture = originals.from_levels(np.asarray(picture))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
