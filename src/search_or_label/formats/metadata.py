"""What other programs have noted of a photo: in its file, in a sidecar, or in Takeout's JSON."""

import json
import mmap
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import exiv2

from search_or_label.formats import xmp
from search_or_label.formats.media import kind_of

# The rest of EXIF is the camera's, and programs read that from the photo whatever a sidecar says.
_DESCRIPTIVE_EXIF = {f"Exif.Image.{tag}" for tag in ("ImageDescription", "Artist", "Copyright")}
_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_HEADER_BYTES = 2**17
_LARGEST_NOTE = 2**24


def read_notes(path: Path) -> xmp.Keywords | None:
    """Return the keywords of a photo or a sidecar, or as `theirs` the description in a JSON file.

    No pixel is decoded. A damaged file has none. One that cannot be read just now gives None.
    """
    try:
        if path.suffix.lower() == ".xmp":
            return xmp.read_keywords(path.read_bytes())
        if path.suffix.lower() == ".json":
            return xmp.Keywords(_takeout_description(path), [])
        return xmp.read_keywords(embedded_packet(path).to_bytes())
    except xmp.XmpError:
        return xmp.Keywords([], [])
    except OSError:
        return None


def embedded_packet(path: Path) -> xmp.Packet:
    """A photo's own XMP, with what its IPTC, its EXIF and Windows add to that. Raises `OSError`."""
    packet = xmp.Packet()
    # Exiv2 is given the bytes, as it would take some names for addresses.
    with path.open("rb") as file, suppress(exiv2.Exiv2Error, ValueError):
        if kind_of(path.name) != "video":
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            photo = exiv2.ImageFactory.open(content)
            photo.readMetadata()
            for field in photo.xmpData():
                packet.fields.add(field)
            # Exiv2 refuses a whole packet for one flaw. Its keywords are still worth having.
            if not packet.fields.count() and (found := _PACKET.search(content, 0, _HEADER_BYTES)):
                packet.set_entries(xmp.FLAT, xmp.read_keywords(found[0]).theirs)
            _add_older_fields(packet, photo)
    return packet


def _add_older_fields(packet: xmp.Packet, photo: Any) -> None:
    """Add IPTC and EXIF, which Exiv2 turns into XMP as it writes a sidecar."""
    descriptive, keywords = exiv2.ExifData(), packet.entries(xmp.FLAT)
    for field in photo.exifData():
        if (key := field.key()) in _DESCRIPTIVE_EXIF and field.toString().strip():
            descriptive.add(field)
        elif key == "Exif.Image.XPKeywords":
            text = bytes(map(int, field.toString().split())).decode("utf-16-le", errors="replace")
            keywords += [word for word in text.rstrip("\0").split(";") if word.strip()]
    packet.set_entries(xmp.FLAT, list(dict.fromkeys(keywords)))
    if descriptive.count() or photo.iptcData().count():
        sidecar, converted = exiv2.ImageFactory.create(exiv2.ImageType.xmp), exiv2.XmpData()
        sidecar.setExifData(descriptive)
        sidecar.setIptcData(photo.iptcData())
        sidecar.writeMetadata()
        for field in sidecar.xmpData():
            if not field.key().endswith("Digest"):
                converted.add(field)
        packet.absorb(xmp.Packet(converted))


def _takeout_description(path: Path) -> list[str]:
    with suppress(ValueError, RecursionError):
        if path.stat().st_size <= _LARGEST_NOTE:
            match json.loads(path.read_bytes()):
                case {"description": str(description)} if description:
                    return [description.encode(errors="replace").decode()]
    return []
