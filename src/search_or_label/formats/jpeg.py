"""Changing a JPEG's XMP and IPTC, and no other byte but the offsets that must follow.

Exiv2 would also move the colour profile, and leave the index of the further pictures in the file
pointing at the wrong places. Phones keep gain maps and depth maps that way.
"""

import struct
from dataclasses import dataclass
from typing import Self

from search_or_label.formats.keywords import XmpError

START = b"\xff\xd8"

_APP0, _APP1, _APP2, _APP13, _SCAN = 0xE0, 0xE1, 0xE2, 0xED, 0xDA
_JFIF = (_APP0, b"")
_EXIF = (_APP1, b"Exif\0")
_XMP = (_APP1, b"http://ns.adobe.com/xap/1.0/\0")
_INDEX = (_APP2, b"MPF\0")
_PHOTOSHOP = (_APP13, b"Photoshop 3.0\0")
_LONGEST_SEGMENT = 0xFFFF
_PICTURES_TAG = 0xB002


@dataclass(frozen=True)
class Jpeg:
    """`segments` come before the first scan. `rest` is the scans, and whatever follows them."""

    segments: list[bytes]
    rest: bytes

    @classmethod
    def parse(cls, content: bytes) -> Self:
        segments, start = [], len(START)
        while (head := content[start : start + 4])[:2] != bytes([0xFF, _SCAN]):
            if len(head) < 4 or head[0] != 0xFF:
                raise XmpError("it is damaged")
            is_padding = head[1] == 0xFF
            end = start + (1 if is_padding else 2 + int.from_bytes(head[2:]))
            segments.append(content[start:end])
            start = end
        return cls(segments, content[start:])

    @property
    def xmp(self) -> bytes:
        packets = (segment[4 + len(_XMP[1]) :] for segment in self.segments if _is(segment, _XMP))
        return next(packets, b"")

    @property
    def photoshop(self) -> list[bytes]:
        """The segments that hold the IPTC."""
        return [segment for segment in self.segments if _is(segment, _PHOTOSHOP)]

    def with_metadata(self, xmp: bytes, photoshop: list[bytes]) -> bytes:
        """The whole file, with these in place of its own."""
        marker, name = _XMP
        if (length := 2 + len(name) + len(xmp)) > _LONGEST_SEGMENT:
            raise XmpError("its XMP would be too large for a JPEG")
        segments = list(self.segments)
        if (place := _find(segments, _XMP)) is None:
            leading = (_is(segment, _JFIF) or _is(segment, _EXIF) for segment in segments)
            place = [*leading, False].index(False)
        else:
            del segments[place]
        segments.insert(place, bytes([0xFF, marker]) + length.to_bytes(2) + name + xmp)
        if (place := _find(segments, _PHOTOSHOP)) is not None:
            later = [segment for segment in segments[place:] if not _is(segment, _PHOTOSHOP)]
            segments[place:] = [*photoshop, *later]
        before, place = _find(self.segments, _INDEX), _find(segments, _INDEX)
        if before is not None and place is not None:
            growth = _length(segments) - _length(self.segments)
            shift = _length(segments[place:]) - _length(self.segments[before:])
            segments[place] = _moved_index(segments[place], growth, shift)
        return b"".join([START, *segments, self.rest])


def _moved_index(segment: bytes, growth: int, shift: int) -> bytes:
    """The first picture has grown, and the others lie `shift` bytes further from this index.

    It is laid out like a TIFF file, as CIPA's Multi-Picture Format has it.
    """
    head, index = segment[:8], bytearray(segment[8:])
    order = "<" if index.startswith(b"II") else ">"
    try:
        (directory,) = struct.unpack_from(f"{order}I", index, 4)
        (count,) = struct.unpack_from(f"{order}H", index, directory)
        tags = struct.iter_unpack(f"{order}HHII", index[directory + 2 :][: 12 * count])
        for length, start in (tag[2:] for tag in tags if tag[0] == _PICTURES_TAG):
            for entry in range(start, start + length, 16):
                size, offset = struct.unpack_from(f"{order}II", index, entry + 4)
                if size:
                    moved = (size, offset + shift) if offset else (size + growth, 0)
                    struct.pack_into(f"{order}II", index, entry + 4, *moved)
    except struct.error as error:
        raise XmpError("its index of pictures is damaged") from error
    return head + index


def _is(segment: bytes, kind: tuple[int, bytes]) -> bool:
    marker, name = kind
    return segment[1:2] == bytes([marker]) and segment.startswith(name, 4)


def _find(segments: list[bytes], kind: tuple[int, bytes]) -> int | None:
    return next((place for place, segment in enumerate(segments) if _is(segment, kind)), None)


def _length(segments: list[bytes]) -> int:
    return sum(map(len, segments))
