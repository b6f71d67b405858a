"""The kinds of file that a library holds, by their extensions."""

import mimetypes
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from posixpath import splitext
from typing import Literal

from search_or_label.cache import code_digest, digest

Kind = Literal["picture", "JPEG XL", "camera raw", "video"]

_SUFFIXES: dict[Kind, str] = {
    "picture": "jpg jpeg jpe jfif mpo png webp avif gif tif tiff bmp heic heif hif",
    "JPEG XL": "jxl",
    "camera raw": "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef "
    "raf raw rw2 rwl sr2 srf srw x3f",
    "video": "3g2 3gp asf avi dif divx dv f4v flv m1v m2t m2ts m2v m4v mkv mod mov mp4 mpe mpeg "
    "mpg mts mxf ogv qt tod ts vob vro webm wmv",
}
_KINDS = {f".{suffix}": kind for kind, listed in _SUFFIXES.items() for suffix in listed.split()}
MEDIA_SUFFIXES = tuple(_KINDS)
CLIP_SUFFIXES = [suffix for suffix, kind in _KINDS.items() if kind == "video"]

_UNSUPPORTED = """
264 360 3gpp ari avifs bay bpg braw cin crm dav dcs dib dpx drf dvr-ms eip exr fits flif gpr h264
h265 hdr heics hevc insp insv j2c j2k jif jng jp2 jpg_large jps jxr livp m2p mdc mjpeg mjpg nev ogm
ori pbm pcd pct pcx pgm pict pnm ppm psb psd pxn qoi r3d rm rmvb rwz tga trp wdp wtv xcf
""".split()  # noqa: SIM905
_DECODERS: dict[Kind, tuple[str, ...]] = {
    "JPEG XL": ("imagecodecs", "pillow_jxl"),
    "camera raw": ("rawpy",),
}
# iCloud's downloads and Apple Photos give a still's clip or raw file these endings.
_ENDINGS: dict[Kind | None, str] = {"video": "(_hevc|_3)$", "camera raw": "_4$"}

INSTALL_MEDIA = "the `media` extra (`make media`, or `pip install '.[media]'`)"


def kind_of(name: str) -> Kind | None:
    return _KINDS.get(splitext(name)[1].lower())


def is_unsupported(name: str) -> bool:
    """Whether a file of no known kind is a photo or a clip all the same. Its owner must be told."""
    suffix = splitext(name)[1].lower()
    media_type = _media_types().get(suffix, "")
    is_drawing = suffix.startswith((".svg", ".ico"))
    return suffix[1:] in _UNSUPPORTED or (
        media_type.startswith(("image/", "video/")) and not is_drawing
    )


def shot_of(image: str) -> str:
    """What the files of one shot have in common: a raw file, its JPEG, a Live Photo's clip."""
    return splitext(image)[0].casefold()


def shots_of(image: str) -> list[str]:
    """The shots to which a raw file or a clip may belong, by its name."""
    shot = shot_of(image)
    return list(dict.fromkeys([shot, re.sub(_ENDINGS.get(kind_of(image), "$"), "", shot)]))


def are_twins(first: str, second: str) -> bool:
    """Whether two files of one shot are one photo: a raw file, and a still of any kind."""
    kinds = {kind_of(first), kind_of(second)}
    return "camera raw" in kinds and kinds.isdisjoint({"video", None})


@cache
def can_decode(kind: Kind) -> bool:
    """Whether the decoder of this kind is installed. The heavy ones are an extra."""
    return all(map(find_spec, _DECODERS.get(kind, ())))


@cache
def decoders_digest() -> str:
    """A digest that changes when a file that could not be read may have become readable."""
    versions = {}
    for package in ("pillow", "pillow-heif", "pyvips", "imagecodecs", "rawpy", "av"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return digest([versions, code_digest("features.decoding")])


@cache
def _media_types() -> dict[str, str]:
    mimetypes.init()
    return mimetypes.types_map
