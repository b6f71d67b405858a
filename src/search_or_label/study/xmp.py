"""Keywords in XMP: reading anyone's, and writing sidecars that can be told from the user's."""

import hashlib
import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

from defusedxml.ElementTree import fromstring

_NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "sol": "urn:search-or-label:tags:1#",
}
_LEVEL_SEPARATORS = {"dc:subject": "|", "lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def keywords_in(packet: bytes) -> list[str]:
    """Return the keywords and each level of nested ones, or none if the packet is malformed."""
    try:
        root = fromstring(packet.strip().rstrip(b"\0"))
    except (ParseError, ValueError, LookupError):
        return []
    return [
        level.strip()
        for field, separator in _LEVEL_SEPARATORS.items()
        for item in root.iterfind(f".//{field}//rdf:li", _NAMESPACES)
        for level in (item.text or "").split(separator)
        if level.strip()
    ]


def sidecar(tags: Iterable[tuple[str, float | None, str]]) -> bytes:
    """Return a sidecar for one photo's (concept, score, source) tags."""
    declared = {
        f"xmlns:{prefix}": uri for prefix, uri in _NAMESPACES.items() if prefix != "digiKam"
    }
    root = Element("x:xmpmeta", {**declared, "x:xmptk": "search-or-label"})
    description = SubElement(SubElement(root, "rdf:RDF"), "rdf:Description", {"rdf:about": ""})
    subjects, details = (
        SubElement(SubElement(description, field), "rdf:Bag")
        for field in ("dc:subject", "sol:tags")
    )
    for concept, score, source in tags:
        name = _NOT_IN_XML.sub(" ", concept)
        SubElement(subjects, "rdf:li").text = name
        fields = {"concept": name, "score": score, "source": source}
        SubElement(
            details, "rdf:li", {f"sol:{k}": str(v) for k, v in fields.items() if v is not None}
        )
    indent(root, " ")
    body = tostring(root, encoding="unicode").encode() + b"\n"
    return body + _seal(body)


def is_untouched_export(packet: bytes) -> bool:
    """Whether `sidecar` wrote these bytes, and no person or program has changed them since."""
    body = packet[: -len(_seal(b""))]
    return packet == body + _seal(body)


def _seal(body: bytes) -> bytes:
    return f"<!-- search-or-label {hashlib.sha256(body).hexdigest()[:16]} -->\n".encode()
