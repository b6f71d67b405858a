"""When, with what and where a photo was taken, as its file, a sidecar or Takeout's JSON has it."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from search_or_label.formats.clips import read_clip_notes
from search_or_label.formats.keywords import NAMESPACES, XmpError, parse_xml
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import DAMAGE, read_still, read_takeout
from search_or_label.formats.xmp import one_at_a_time

EPOCH = datetime(1970, 1, 1)

_EXIF, _TIFF = "{http://ns.adobe.com/exif/1.0/}", "{http://ns.adobe.com/tiff/1.0/}"
_XMP_DATES = (f"{_EXIF}DateTimeOriginal", "{http://ns.adobe.com/photoshop/1.0/}DateCreated")
_XMP_CREATED = "{http://ns.adobe.com/xap/1.0/}CreateDate"
_DESCRIPTION = f"{{{NAMESPACES['rdf']}}}Description"
_EXIF_GROUPS = {"Image", "Photo", "GPSInfo"}
_EXIF_TAGS = re.compile(r"Make|Model|(Date|SubSec)Time(Original|Digitized)|GPSL\w+itude(Ref)?")
# EXIF's colons and ISO's hyphens, down to any unit. The time zone that may follow is passed over.
_DATE = re.compile(r"(\d{4})(?:\D(\d\d)(?:\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:\D(\d\d))?)?)?)?(?!\d)")
_UNSET_CLOCKS = (EPOCH, datetime(1904, 1, 1))
_FIRST_YEAR, _LAST_YEAR = 1000, 2200
_ISO_6709 = re.compile(r"([+-]\d+(?:\.\d+)?)([+-]\d+(?:\.\d+)?)")
_NOWHERE = (math.nan, math.nan)


class Capture(NamedTuple):
    """What a file says of its photo. What it does not say is NaN or blank.

    Attributes:
        taken: In seconds from the `EPOCH`, by the clock of the place, as cameras keep no other.
        is_timed: Whether that is a still camera's own record, and so right to the second.
    """

    taken: float = math.nan
    is_timed: bool = False
    camera: str = ""
    latitude: float = math.nan
    longitude: float = math.nan

    def filled_from(self, other: "Capture") -> "Capture":
        dated = other if math.isnan(self.taken) else self
        placed = other if math.isnan(self.latitude) else self
        camera = self.camera or other.camera
        return Capture(dated.taken, dated.is_timed, camera, placed.latitude, placed.longitude)


def read_capture(path: Path) -> Capture:
    """Read a photo, a clip or a sidecar. A damaged one says nothing. Raises `OSError`."""
    if path.suffix.lower() == ".xmp":
        return _of_xmp(path.read_bytes())
    if path.suffix.lower() == ".json":
        return _of_takeout(read_takeout(path))
    with path.open("rb") as file, suppress(*DAMAGE), one_at_a_time:
        if file.peek(1):
            return (_of_a_clip if kind_of(path.name) == "video" else _of_a_still)(file)
    return Capture()


def _of_a_still(file: BinaryIO) -> Capture:
    photo, xmp = read_still(file)
    exif = {
        field.tagName(): _text(field)
        for field in photo.exifData()
        if field.groupName() in _EXIF_GROUPS and _EXIF_TAGS.fullmatch(field.tagName())
    }
    taken = _seconds(exif.get("DateTimeOriginal", ""))
    if (fraction := exif.get("SubSecTimeOriginal", "")).isdecimal():
        taken += float(f"0.{fraction}")
    camera = _camera(exif.get("Make", ""), exif.get("Model", ""))
    latitude, longitude = (
        _degrees(exif.get(tag, "") + exif.get(f"{tag}Ref", ""))
        for tag in ("GPSLatitude", "GPSLongitude")
    )
    capture = Capture(taken, not math.isnan(taken), camera, *_place(latitude, longitude))
    iptc = next((_text(f) for f in photo.iptcData() if f.tagName() == "DateCreated"), "")
    # A scan's own dates are those of the scanning, so what an archivist has noted comes first.
    packet = _xmp_values(xmp or photo.xmpPacket().encode(errors="surrogateescape"))
    dates = [*(packet.get(name, "") for name in _XMP_DATES), iptc]
    dates.append(exif.get("DateTimeDigitized", ""))
    return capture.filled_from(Capture(_first_date(dates))).filled_from(_of_xmp_values(packet))


def _of_a_clip(file: BinaryIO) -> Capture:
    notes = read_clip_notes(file)
    found = _ISO_6709.match(notes.place)
    place = _place(*map(float, found.groups())) if found else _NOWHERE
    taken = _seconds(notes.taken.isoformat() if notes.taken else "")
    capture = Capture(taken, False, _camera(notes.make, notes.model), *place)
    return capture.filled_from(_of_xmp(notes.xmp))


def _of_xmp(packet: bytes) -> Capture:
    return _of_xmp_values(_xmp_values(packet))


def _of_xmp_values(values: Mapping[str, str]) -> Capture:
    taken = _first_date([values.get(name, "") for name in (*_XMP_DATES, _XMP_CREATED)])
    camera = _camera(values.get(f"{_TIFF}Make", ""), values.get(f"{_TIFF}Model", ""))
    place = (_degrees(values.get(f"{_EXIF}{tag}", "")) for tag in ("GPSLatitude", "GPSLongitude"))
    return Capture(taken, False, camera, *_place(*place))


def _xmp_values(packet: bytes) -> dict[str, str]:
    """The simple values at the top level. Deeper ones may be of a document that it was made of."""
    values: dict[str, str] = {}
    with suppress(XmpError):
        root = parse_xml(packet) if packet else None
        top = () if root is None else root.iter(f"{{{NAMESPACES['rdf']}}}RDF")
        for description in (found for rdf in top for found in rdf.findall(_DESCRIPTION)):
            values |= description.attrib | {child.tag: child.text or "" for child in description}
    return values


def _of_takeout(notes: Mapping[str, Any]) -> Capture:
    """Its time is in UTC."""
    taken, place = math.nan, _NOWHERE
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        moment = EPOCH + timedelta(seconds=int(notes["photoTakenTime"]["timestamp"]))
        taken = _seconds(moment.isoformat())
    for name in ("geoDataExif", "geoData"):
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            found = _place(float(notes[name]["latitude"]), float(notes[name]["longitude"]))
            place = place if math.isnan(found[0]) else found
    return Capture(taken, False, "", *place)


def _text(field: Any) -> str:
    """Cameras pad their texts, and write them in any encoding."""
    return field.toString().partition("\0")[0].encode(errors="replace").decode().strip()


def _first_date(texts: list[str]) -> float:
    return next((taken for taken in map(_seconds, texts) if not math.isnan(taken)), math.nan)


def _seconds(text: str) -> float:
    """NaN for the blanks and zeros of a clock that was never set. `1952` is that year's start."""
    if found := _DATE.match(text.strip()):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError, OverflowError):
            moment = datetime(year, month or 1, day or 1) + timedelta(
                hours=hour, minutes=minute, seconds=second
            )
            is_unset = found[4] and moment in _UNSET_CLOCKS
            if _FIRST_YEAR <= year <= _LAST_YEAR and not is_unset:
                return (moment - EPOCH).total_seconds()
    return math.nan


def _camera(make: str, model: str) -> str:
    """Some models repeat their make: `NIKON CORPORATION` and `NIKON D850`."""
    brand = make.casefold().split()[:1]
    is_repeated = brand == model.casefold().split()[:1]
    return " ".join((model if is_repeated else f"{make} {model}").split())


def _degrees(text: str) -> float:
    """Of EXIF's `48/1 51/1 2964/100N`, XMP's `48,51.494N`, or a plain number."""
    with suppress(ValueError, ZeroDivisionError):
        text = text.strip().upper()
        parts = [part.partition("/") for part in re.split("[ ,]+", text.rstrip("NSEW "))]
        # Some phones write 0/0 for no seconds.
        units = [float(over) and float(over) / float(under or 1) for over, _, under in parts[:3]]
        degrees = sum(abs(unit) / 60**place for place, unit in enumerate(units))
        return -degrees if text.endswith(("S", "W")) or text.startswith("-") else degrees
    return math.nan


def _place(latitude: float, longitude: float) -> tuple[float, float]:
    """A camera that has no fix writes zeros."""
    is_real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (latitude, longitude) if is_real else _NOWHERE
