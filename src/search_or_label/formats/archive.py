"""A ZIP archive that is sent while it is made, and is never whole on a disk or in memory."""

import io
import os
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from search_or_label.formats.copies import Copy
from search_or_label.formats.media import kind_of

_CHUNK_BYTES = 2**20


class _Pipe(io.RawIOBase):
    """As it cannot seek, `zipfile` puts each file's size after that file."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, content: Any) -> int:
        self._written += content
        return len(content)

    def drained(self, at_least: int = 1) -> Iterator[bytes]:
        if len(self._written) >= at_least:
            chunk, self._written = bytes(self._written), bytearray()
            yield chunk


def zipped(files: Iterable[Copy]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for file in files:
            with file.open() as source, archive.open(_entry(file), "w") as entry:
                while chunk := source.read(_CHUNK_BYTES):
                    entry.write(chunk)
                    yield from pipe.drained(_CHUNK_BYTES)
    yield from pipe.drained()


def _entry(file: Copy) -> zipfile.ZipInfo:
    # An archive's names are Unicode, and on Windows a backslash would begin a folder.
    name = os.fsencode(file.name).decode(errors="backslashreplace").replace("\\", "%")
    if file.source:
        entry = zipfile.ZipInfo.from_file(file.source, name, strict_timestamps=False)
    else:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
    entry.external_attr = 0o100644 << 16
    # Photos are compressed already.
    entry.compress_type = zipfile.ZIP_STORED if kind_of(name) else zipfile.ZIP_DEFLATED
    return entry
