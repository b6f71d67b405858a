"""The kinds of file that a library holds, by their extensions."""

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
    "video": "3g2 3gp avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ogv webm wmv",
}
_KINDS = {f".{suffix}": kind for kind, listed in _SUFFIXES.items() for suffix in listed.split()}
MEDIA_SUFFIXES = tuple(_KINDS)
CLIP_SUFFIXES = [suffix for suffix, kind in _KINDS.items() if kind == "video"]

UNSUPPORTED_SUFFIXES = (
    *(".braw", ".exr", ".gpr", ".hdr", ".insp", ".insv", ".j2k", ".jp2", ".jxr", ".mxf", ".pcx"),
    *(".pgm", ".ppm", ".psb", ".psd", ".r3d", ".tga", ".vob", ".xcf"),
)
"""Photos and clips that no decoder here reads. Their owners must be told."""

INSTALL_MEDIA = "the `media` extra (`make media`, or `pip install '.[media]'`)"


def kind_of(name: str) -> Kind | None:
    return _KINDS.get(splitext(name)[1].lower())


def shot_of(image: str) -> str:
    """What the files of one shot have in common: a raw file, its JPEG, a Live Photo's clip."""
    return splitext(image)[0].casefold()


def are_twins(first: str, second: str) -> bool:
    """Whether two files of one shot are one photo: a raw file, and a still of any kind."""
    kinds = {kind_of(first), kind_of(second)}
    return "camera raw" in kinds and kinds.isdisjoint({"video", None})


@cache
def can_decode(kind: Kind) -> bool:
    """Whether the decoder of this kind is installed. The heavy ones are an extra."""
    module = {"JPEG XL": "imagecodecs", "camera raw": "rawpy", "video": "av"}.get(kind)
    return module is None or find_spec(module) is not None


@cache
def decoders_digest() -> str:
    """A digest that changes when a file that could not be read may have become readable."""
    versions = {}
    for package in ("pillow", "pi-heif", "pyvips", "imagecodecs", "rawpy", "av"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return digest([versions, code_digest("features.decoding")])
