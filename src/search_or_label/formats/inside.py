"""Putting tags inside a picture's file, and changing nothing else.

Exiv2 makes the packet, but does not write the file. It would drop a TIFF's fifth page and a
repeated IPTC field, give a time a zone, move maker notes, and lose track of a JPEG's gain map.
"""

import struct
import zlib
from collections.abc import Sequence
from posixpath import splitext

from search_or_label.formats.containers import Png, Tiff, WebP
from search_or_label.formats.iptc import KeywordChange
from search_or_label.formats.jpeg import Jpeg
from search_or_label.formats.keywords import FLAT, Lists, XmpError, read_keywords
from search_or_label.formats.xmp import Keyword, Packet

LARGEST_FILE = 500_000_000
"""A file is changed in memory, which takes several times its size."""

_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff"}
_WRAPPER = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n%b<?xpacket end="w"?>'.encode()
)


def can_hold_tags(name: str) -> bool:
    return splitext(name)[1].lower() in _SUFFIXES


def with_tags(content: bytes, keywords: Sequence[Keyword], theirs: Sequence[Lists]) -> bytes:
    """The file with these tags in place of our earlier ones, and with the user's other keywords.

    Raises `XmpError` if it cannot take them.
    """
    try:
        file = _opened(content)
        packet = Packet.parse(file.xmp)
        fields = packet.listed()
        packet.remove_ours({})
        packet.adopt(theirs)
        packet.add(keywords)
        if packet.listed() == fields:
            return content
        change = KeywordChange(packet.entries(FLAT), read_keywords(file.xmp).ours)
        return file.with_metadata(_WRAPPER % packet.to_bytes(), change)
    except (struct.error, zlib.error, OSError, ValueError, IndexError) as error:
        raise XmpError("it is damaged") from error


def _opened(content: bytes) -> Jpeg | Png | WebP | Tiff:
    """By what it is, as a download is often called .jpg whatever it holds."""
    if content.startswith(b"\xff\xd8"):
        return Jpeg(content)
    if content.startswith(b"\x89PNG"):
        return Png(content)
    if content.startswith(b"RIFF") and content.startswith(b"WEBP", 8):
        return WebP(content)
    if content.startswith((b"II*\0", b"MM\0*")):
        return Tiff(content)
    raise XmpError("it is no JPEG, PNG, WebP or classic TIFF")
