"""Where a JPEG keeps its XMP and IPTC. It takes new ones, and keeps its other bytes."""

import struct

from search_or_label.formats.iptc import KeywordChange
from search_or_label.formats.keywords import XmpError

_START, _SCAN = b"\xff\xd8", b"\xff\xda"
_APP0, _APP1, _APP2, _APP13 = 0xE0, 0xE1, 0xE2, 0xED
_JFIF = (_APP0, b"")
_EXIF = (_APP1, b"Exif\0")
_XMP = (_APP1, b"http://ns.adobe.com/xap/1.0/\0")
_INDEX = (_APP2, b"MPF\0")
_PHOTOSHOP = (_APP13, b"Photoshop 3.0\0")
_LONGEST_SEGMENT = 0xFFFF
_PICTURES_TAG = 0xB002


class Jpeg:
    """Segments of up to 64 kB, and then the `rest`: the scans, and whatever follows them."""

    def __init__(self, content: bytes) -> None:
        self._segments, start = list[bytes](), len(_START)
        while not content.startswith(_SCAN, start):
            mark, marker, length = struct.unpack_from(">BBH", content, start)
            if mark != 0xFF:
                raise XmpError("it is damaged")
            is_padding = marker == 0xFF
            end = start + (1 if is_padding else 2 + length)
            self._segments.append(content[start:end])
            start = end
        self.rest = content[start:]
        self.xmp = next(iter(self._payloads(_XMP)), b"")

    def with_metadata(self, xmp: bytes, change: KeywordChange) -> bytes:
        segments = list(self._segments)
        packet, *overflow = _as_segments(xmp, _XMP)
        if overflow:
            raise XmpError("its XMP would be too large for a JPEG")
        if (place := _find(segments, _XMP)) is None:
            leading = (_is(segment, _JFIF) or _is(segment, _EXIF) for segment in segments)
            segments.insert([*leading, False].index(False), packet)
        else:
            segments[place] = packet
        if (place := _find(segments, _PHOTOSHOP)) is not None:
            resources = change.in_resources(b"".join(self._payloads(_PHOTOSHOP)))
            later = [segment for segment in segments[place:] if not _is(segment, _PHOTOSHOP)]
            segments[place:] = [*_as_segments(resources, _PHOTOSHOP), *later]
        before, place = _find(self._segments, _INDEX), _find(segments, _INDEX)
        if before is not None and place is not None:
            growth = _length(segments) - _length(self._segments)
            shift = _length(segments[place:]) - _length(self._segments[before:])
            segments[place] = _moved_index(segments[place], growth, shift)
        return b"".join([_START, *segments, self.rest])

    def _payloads(self, kind: tuple[int, bytes]) -> list[bytes]:
        return [segment[4 + len(kind[1]) :] for segment in self._segments if _is(segment, kind)]


def _as_segments(payload: bytes, kind: tuple[int, bytes]) -> list[bytes]:
    marker, name = kind
    room = _LONGEST_SEGMENT - 2 - len(name)
    parts = (name + payload[start : start + room] for start in range(0, len(payload), room))
    return [struct.pack(">BBH", 0xFF, marker, 2 + len(part)) + part for part in parts]


def _moved_index(segment: bytes, growth: int, shift: int) -> bytes:
    """The index of the file's pictures, among which phones keep gain maps and depth maps.

    The first has grown, and the others lie `shift` bytes further from the index. CIPA's
    Multi-Picture Format lays it out like a TIFF file.
    """
    head, index = segment[:8], bytearray(segment[8:])
    order = "<" if index.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(f"{order}I", index, 4)
    (count,) = struct.unpack_from(f"{order}H", index, directory)
    tags = struct.iter_unpack(f"{order}HHII", index[directory + 2 :][: 12 * count])
    for length, start in (tag[2:] for tag in tags if tag[0] == _PICTURES_TAG):
        for entry in range(start, start + length, 16):
            size, offset = struct.unpack_from(f"{order}II", index, entry + 4)
            if size:
                moved = (size, offset + shift) if offset else (size + growth, 0)
                struct.pack_into(f"{order}II", index, entry + 4, *moved)
    return head + index


def _is(segment: bytes, kind: tuple[int, bytes]) -> bool:
    marker, name = kind
    return segment[1:2] == bytes([marker]) and segment.startswith(name, 4)


def _find(segments: list[bytes], kind: tuple[int, bytes]) -> int | None:
    return next((place for place, segment in enumerate(segments) if _is(segment, kind)), None)


def _length(segments: list[bytes]) -> int:
    return sum(map(len, segments))
