"""What cameras and programs have noted of a photo: in its file, a sidecar, or Takeout's JSON."""

import json
import mmap
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import exiv2
import pillow_heif

from search_or_label.formats.clips import read_clip_notes
from search_or_label.formats.keywords import (
    FLAT,
    LIGHTROOM,
    WRITTEN,
    Keywords,
    XmpError,
    read_keywords,
    read_lists,
    translated,
)
from search_or_label.formats.media import kind_of
from search_or_label.formats.xmp import Packet, one_at_a_time

# digiKam forgets these once there is a sidecar without them. The rest it reads from the photo.
_DESCRIPTIVE_EXIF = {"ImageDescription", "Artist", "Copyright", "UserComment"}
_IPTC_DATES = re.compile(r".*\.(DateCreated|TimeCreated|DigitizationDate|DigitizationTime)")
_DATES = r"xmp\.\w+Date|exif\.(DateTime\w+|GPSTimeStamp)|\w+\.(CreationDate|DateTimeCreated)"
_STANDS_IN_FOR = {
    "DateTimeOriginal": rf"{_DATES}|photoshop\.DateCreated",
    "DateTimeDigitized": _DATES,
    "GPSDateStamp": _DATES,
    "DateCreated": _DATES,
    "GPSLatitude": r"exif\.GPS(?!TimeStamp)\w+|drone-dji\.G(PS|ps)(Lat|Long)\w+",
    "LensModel": r"aux\.Lens",
}
"""For a tag in EXIF or IPTC, the XMP fields that programs would prefer to it, beside its namesake.

Immich drops all of a photo's own dates, and its time zone, once its sidecar has any date.
"""
# The size that an editor noted, and a development that is in the pixels already.
_NEVER_COPIED = r"tiff\.Image(Width|Length)|exif\.Pixel[XY]Dimension|darktable\.(?!colorlabels)\w+"
DAMAGE = (exiv2.Exiv2Error, ValueError, RuntimeError, EOFError, SyntaxError, IndexError)
_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_UUID = re.compile(rb"[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}")
_HEADER_BYTES = 2**17
_LARGEST_NOTE = 2**24


class Shot(NamedTuple):
    """When a still or a clip was taken, as far as its file says."""

    taken: datetime | None = None
    seconds: float = 0
    identifiers: frozenset[str] = frozenset()
    """The two files of a Live Photo share one."""


def read_shot(path: Path) -> Shot:
    """Raises `OSError`, or for a damaged clip `ValueError`."""
    with path.open("rb") as file:
        if kind_of(path.name) == "video":
            notes = read_clip_notes(file)
            return Shot(notes.taken, notes.seconds, frozenset({notes.live_photo} - {""}))
        shot = Shot()
        with suppress(*DAMAGE), one_at_a_time:
            photo, _ = read_still(file)
            exif = {field.tagName(): field for field in photo.exifData()}
            if {"Make", "MakerNote"} <= exif.keys() and exif["Make"].toString() == "Apple":
                found = _UUID.findall(_bytes_of(exif["MakerNote"]))
                shot = Shot(identifiers=frozenset(map(bytes.decode, found)))
            text = exif["DateTimeOriginal"].toString() if "DateTimeOriginal" in exif else ""
            shot = shot._replace(taken=datetime.strptime(text, "%Y:%m:%d %H:%M:%S"))
        return shot


def read_notes(path: Path) -> Keywords | None:
    """Return the keywords of a photo or a sidecar, or as `theirs` the description in a JSON file.

    No pixel is decoded. A damaged file has none. One that cannot be read just now gives None.
    """
    try:
        if path.suffix.lower() == ".xmp":
            return read_keywords(path.read_bytes())
        if path.suffix.lower() == ".json":
            return Keywords(_takeout_description(path), [])
        with one_at_a_time:
            return read_keywords(embedded_packet(path).to_bytes())
    except XmpError:
        return Keywords([], [])
    except OSError:
        return None


def embedded_packet(*paths: Path) -> Packet:
    """What a new sidecar for the files of one shot must hold, so that it hides nothing of theirs.

    That is their XMP, with what IPTC, EXIF and Windows add, less all that would take the place of
    the camera's own record. Raises `OSError`.
    """
    packet, recorded = Packet(), set[str]()
    for path in paths:
        with path.open("rb") as file:
            own, tags = (_of_a_clip if kind_of(path.name) == "video" else _of_a_still)(file)
        packet.absorb(own)
        recorded |= tags
    patterns = [_NEVER_COPIED, *(_STANDS_IN_FOR[tag] for tag in recorded & _STANDS_IN_FOR.keys())]
    patterns += [rf"(tiff|exif|exifEX)\.{tag}" for tag in recorded - _DESCRIPTIVE_EXIF]
    if packet.listed().get("Xmp.crs.AlreadyApplied", "").lower() == "true":
        patterns.append(r"crs\.\w+")
    packet.drop("|".join(patterns))
    return packet


def _of_a_clip(file: BinaryIO) -> tuple[Packet, set[str]]:
    """Its packet, and the EXIF tags whose part its container plays."""
    try:
        notes = read_clip_notes(file)
    except ValueError:
        return Packet(), set()
    packet = _parsed_or_its_keywords(notes.xmp)
    packet.add_flat(notes.keywords)
    # This is when an editor saved it. A container has more places for a date than FFmpeg reads.
    packet.drop(r"xmp\.CreateDate")
    has = {"Orientation": True, "DateTimeOriginal": notes.taken, "GPSLatitude": notes.place}
    return packet, {tag for tag, is_there in has.items() if is_there}


def _of_a_still(file: BinaryIO) -> tuple[Packet, set[str]]:
    """Its packet, and the tags that it has outside XMP."""
    packet, tags = Packet(), set[str]()
    with suppress(*DAMAGE):
        photo, xmp = read_still(file)
        tags = {field.tagName() for field in photo.exifData() if _is_filled(field)}
        tags |= {field.tagName() for field in photo.iptcData()} & {"DateCreated"}
        for field in photo.xmpData():
            packet.fields.add(field)
        if xmp:
            packet = _parsed_or_its_keywords(xmp)
        _add_older_fields(packet, photo)
    # A HEIF is turned by its container, whatever its metadata say.
    return packet, tags | ({"Orientation"} if _is_heif(file) else set())


def read_still(file: BinaryIO) -> tuple[Any, bytes]:
    """Exiv2's reading of it, and its XMP if that reading lacks it."""
    if _is_heif(file):
        # Exiv2 can miss the EXIF, and takes the last XMP, which on an iPhone is the depth map's.
        primary = pillow_heif.open_heif(file).info
        exif = (primary.get("exif") or b"").removeprefix(b"Exif\0\0")
        photo = exiv2.ImageFactory.create(exiv2.ImageType.jpeg)
        with suppress(exiv2.Exiv2Error):
            photo.setExifData(_read_by_exiv2(exif).exifData())
        return photo, primary.get("xmp") or b""
    content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    photo = _read_by_exiv2(content)
    found = None if photo.xmpData().count() else _PACKET.search(content, 0, _HEADER_BYTES)
    return photo, found[0] if found else b""


def _read_by_exiv2(content: bytes | mmap.mmap) -> Any:
    # It is given the bytes, as it would take some names for addresses.
    photo = exiv2.ImageFactory.open(content)
    photo.readMetadata()
    return photo


def _is_heif(file: BinaryIO) -> bool:
    file.seek(0)
    return bool(pillow_heif.get_file_mimetype(file.read(12)))


def _parsed_or_its_keywords(xmp: bytes) -> Packet:
    """Exiv2 refuses a whole packet for one flaw. Its keywords are still worth having."""
    with suppress(XmpError):
        return Packet.parse(xmp)
    packet = Packet()
    with suppress(XmpError):
        lists = read_lists(xmp)
        for field in WRITTEN:
            packet.set_entries(field, translated(lists, field))
    return packet


def _add_older_fields(packet: Packet, photo: Any) -> None:
    """Add IPTC and EXIF, which Exiv2 turns into XMP as it writes a sidecar."""
    descriptive, iptc = exiv2.ExifData(), exiv2.IptcData()
    for field in photo.exifData():
        is_of_the_picture = field.groupName() in {"Image", "Photo"}
        if is_of_the_picture and field.tagName() in _DESCRIPTIVE_EXIF and _is_filled(field):
            descriptive.add(field)
        elif field.key() == "Exif.Image.XPKeywords":
            text = _bytes_of(field).decode("utf-16-le", errors="replace")
            packet.add_flat(text.rstrip("\0").split(";"))
    for field in photo.iptcData():
        # It would keep the day, and lose the time.
        if not _IPTC_DATES.fullmatch(field.key()):
            iptc.add(field)
    if descriptive.count() or iptc.count():
        sidecar, converted = exiv2.ImageFactory.create(exiv2.ImageType.xmp), exiv2.XmpData()
        sidecar.setExifData(descriptive)
        sidecar.setIptcData(iptc)
        sidecar.writeMetadata()
        for field in sidecar.xmpData():
            if not field.key().endswith("Digest"):
                converted.add(field)
        packet.absorb(older := Packet(converted))
        # darktable shows IPTC's keywords beside Lightroom's, but of a sidecar only Lightroom's.
        if nested := packet.entries(LIGHTROOM):
            lists = {LIGHTROOM: nested, FLAT: older.entries(FLAT)}
            packet.set_entries(LIGHTROOM, translated(lists, LIGHTROOM))


def _is_filled(field: Any) -> bool:
    """Cameras write blanks and zeros for a comment, a date or a place that they do not have."""
    if field.tagName() in {*_DESCRIPTIVE_EXIF, *_STANDS_IN_FOR}:
        return bool(re.sub(r"^charset=\w+|binary comment|[\s\x000:]|/\d+", "", field.toString()))
    return True


def _bytes_of(field: Any) -> bytes:
    return bytes(map(int, field.toString().split()))


def read_takeout(path: Path) -> dict[str, Any]:
    """What a JSON file beside a photo holds, or nothing if it is damaged. Raises `OSError`."""
    with suppress(ValueError, RecursionError):
        if path.stat().st_size <= _LARGEST_NOTE:
            notes = json.loads(path.read_bytes())
            return notes if isinstance(notes, dict) else {}
    return {}


def _takeout_description(path: Path) -> list[str]:
    match read_takeout(path):
        case {"description": str(description)} if description:
            return [description.encode(errors="replace").decode()]
    return []
