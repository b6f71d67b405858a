"""Opening a still of any format. The decoders that few files need are imported on first use.

They take an open file, so that no name is ever read as an option or an address. Damage is reported
as `ValueError` or `OSError`. A picture's `info` says what its colours mean, for `colours`.
"""

import io
import logging
import re
import warnings
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from search_or_label.features.colours import CodePoints

MOST_PIXELS = 500_000_000
"""Above a phone's 200 megapixels and stitched panoramas; a larger picture is not decoded."""

# Pillow goes by content, and would hand a PostScript file called .jpg to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")
_EXIF_ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}
_CODE_POINTS_IN_A_PNG = re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL)
# imagecodecs, with which scientists write it, calls all 16-bit levels linear.
_UNSTATED_IN_JPEG_XL = re.compile(rb"(RGB_D65_SRG|Gra_D65)_\w{3}_Lin")
_HEADER_BYTES = 2**16
# Within a scan, 0xFF is followed only by a zero, a restart number or more of itself.
_JPEG_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")
_START_OF_SCAN = b"\xda"
_BETWEEN_SCANS = {_START_OF_SCAN, b"\xc4", b"\xdb", b"\xdd"}

pillow_heif.register_heif_opener()
# Pillow's own limit is below real panoramas. `require_modest` applies ours.
Image.MAX_IMAGE_PIXELS = None
# Odd metadata is common, harms no pixel, and would fill the terminal.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.|pillow_jxl")
# libvips tells of every tag that it does not know.
logging.getLogger("pyvips").setLevel(logging.ERROR)


class TooLargeError(Exception):
    """A picture has more than `MOST_PIXELS`."""


def require_modest(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise TooLargeError(f"larger than {MOST_PIXELS // 10**6} megapixels")


def open_picture(file: BinaryIO) -> Image.Image:
    """Read the header of a picture in a common format. Its pixels are decoded on use."""
    picture = Image.open(file, formats=_FORMATS)
    require_modest(*picture.size)
    named = picture.info.get("nclx_profile")
    # Pillow passes over the code points in these two.
    if picture.format == "AVIF":
        with suppress(ValueError, RuntimeError, EOFError, SyntaxError, IndexError):
            named = pillow_heif.open_heif(file).info.get("nclx_profile")
    elif picture.format == "PNG":
        file.seek(0)
        if found := _CODE_POINTS_IN_A_PNG.search(file.read(_HEADER_BYTES).partition(b"IDAT")[0]):
            picture.info["code_points"] = CodePoints(*map(ord, found.groups()))
    if named:
        primaries, curve = named["color_primaries"], named["transfer_characteristics"]
        picture.info["code_points"] = CodePoints(primaries, curve)
    return picture


def up_to_the_last_scan(jpeg: bytes) -> bytes:
    """A JPEG without what follows its pixels, such as a motion photo's video."""
    place, has_scanned = 2, False
    while marker := _JPEG_MARKER.search(jpeg, place):
        if has_scanned and marker[1] not in _BETWEEN_SCANS:
            return jpeg[: marker.start()]
        has_scanned |= marker[1] == _START_OF_SCAN
        place = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
    return jpeg


def read_tiff(file: BinaryIO) -> tuple[Image.Image, Any]:
    """The first page, upright, whatever its planes and colour model, and its own levels."""
    import pyvips

    # Its cache would hold on to whole pictures, and no picture is read twice.
    pyvips.cache_set_max(0)
    try:
        tiff = pyvips.Image.tiffload_buffer(file.read(), fail_on="error")
        require_modest(tiff.width, tiff.height)
        profile = tiff.get_typeof("icc-profile-data") and tiff.get("icc-profile-data")
        if tiff.interpretation in {"lab", "labs", "labq", "xyz"}:
            tiff, profile = tiff.colourspace("srgb"), None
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
    picture.info["icc_profile"] = profile
    return picture, levels[..., :colours]


def read_jpeg_xl(file: BinaryIO) -> tuple[Image.Image, Any]:
    """The first frame, and its colours' own levels."""
    import imagecodecs
    import pillow_jxl  # noqa: F401 - it registers the format.

    levels = np.atleast_3d(imagecodecs.jpegxl_decode(file.read(), index=0))
    require_modest(*levels.shape[:2])
    picture = from_levels(levels)
    # Only the plugin gives the profile, but it has just 8 bits and the last frame.
    with suppress(OSError, ValueError, RuntimeError):
        profile = Image.open(file, formats=["JXL"]).info.get("icc_profile", b"")
        if levels.dtype != np.uint16 or not _UNSTATED_IN_JPEG_XL.search(
            profile.replace(b"\0", b"")
        ):
            picture.info["icc_profile"] = profile
    return picture, levels[..., : 3 if levels.shape[2] >= 3 else 1]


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
    preview = open_picture(io.BytesIO(stored)) if isinstance(stored, bytes) else from_levels(stored)
    # Makers differ in whether the preview's own EXIF says how the camera was held.
    preview.getexif()[ExifTags.Base.Orientation] = _EXIF_ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
    return preview
