"""From a file's own colours to sRGB, which the models were trained on and the page shows.

LittleCMS, through libvips, applies ICC profiles. FFmpeg converts what is named by code points, as
video and HDR stills are.
"""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from search_or_label.arrays import Pixels

_BT_709, _SRGB_CURVE, _LINEAR = 1, 13, 8
# BT.2020, DCI-P3 and Display P3. The primaries of older television are as good as sRGB's.
_WIDE_PRIMARIES = {9, 11, 12}
# The signal of a white shirt, at 203 nits, under the curves PQ and HLG (ITU-R BT.2408).
_HDR_WHITE = {16: 0.58, 18: 0.75}
_KNEE = 0.8
"""From this share of white's signal up, highlights are compressed."""
_TABLE_STEP = 5
_LEVELS_UNSEEN = 4
"""The many profiles that are called sRGB differ by up to this much."""
_BANDS = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}
_CODE_POINTS_IN_A_PROFILE = re.compile(rb"cicp\0\0\0\0(.)(.)", re.DOTALL)


class CodePoints(NamedTuple):
    """Primaries and a curve, by their numbers in ITU-T H.273."""

    primaries: int
    curve: int


Encoding = bytes | CodePoints
"""What a picture's levels mean. Bytes are an ICC profile."""


def encoding_of(info: Mapping[Any, Any]) -> Encoding | None:
    """From a picture's `info`. None if that says nothing usable, or as good as sRGB."""
    profile, named = info.get("icc_profile"), info.get("code_points")
    profile = profile if isinstance(profile, bytes) and profile[16:20] in _BANDS else b""
    # A profile cannot describe HDR, and so names the code points too.
    if not named and (found := _CODE_POINTS_IN_A_PROFILE.search(profile)):
        named = CodePoints(*map(ord, found.groups()))
    primaries, curve = named or (_BT_709, _SRGB_CURVE)
    if profile and curve not in _HDR_WHITE:
        return profile if _changes_colours(profile) else None
    # Screens show the curves of SDR video as they do sRGB's.
    plain = CodePoints(
        primaries if primaries in _WIDE_PRIMARIES else _BT_709,
        curve if curve in {*_HDR_WHITE, _LINEAR} else _SRGB_CURVE,
    )
    return None if plain == (_BT_709, _SRGB_CURVE) else plain


def bands_of(encoding: Encoding) -> int:
    return _BANDS[encoding[16:20]] if isinstance(encoding, bytes) else 3


def to_srgb(levels: Any, encoding: Encoding) -> Pixels:
    """`levels` has the encoding's bands. For a profile they may be of any depth."""
    if isinstance(encoding, bytes):
        return _by_profile(levels, encoding)
    return np.asarray(Image.fromarray(levels).filter(_table(encoding)))


def _by_profile(levels: Any, profile: bytes) -> Pixels:
    import pyvips

    if levels.dtype.kind == "f":
        levels = (np.nan_to_num(levels).clip(0, 1).astype(np.float32) * 65535).astype(np.uint16)
    grey, rgb = ("b-w", "srgb") if levels.dtype == np.uint8 else ("grey16", "rgb16")
    kind = {1: grey, 3: rgb, 4: "cmyk"}[bands_of(profile)]
    picture = pyvips.Image.new_from_array(np.ascontiguousarray(levels), interpretation=kind).copy()
    picture.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    try:
        return picture.icc_transform(
            "srgb", embedded=True, intent="relative", black_point_compensation=True, depth=8
        ).numpy()
    except pyvips.Error as error:
        raise ValueError("its colour profile is damaged") from error


@lru_cache(maxsize=64)
def _changes_colours(profile: bytes) -> bool:
    bands = bands_of(profile)
    samples = np.random.default_rng(0).integers(0, 256, (32, 32, bands), dtype=np.uint8)
    try:
        converted = _by_profile(samples, profile).astype(int)
    except ValueError:
        return False
    return bands == 4 or bool(np.abs(converted - samples).max() > _LEVELS_UNSEEN)


@cache
def _table(encoding: CodePoints) -> ImageFilter.Color3DLUT:
    """FFmpeg takes seconds to set a conversion up, so it converts a grid of colours once."""
    import av

    steps = np.arange(0, 256, _TABLE_STEP) / 255
    signals = _with_shoulder(steps, encoding.curve)
    blue, green, red = np.meshgrid(signals, signals, signals, indexing="ij")
    grid = np.stack([red, green, blue], axis=-1).reshape(len(steps), -1, 3)
    frame = av.VideoFrame.from_ndarray((grid * 65535).round().astype(np.uint16), format="rgb48le")
    conversion = (
        f"in_primaries={encoding.primaries}:in_transfer={encoding.curve}:"
        f"out_primaries={_BT_709}:out_transfer={_SRGB_CURVE}:intent=relative_colorimetric"
    )
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
        ),
        graph.add("scale", conversion),
        graph.add("format", "rgb24"),
        graph.add("buffersink"),
    ).configure()
    graph.vpush(frame)
    return ImageFilter.Color3DLUT(len(steps), graph.vpull().to_ndarray().reshape(-1, 3) / 255)


def _with_shoulder(signals: Any, curve: int) -> Any:
    """FFmpeg would either cut off all that is brighter than white, or darken the whole picture."""
    if (white := _HDR_WHITE.get(curve)) is None:
        return signals
    knee, room = _KNEE * white, (1 - _KNEE) * white
    return np.where(signals < knee, signals, knee + room * np.tanh((signals - knee) / room))
