"""Keywords in IPTC, which some programs prefer to XMP. Every other field keeps its bytes."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from search_or_label.formats.keywords import without

_CHARSET, _KEYWORD, _UTF_8 = b"\x1c\x01\x5a", b"\x1c\x02\x19", b"\x1b%G"
_LONGEST_KEYWORD = 64
_RESOURCE = re.compile(rb"8BIM\x04\x04\0\0(.{4})", re.DOTALL)


class KeywordChange(NamedTuple):
    """The flat keywords that a picture should have, and our `earlier` tags, which may go."""

    keywords: Sequence[str]
    earlier: Sequence[str]

    def in_iptc(self, iptc: bytes) -> bytes:
        """One that is empty or not understood stays as it is."""
        if not (fields := _fields(iptc)):
            return iptc
        is_utf_8 = (_CHARSET, _UTF_8) in fields
        had = {text: text.decode(errors="replace") for tag, text in fields if tag == _KEYWORD}
        kept = without(had.values(), self.earlier)
        new = [word.encode() for word in self.keywords if word not in kept]
        new = [word for word in new if len(word) <= _LONGEST_KEYWORD]
        fields = [(tag, text) for tag, text in fields if tag != _KEYWORD or had[text] in kept]
        if not (is_utf_8 or all(map(bytes.isascii, new))):
            if all(tag != _CHARSET and text.isascii() for tag, text in fields):
                fields.append((_CHARSET, _UTF_8))
            else:
                # Text in an older encoding does not say which, so only ASCII can stand beside it.
                new = list(filter(bytes.isascii, new))
        fields += [(_KEYWORD, word) for word in new]
        by_record = sorted(fields, key=lambda field: field[0][1])
        return b"".join(tag + len(text).to_bytes(2) + text for tag, text in by_record)

    def in_resources(self, resources: bytes) -> bytes:
        """Photoshop's hold the IPTC and its digest. While those agree, programs trust the XMP."""
        if not (found := _RESOURCE.search(resources)):
            return resources
        length = int.from_bytes(found[1])
        before = resources[found.end() :][:length]
        after = self.in_iptc(before)
        resource = len(after).to_bytes(4) + after + bytes(len(after) % 2)
        rest = resources[found.end() + length + length % 2 :]
        return (resources[: found.start(1)] + resource + rest).replace(_md5(before), _md5(after))


def _fields(iptc: bytes) -> list[tuple[bytes, bytes]] | None:
    fields, start = [], 0
    while iptc.startswith(b"\x1c", start):
        length = int.from_bytes(iptc[start + 3 : start + 5])
        # The highest bit marks another way to state a length, which no text needs.
        if length >= 0x8000 or start + 5 + length > len(iptc):
            return None
        fields.append((iptc[start : start + 3], iptc[start + 5 : start + 5 + length]))
        start += 5 + length
    return None if any(iptc[start:]) else fields


def _md5(content: bytes) -> bytes:
    return hashlib.md5(content, usedforsecurity=False).digest()
