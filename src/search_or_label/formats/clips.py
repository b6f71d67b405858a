"""Opening a clip, and reading what its container says of it."""

import os
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, BinaryIO, NamedTuple

import av

# FFmpeg goes by content, and would follow a playlist called .mp4 to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,dv,mxf,asf,flv,ogg"
# QuickTime's two, which Matroska shares; that of Windows in ASF; that of AVI.
_KEYWORD_FIELDS = ("keywords", "com.apple.quicktime.keywords", "wm/category", "ikey")
_WINDOWS_KEYWORDS = b"WM/Category"
_APPLES_PLACE = "com.apple.quicktime.location.iso6709"
_LARGEST_BOX = 2**20


class ClipNotes(NamedTuple):
    """What a clip's container says of it. It is blank where it says nothing."""

    seconds: float
    taken: datetime | None
    """In UTC or in local time: cameras differ."""
    make: str
    model: str
    place: str
    """As in +48.8584+002.2945/."""
    live_photo: str
    """The identifier that the two files of a Live Photo share."""
    keywords: list[str]
    xmp: bytes


@contextmanager
def opened_clip(file: BinaryIO) -> Iterator[tuple[Any, Any]]:
    """Yield the container and its video stream. Damage is reported as `ValueError`."""
    options = {"format_whitelist": _CONTAINERS, "export_xmp": "1"}
    try:
        with av.open(file, "r", options=options, metadata_errors="ignore") as clip:
            if (stream := clip.streams.best("video")) is None:
                raise ValueError("it has no video")
            if stream.codec_context is None:
                raise ValueError("its codec is unknown")
            yield clip, stream
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def length_in_ticks(clip: Any, stream: Any) -> int:
    """A browser's recording states none, and is read to its end."""
    if stream.duration:
        return int(stream.duration)
    if clip.duration:
        return int(clip.duration / 10**6 / stream.time_base)
    ticks = []
    with suppress(av.FFmpegError):
        for packet in clip.demux(stream):
            if packet.pts is not None:
                ticks.append(packet.pts)
    return max(ticks, default=0) - min(ticks, default=0)


def read_clip_notes(file: BinaryIO) -> ClipNotes:
    with opened_clip(file) as (clip, stream):
        fields = {name.lower(): text for name, text in clip.metadata.items()}
        seconds = float(length_in_ticks(clip, stream) * stream.time_base)
    taken = None
    # Apple's own date outlasts a conversion, and so comes last.
    for name in ("creation_time", "com.apple.quicktime.creationdate"):
        with suppress(ValueError):
            taken = datetime.fromisoformat(fields.get(name, "")).replace(tzinfo=None)
    keywords = [word for name in _KEYWORD_FIELDS for word in re.split("[,;]", fields.get(name, ""))]
    return ClipNotes(
        seconds,
        taken,
        _first(fields, "com.apple.quicktime.make", "com.android.manufacturer", "make"),
        _first(fields, "com.apple.quicktime.model", "com.android.model", "model"),
        _first(fields, _APPLES_PLACE, *sorted((n for n in fields if "location" in n), key=len)),
        fields.get("com.apple.quicktime.content.identifier", ""),
        [word.strip() for word in (*keywords, *_windows_keywords(file)) if word.strip()],
        fields.get("xmp", "").encode(),
    )


def _first(fields: Mapping[str, str], *names: str) -> str:
    return next(filter(None, map(fields.get, names)), "")


def _windows_keywords(file: BinaryIO) -> Iterator[str]:
    """In an MP4 or MOV file, Explorer keeps its tags in a box that FFmpeg passes over."""
    with suppress(struct.error):
        fields = _box(file, b"moov", b"udta", b"Xtra")
        _, _, values = fields.partition(
            struct.pack(">I", len(_WINDOWS_KEYWORDS)) + _WINDOWS_KEYWORDS
        )
        (count,), place = struct.unpack_from(">I", values), 4
        for _ in range(min(count, len(values))):
            # A value has its size, two bytes for its type, and then its text.
            (size,) = struct.unpack_from(">I", values, place)
            yield values[place + 6 : place + size].decode("utf-16-le", "replace").rstrip("\0")
            place += size


def _box(file: BinaryIO, *path: bytes) -> bytes:
    """The content of a box within boxes, or nothing."""
    start, end = 0, file.seek(0, os.SEEK_END)
    while path and start < end:
        file.seek(start)
        size, name = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if size < 8:
            break
        if name == path[0]:
            start, end, path = file.tell(), start + size, path[1:]
        else:
            start += size
    return b"" if path else file.read(min(max(0, end - start), _LARGEST_BOX))
