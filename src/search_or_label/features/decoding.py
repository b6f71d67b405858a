"""Turning any picture file into a small, upright, 8-bit working copy."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from search_or_label.arrays import Pixels

VERSION = 1
"""Raise it when a change here gives other pixels, so that studies prepare their photos again."""

WORKING_SIZE = 256
MOST_PIXELS = 500_000_000
"""Above a phone's 200 megapixels and stitched panoramas; a larger picture is not decoded."""

_JPEG_QUALITY = 90
# Pillow goes by content, and would hand a PostScript file called .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")

pi_heif.register_heif_opener()
# Pillow's own limit is below real panoramas. `decode` applies ours.
Image.MAX_IMAGE_PIXELS = None
# Odd metadata is common, harms no pixel, and would fill the terminal.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


class UnreadablePhotoError(Exception):
    """Its message is the reason, fit for `skipped.csv`."""


@contextmanager
def opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Open a picture without decoding it. Damage found in the block is `UnreadablePhotoError`."""
    try:
        with Image.open(path, formats=_FORMATS) as picture:
            yield picture
    except UnidentifiedImageError as error:
        reason = "not a picture in a known format" if path.stat().st_size else "an empty file"
        raise UnreadablePhotoError(reason) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        # Pillow's decoders each report damage with a different one of these.
        cause = getattr(error, "strerror", None) or error
        raise UnreadablePhotoError(f"cannot be read: {cause}") from error


def decode(path: Path, size: int = WORKING_SIZE) -> Pixels:
    """Return the upright picture, shrunk (never enlarged) to `size` on its longer side."""
    with opened(path) as picture:
        if picture.width * picture.height > MOST_PIXELS:
            raise UnreadablePhotoError(f"larger than {MOST_PIXELS // 10**6} megapixels")
        # A JPEG can be decoded at a half, a quarter or an eighth for much less work.
        picture.draft("RGB", _fitted(picture.size, size))
        return upright(picture, size)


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
    """With `grey`, only the brightness is decoded, and has the shape (height, width)."""
    mode = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), mode))


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def _fitted(shape: tuple[int, int], size: int) -> tuple[int, int]:
    scale = min(1, size / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white. Scientific cameras fill only the low bits.
        levels = np.asarray(picture).clip(0)
        spare_bits = max(0, int(levels.max()).bit_length() - 8)
        picture = Image.fromarray((levels >> spare_bits).astype(np.uint8))
    elif picture.mode == "F":
        levels = np.nan_to_num(np.asarray(picture), posinf=0).clip(0)
        picture = Image.fromarray((levels * 255 / max(1, levels.max())).astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
