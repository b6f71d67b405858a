"""Putting tags inside a picture's file, where that changes nothing else.

Exiv2 writes PNG, WebP and TIFF. It can lose parts of a file, such as the fifth page of a TIFF, so
Pillow looks at the result.
"""

import hashlib
import io
import re
from collections.abc import Mapping, Sequence
from posixpath import splitext
from typing import Any

import exiv2
from PIL import Image, ImageSequence
from PIL.ExifTags import IFD, Base

from search_or_label.formats import jpeg
from search_or_label.formats.keywords import FLAT, Lists, XmpError, read_keywords, without
from search_or_label.formats.xmp import Keyword, Packet

LARGEST_FILE = 500_000_000
"""A file is changed in memory, which takes several times its size."""

_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff"}
_WRAPPER = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n{}<?xpacket end="w"?>'
_KEYWORDS, _CHARSET = "Iptc.Application2.Keywords", "Iptc.Envelope.CharacterSet"
_LONGEST_IPTC_KEYWORD = 64
_IPTC_RESOURCE = re.compile(rb"8BIM\x04\x04\0\0(.{4})", re.DOTALL)
_REWRITTEN = {
    *("xmp", "XML:com.adobe.xmp", "exif", "Raw profile type exif", "Raw profile type iptc"),
    *(Base.XMLPacket, Base.IPTCNAA, Base.ImageResources, Base.StripOffsets, Base.TileOffsets),
    *(IFD.Exif, IFD.GPSInfo, IFD.Interop),
}
"""What Pillow may find changed: the keywords' places, and the offsets of what is compared."""
_PADDING = 1024
"""Bytes that a file may lose between its parts. More are data that neither library knows of."""


def can_hold_tags(name: str) -> bool:
    return splitext(name)[1].lower() in _SUFFIXES


def with_tags(content: bytes, keywords: Sequence[Keyword], theirs: Sequence[Lists]) -> bytes:
    """The file with these tags in place of our earlier ones, and with the user's other keywords.

    Raises `XmpError` if anything else would change.
    """
    try:
        picture = exiv2.ImageFactory.open(content)
        picture.readMetadata()
        segments = jpeg.Jpeg.parse(content) if content.startswith(jpeg.START) else None
        before = segments.xmp if segments else picture.xmpPacket().encode(errors="surrogateescape")
        packet = Packet.parse(before)
        fields, earlier = packet.listed(), read_keywords(before).ours
        packet.remove_ours({})
        packet.adopt(theirs)
        packet.add(keywords)
        if packet.listed() == fields:
            return content
        xmp = _WRAPPER.format(packet.to_bytes().decode())
        has_new_iptc = _update_iptc(picture.iptcData(), packet.entries(FLAT), earlier)
        if segments:
            rewritten = jpeg.Jpeg.parse(_written(picture, content)) if has_new_iptc else segments
            return segments.with_metadata(xmp.encode(), rewritten.photoshop)
        if any(field.tagName() == "MakerNote" for field in picture.exifData()):
            raise XmpError("its maker notes would have to move, which can spoil them")
        picture.setXmpPacket(xmp)
        picture.writeXmpFromPacket(True)
        after = _written(picture, content)
    except (exiv2.Exiv2Error, ValueError, RuntimeError) as error:
        raise XmpError("Exiv2 cannot read or write it") from error
    lost = len(content) - len(before) - (len(after) - len(xmp.encode()))
    if lost > _PADDING or _has_trailer(content) or _seen(after) != _seen(content):
        raise XmpError("a part of it would be lost")
    return after


def _update_iptc(iptc: Any, keywords: Sequence[str], earlier: Sequence[str]) -> bool:
    """Some programs prefer a file's IPTC to its XMP. Return whether it has changed."""
    if iptc.empty():
        return False
    had = [field.toString() for field in iptc if field.key() == _KEYWORDS]
    kept = without(had, earlier)
    # Text in an older encoding does not say which that is, so only ASCII can stand beside it.
    takes_any = iptc.detectCharset() in {"UTF-8", "ASCII"}
    new = [
        word
        for word in keywords
        if word not in kept
        and (takes_any or word.isascii())
        and len(word.encode()) <= _LONGEST_IPTC_KEYWORD
    ]
    field = iptc.begin()
    while field != iptc.end():
        if field.key() == _KEYWORDS and field.toString() not in kept:
            field = iptc.erase(field)
        else:
            next(field)
    for word in new:
        iptc.add(exiv2.IptcKey(_KEYWORDS), exiv2.StringValue(word))
    if not all(map(str.isascii, new)):
        iptc[_CHARSET] = "\x1b%G"
    return kept + new != had


def _written(picture: Any, before: bytes) -> bytes:
    """While the IPTC has the digest that Photoshop noted, programs trust the XMP. That stays so."""
    picture.writeMetadata()
    after = bytes(picture.data())
    old, new = _iptc_digest(before), _iptc_digest(after)
    return after.replace(old, new, 1) if old and new else after


def _iptc_digest(content: bytes) -> bytes | None:
    if not (resource := _IPTC_RESOURCE.search(content)):
        return None
    iptc = content[resource.end() : resource.end() + int.from_bytes(resource[1])]
    return hashlib.md5(iptc, usedforsecurity=False).digest()


def _has_trailer(content: bytes) -> bool:
    if content.startswith(b"RIFF"):
        return len(content) > 8 + int.from_bytes(content[4:8], "little")
    return content.startswith(b"\x89PNG") and content[-8:-4] != b"IEND"


def _seen(content: bytes) -> list[object]:
    """Each frame's pixels, profile, texts and EXIF."""
    seen: list[object] = []
    try:
        with Image.open(io.BytesIO(content)) as picture:
            for frame in ImageSequence.Iterator(picture):
                seen.append(hashlib.sha256(frame.tobytes()).digest())
                exif = frame.getexif()
                parts = (frame.info, exif, exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo))
                seen += map(_lasting, parts)
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        raise XmpError("it is damaged, or of a rare kind") from error
    return seen


def _lasting(fields: Mapping[Any, object]) -> dict[object, str]:
    """As text, since a camera's 0/0 does not equal itself."""
    return {key: repr(fields[key]) for key in fields if key not in _REWRITTEN}
