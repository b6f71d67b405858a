"""Where PNG, WebP and TIFF keep their XMP. Each takes a new packet, and keeps its other bytes."""

import io
import struct
import zlib

from PIL import Image

from search_or_label.formats.iptc import KeywordChange

_PNG_XMP = b"iTXtXML:com.adobe.xmp\0"
_LARGEST_PACKET = 2**26
_WEBP_HAS_XMP, _WEBP_HAS_ALPHA = 0x04, 0x10
_TIFF_XMP, _TIFF_IPTC, _TIFF_PHOTOSHOP = 700, 33723, 34377
_TIFF_BYTE, _TIFF_LONG = 1, 4


class Png:
    """Chunks, each with its length before it and a checksum after it."""

    def __init__(self, content: bytes) -> None:
        self._content, self.xmp = content, b""
        # Some programs look no further than the pixels, so a new packet follows the header.
        start = 8
        self._place = (start + 12 + struct.unpack_from(">I", content, start)[0],) * 2
        while not content.startswith(b"IEND", start + 4):
            end = start + 12 + struct.unpack_from(">I", content, start)[0]
            if content.startswith(_PNG_XMP, start + 4):
                text = content[start + 4 + len(_PNG_XMP) : end - 4]
                is_compressed, (_language, _title, self.xmp) = text[0], text[2:].split(b"\0", 2)
                if is_compressed:
                    self.xmp = zlib.decompressobj().decompress(self.xmp, _LARGEST_PACKET)
                self._place = start, end
                break
            start = end

    def with_metadata(self, xmp: bytes, _: KeywordChange) -> bytes:
        body, (start, end) = _PNG_XMP + bytes(4) + xmp, self._place
        chunk = (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
        return self._content[:start] + chunk + self._content[end:]


class WebP:
    """Chunks of even length. With metadata, the first must be `VP8X`, which says what follows."""

    def __init__(self, content: bytes) -> None:
        self._content, self._chunks = content, list[tuple[bytes, bytes]]()
        start, self._end = 12, 8 + struct.unpack_from("<I", content, 4)[0]
        while start < self._end:
            name, length = struct.unpack_from("<4sI", content, start)
            self._chunks.append((name, struct.unpack_from(f"{length}s", content, start + 8)[0]))
            start += 8 + length + length % 2
        self.xmp = dict(self._chunks).get(b"XMP ", b"")

    def with_metadata(self, xmp: bytes, _: KeywordChange) -> bytes:
        header = dict(self._chunks).get(b"VP8X") or self._new_header()
        chunks = [
            (b"VP8X", bytes([header[0] | _WEBP_HAS_XMP]) + header[1:]),
            *(chunk for chunk in self._chunks if chunk[0] not in {b"VP8X", b"XMP "}),
            (b"XMP ", xmp),
        ]
        body = b"WEBP" + b"".join(
            struct.pack("<4sI", name, len(data)) + data + bytes(len(data) % 2)
            for name, data in chunks
        )
        return struct.pack("<4sI", b"RIFF", len(body)) + body + self._content[self._end :]

    def _new_header(self) -> bytes:
        with Image.open(io.BytesIO(self._content)) as picture:
            flags = _WEBP_HAS_ALPHA if picture.mode == "RGBA" else 0
            sides = [(side - 1).to_bytes(3, "little") for side in picture.size]
        return b"".join([flags.to_bytes(4, "little"), *sides])


class Tiff:
    """Its parts point at each other, so none may move. New ones go at the end."""

    def __init__(self, content: bytes) -> None:
        self._content, self._order = content, "<" if content.startswith(b"II") else ">"
        (start,) = struct.unpack_from(f"{self._order}I", content, 4)
        (count,) = struct.unpack_from(f"{self._order}H", content, start)
        listed, self._next_page = struct.unpack_from(f"{12 * count}s4s", content, start + 2)
        self._entries = list(struct.iter_unpack(f"{self._order}HHI4s", listed))
        self.xmp = self._value(_TIFF_XMP)

    def with_metadata(self, xmp: bytes, change: KeywordChange) -> bytes:
        values = {_TIFF_XMP: xmp}
        for tag, changed in ((_TIFF_IPTC, change.in_iptc), (_TIFF_PHOTOSHOP, change.in_resources)):
            if (value := changed(self._value(tag))) != self._value(tag):
                values[tag] = value
        order, file = self._order, bytearray(self._content + bytes(len(self._content) % 2))
        entries = [entry for entry in self._entries if entry[0] not in values]
        for tag, value in values.items():
            padded, offset = value + bytes(-len(value) % 4), struct.pack(f"{order}I", len(file))
            # Photoshop declares the IPTC's bytes as numbers of four, and programs expect that.
            size = (_TIFF_LONG, len(padded) // 4) if tag == _TIFF_IPTC else (_TIFF_BYTE, len(value))
            entries.append((tag, *size, offset if len(padded) > 4 else padded))
            file += padded
        struct.pack_into(f"{order}I", file, 4, len(file))
        file += struct.pack(f"{order}H", len(entries))
        file += b"".join(struct.pack(f"{order}HHI4s", *entry) for entry in sorted(entries))
        return bytes(file + self._next_page)

    def _value(self, wanted: int) -> bytes:
        for tag, kind, count, place in self._entries:
            if tag == wanted:
                length = 4 * count if kind == _TIFF_LONG else count
                if length <= len(place):
                    return bytes(place[:length])
                (start,) = struct.unpack(f"{self._order}I", place)
                return bytes(struct.unpack_from(f"{length}s", self._content, start)[0])
        return b""
