"""The keywords that photo managers store in a picture file or beside it."""

from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, ImageFile, IptcImagePlugin

from search_or_label.features.decoding import UnreadablePhotoError, opened
from search_or_label.study import xmp

_IPTC_KEYWORDS = (2, 25)


def read_keywords(path: Path) -> list[str]:
    """Return the keywords of a photo or an XMP sidecar, without decoding any pixel.

    A damaged file has none. Nor has a sidecar of ours: a model must not learn from its own tags.
    """
    keywords: list[str] = []
    with suppress(UnreadablePhotoError, OSError):
        if path.suffix.lower() == ".xmp":
            packet = path.read_bytes()
            return [] if xmp.is_untouched_export(packet) else xmp.keywords_in(packet)
        with opened(path) as picture:
            keywords += xmp.keywords_in(picture.info.get("xmp") or b"")
            if picture.format in {"JPEG", "MPO", "TIFF"}:
                keywords += _windows_keywords(picture)
                keywords += _iptc_keywords(picture)
    return keywords


def _iptc_keywords(picture: ImageFile.ImageFile) -> list[str]:
    found = (IptcImagePlugin.getiptcinfo(picture) or {}).get(_IPTC_KEYWORDS) or []
    entries = found if isinstance(found, list) else [found]
    return [entry.decode(errors="replace") for entry in entries if entry]


def _windows_keywords(picture: ImageFile.ImageFile) -> list[str]:
    found = picture.getexif().get(ExifTags.Base.XPKeywords)
    if not isinstance(found, bytes):
        return []
    return found.decode("utf-16-le", errors="replace").rstrip("\0").split(";")
