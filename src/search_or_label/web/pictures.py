"""Judge what a host sent: an image, a "photo unavailable" placeholder, or something else."""

import io
import re
import warnings
from pathlib import Path

from PIL import Image, ImageOps

from search_or_label.web.outcomes import A_WEB_PAGE, LinkError, Outcome

# Twice the working copy's side, which leaves room for a feature space that wants more.
LONGER_SIDE = 512
MAX_PIXELS = 60_000_000
# Anything smaller is a spacer or a tracking pixel.
_SMALLEST_SIDE = 8

# Pillow's rarer decoders are not shown strangers' bytes.
_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp", "GIF": ".gif", "BMP": ".bmp"}
_FORMATS = (*_SUFFIXES, "AVIF", "TIFF")

_PLACEHOLDER_NAME = re.compile(
    r"(photo|image)[-_]?(unavailable|not[-_]?(found|available))"
    r"|(unavailable|not[-_]?found|removed|placeholder|no[-_]?(image|photo))\.",
    re.IGNORECASE,
)

# The size is checked against a lower limit below, before any pixel is decoded.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def modest_copy(body: bytes) -> tuple[bytes, str]:
    """Check that a body is a whole image, and return the bytes to store and their file suffix.

    A small image in a common format is stored as it came. Any other is turned upright and shrunk.
    """
    try:
        with Image.open(io.BytesIO(body), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if min(image.size) < _SMALLEST_SIDE:
                raise LinkError(Outcome.PLACEHOLDER, "only a few pixels")
            if max(image.size) > LONGER_SIDE or image.format not in _SUFFIXES:
                return _shrunk(image)
            image.draft(None, (1, 1))  # the cheapest decoding that still reads every byte
            image.load()
            return body, _SUFFIXES[image.format]
    except Image.DecompressionBombError:
        raise LinkError(Outcome.TOO_LARGE, f"over {MAX_PIXELS // 10**6} megapixels") from None
    except LinkError:
        raise
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged files.
        is_page = body.lstrip()[:1] == b"<"
        raise LinkError(Outcome.NOT_AN_IMAGE, A_WEB_PAGE if is_page else "undecodable") from None


def _shrunk(image: Image.Image) -> tuple[bytes, str]:
    scale = min(1, LONGER_SIDE / max(image.size))
    image.draft(None, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    profile = image.info.get("icc_profile") if image.mode in {"RGB", "RGBA"} else None
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 257)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((LONGER_SIDE, LONGER_SIDE), Image.Resampling.HAMMING)
    ImageOps.exif_transpose(image, in_place=True)
    stored, kind = io.BytesIO(), "PNG" if mode == "RGBA" else "JPEG"
    image.save(stored, kind, quality=90, icc_profile=profile)
    return stored.getvalue(), _SUFFIXES[kind]


def names_a_placeholder(url: str) -> bool:
    """Whether the file that a link ends at is named as placeholders are."""
    return bool(_PLACEHOLDER_NAME.match(url.partition("?")[0].rpartition("/")[2]))


def is_mostly_blank(path: Path) -> bool:
    """Whether three quarters of an image are one shade, as with a notice on a plain ground."""
    with Image.open(path) as image:
        shades = image.convert("L").histogram()
    return max(sum(shades[start : start + 5]) for start in range(256)) >= 0.75 * sum(shades)
