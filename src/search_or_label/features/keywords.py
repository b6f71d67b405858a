"""The keywords that photo managers store in a picture file or beside it."""

from pathlib import Path
from posixpath import splitext

from PIL import ExifTags, ImageFile, IptcImagePlugin

from search_or_label.features.decoding import UnreadablePhotoError, opened
from search_or_label.study import xmp
from search_or_label.study.photos import PhotoFile, Scan

_IPTC_KEYWORDS = (2, 25)


def read_keywords(path: Path) -> list[str] | None:
    """Return the keywords of a photo or an XMP sidecar, without decoding any pixel.

    A damaged file has none. Nor has a sidecar of ours: a model must not learn from its own tags.
    A file that the system cannot read just now gives None.
    """
    keywords: list[str] = []
    try:
        if path.suffix.lower() == ".xmp":
            packet = path.read_bytes()
            return [] if xmp.is_untouched_export(packet) else xmp.keywords_in(packet)
        with opened(path) as picture:
            keywords += xmp.keywords_in(picture.info.get("xmp") or b"")
            if picture.format in {"JPEG", "MPO", "TIFF"}:
                keywords += _windows_keywords(picture)
                keywords += _iptc_keywords(picture)
    except (UnreadablePhotoError, OSError) as error:
        if getattr(error.__cause__ or error, "errno", None):
            return None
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


def files_with_keywords(scan: Scan) -> list[tuple[str, PhotoFile]]:
    """Pair each photo's id with its file, and with its sidecars: pier.jpg.xmp and pier.xmp."""
    sidecars = {splitext(name)[0]: file for name, file in scan.sidecars.items()}
    return [
        (image, file)
        for image, photo in scan.photos.items()
        for file in (photo, sidecars.get(image), sidecars.get(splitext(image)[0]))
        if file
    ]
