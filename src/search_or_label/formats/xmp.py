"""Keywords in XMP: telling the user's from ours, and changing ours alone. Exiv2 does the writing.

A sidecar records what we put there in the namespace `sol`, which other programs keep:

- `sol:tags`: the concept, score and source of each tag that the user did not have.
- `sol:added`: each entry that we added to a list of keywords, as `field=entry`, and the name alone
  of each list that we began.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self
from xml.etree.ElementTree import Element, ParseError

import exiv2
from defusedxml.ElementTree import fromstring

from search_or_label.settings.concepts import name_key

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "sol": "urn:search-or-label:tags:1#",
}
FLAT = "dc:subject"
_LEVEL_SEPARATORS = {FLAT: "|", "lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
# A name such as AC/DC would be read as two levels.
_LOOKALIKES = {"|": "\N{BROKEN BAR}", "/": "\N{DIVISION SLASH}"}
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_SYNTAX = ("{adobe:ns:meta/}", f"{{{_NAMESPACES['rdf']}}}", "{http://www.w3.org/XML/")
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF {" ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _NAMESPACES.items())}/>
</x:xmpmeta>
""".encode()

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)


class XmpError(Exception):
    """A packet cannot be changed safely. The message says why."""


class Keyword(NamedTuple):
    """A tag to write. `levels` has the names of its parents, from the top, and then its own."""

    levels: Sequence[str]
    details: dict[str, object]


class Keywords(NamedTuple):
    """The keywords in a packet: the user's, and those that an export wrote."""

    theirs: list[str]
    """A nested keyword has a bar between its levels."""
    ours: list[str]
    """A photo manager may have copied these into the photo's other files."""


def read_keywords(packet: bytes) -> Keywords:
    """Read the keywords of a packet in any encoding. A malformed one has none."""
    try:
        root = _parsed(packet)
    except XmpError:
        return Keywords([], [])
    concept = f"{{{_NAMESPACES['sol']}}}concept"
    named = (e.text if e.tag == concept else e.get(concept) for e in root.iter())
    ours, added = [name.strip() for name in named if name], set(_entries(root, "sol:added"))
    theirs = [
        entry.replace(separator, "|")
        for field, separator in _LEVEL_SEPARATORS.items()
        for entry in _entries(root, field)
        if f"{field}={entry}" not in added
    ]
    # The first release wrote no `sol:added`, and its tags may be ones that the user has too.
    return Keywords(without(theirs, ours), ours if added else [])


def without(keywords: Iterable[str], names: Iterable[str]) -> list[str]:
    keys = set(map(name_key, names))
    return [keyword for keyword in keywords if _leaf(keyword) not in keys]


class Packet:
    """All the fields of one sidecar. Finish with one before making the next: see `_key`."""

    def __init__(self, fields: Any = None) -> None:
        self.fields = exiv2.XmpData() if fields is None else fields
        self._in_the_photo: list[str] = []
        if fields is None:
            _restore_prefixes()

    @classmethod
    def parse(cls, packet: bytes) -> Self:
        """Read a packet. Raises `XmpError` unless all of it would be written back."""
        values, parsed = _values(packet), cls()
        try:
            carrier = _carrying(packet.decode("utf-8-sig").strip().rstrip("\0"))
        except (exiv2.Exiv2Error, UnicodeDecodeError) as error:
            raise XmpError("it is not valid XMP in UTF-8") from error
        for field in carrier.xmpData():
            parsed.fields.add(field)
        if lost := values - _values(parsed.to_bytes()):
            raise XmpError(f"its value '{next(iter(lost)):.60}' would not survive")
        return parsed

    def to_bytes(self) -> bytes:
        flags = exiv2.XmpParser.XmpFormatFlags
        layout = int(flags.useCompactFormat) | int(flags.omitPacketWrapper)
        try:
            failed, text = exiv2.XmpParser.encode(self.fields, layout)
        except exiv2.Exiv2Error as error:
            raise XmpError(f"Exiv2 cannot write it ({error})") from error
        if failed:
            raise XmpError("Exiv2 cannot write it")
        return f"{text.rstrip()}\n".encode(errors="surrogateescape") if text else _EMPTY

    def listed(self) -> dict[str, str]:
        """Every value by its key, to compare packets whatever their layout."""
        return {field.key(): field.toString() for field in self.fields}

    def entries(self, field: str) -> list[str]:
        found = self.fields.findKey(exiv2.XmpKey(_key(field)))
        if found == self.fields.end():
            return []
        value = found.getValue()
        if isinstance(value, exiv2.XmpArrayValue):
            return [value.toString(index) for index in range(value.count())]
        text = value.toString()
        return [text] if text else []

    def set_entries(self, field: str, entries: Sequence[str]) -> None:
        if list(entries) == self.entries(field):
            return
        self._erase(field)
        if entries:
            kind = exiv2.TypeId.xmpSeq if field == "digiKam:TagsList" else exiv2.TypeId.xmpBag
            self.fields.add(exiv2.XmpKey(_key(field)), exiv2.XmpArrayValue(list(entries), kind))

    def absorb(self, other: "Packet") -> None:
        """Take the fields that this one lacks, and all flat keywords."""
        keywords = [*self.entries(FLAT), *other.entries(FLAT)]
        known = {key.partition("[")[0].partition("/")[0] for key in self.listed()}
        for field in other.fields:
            if field.key().partition("[")[0].partition("/")[0] not in known:
                self.fields.add(field)
        self.set_entries(FLAT, list(dict.fromkeys(word for word in keywords if word.strip())))

    def remove_ours(self, in_the_photo: Sequence[str] = ()) -> None:
        """Remove all that an export has added.

        `in_the_photo` has the photo's own keywords, which a sidecar with none does not hide.
        """
        added = set(self.entries("sol:added"))
        concept = re.compile(rf"{re.escape(_key('sol:tags'))}\[\d+]/.*:concept")
        names = {text.strip() for key, text in self.listed().items() if concept.fullmatch(key)}
        self._in_the_photo = without(in_the_photo, names)
        for field in _LEVEL_SEPARATORS:
            ours = added or {f"{field}={name}" for name in names}
            self.set_entries(field, [e for e in self.entries(field) if f"{field}={e}" not in ours])
        # A list that we began goes too, unless the user has made it their own since.
        begun = [field for field in _LEVEL_SEPARATORS if field in added]
        for field in begun:
            if set(self.entries(field)) <= set(self._translated(field, begun)):
                self._erase(field)
        self._erase("sol:added")
        self._erase("sol:tags")

    def add(self, keywords: Sequence[Keyword]) -> None:
        """Add what is missing in each list, and record it. Ours must have been removed."""
        if not keywords:
            return
        had = {
            field: {_leaf(entry, separator) for entry in self.entries(field)}
            for field, separator in _LEVEL_SEPARATORS.items()
        }
        theirs = set(map(_leaf, self._in_the_photo)).union(*had.values())
        # Immich and digiKam read only the first list that they find, so it needs the user's too.
        begun = [field for field in _LEVEL_SEPARATORS if not had[field]]
        lists = {field: self.entries(field) for field in _LEVEL_SEPARATORS}
        lists |= {field: self._translated(field, begun) for field in begun}
        added, details = list(begun), []
        for keyword in keywords:
            levels = [_NOT_IN_XML.sub(" ", level) for level in keyword.levels]
            for field, separator in _LEVEL_SEPARATORS.items():
                entry = levels[-1] if field == FLAT else _nested(levels, separator)
                leaves = {_leaf(other, separator) for other in lists[field]}
                if _leaf(entry, separator) not in leaves:
                    lists[field].append(entry)
                    added.append(f"{field}={entry}")
            if name_key(levels[-1]) not in theirs:
                # Exiv2 would take a leading `type=` for a directive.
                details.append(
                    {"concept": re.sub("^type=", " type=", levels[-1]), **keyword.details}
                )
        for field, entries in (lists | {"sol:added": added}).items():
            self.set_entries(field, entries)
        self._record(details)

    def _translated(self, field: str, begun: Sequence[str]) -> list[str]:
        """The keywords of the lists that are not `begun`, else the photo's, as `field` has them."""
        paths = [
            entry.split(separator)
            for other, separator in reversed(_LEVEL_SEPARATORS.items())
            if other not in begun
            for entry in self.entries(other)
        ] or [keyword.split("|") for keyword in self._in_the_photo]
        if field == FLAT:
            return list(dict.fromkeys(levels[-1] for levels in paths))
        nested = {level for levels in paths if len(levels) > 1 for level in levels}
        kept = (levels for levels in paths if len(levels) > 1 or levels[0] not in nested)
        separator = _LEVEL_SEPARATORS[field]
        return list(dict.fromkeys(separator.join(levels) for levels in kept))

    def _record(self, details: Sequence[dict[str, object]]) -> None:
        key, prefix = _key("sol:tags"), exiv2.XmpProperties.prefix(_NAMESPACES["sol"])
        if details:
            bag = exiv2.XmpTextValue()
            bag.setXmpArrayType(exiv2.XmpValue.XmpArrayType.xaBag)
            self.fields.add(exiv2.XmpKey(key), bag)
        for number, tag in enumerate(details, 1):
            for name, value in tag.items():
                member = exiv2.XmpKey(f"{key}[{number}]/{prefix}:{name}")
                self.fields.add(member, exiv2.XmpTextValue(str(value)))

    def _erase(self, field: str) -> None:
        key, kept = _key(field), exiv2.XmpData()
        for other in self.fields:
            if other.key() != key and not other.key().startswith(f"{key}["):
                kept.add(other)
        self.fields = kept


def _carrying(packet: str) -> Any:
    """An empty picture that holds the packet, as Exiv2's parser is reached only through one."""
    carrier = exiv2.ImageFactory.create(exiv2.ImageType.jpeg)
    carrier.setXmpPacket(packet)
    return carrier


def _restore_prefixes() -> None:
    """Give each namespace its usual prefix again.

    digiKam knows a field only by its usual prefix, and Exiv2 keeps those of the last file.
    """
    _carrying(_EMPTY.decode())
    # A registration would hide what Exiv2 knows of a namespace, such as which fields are lists.
    for prefix in ("dc", "lr", "digiKam"):
        exiv2.XmpProperties.unregisterNs(_NAMESPACES[prefix])
    exiv2.XmpProperties.registerNs(_NAMESPACES["sol"], "sol")


def _key(field: str) -> str:
    """Exiv2's key for a field, which has the prefix that the last file gave its namespace."""
    prefix, name = field.split(":")
    return f"Xmp.{exiv2.XmpProperties.prefix(_NAMESPACES[prefix])}.{name}"


def _leaf(keyword: str, separator: str = "|") -> str:
    """The last level of a keyword, in the form in which names match."""
    return name_key(keyword.rpartition(separator)[2])


def _nested(levels: Sequence[str], separator: str) -> str:
    return separator.join(level.replace(separator, _LOOKALIKES[separator]) for level in levels)


def _parsed(packet: bytes) -> Element:
    try:
        return fromstring(packet.strip().rstrip(b"\0"))
    except (ParseError, ValueError, LookupError) as error:
        raise XmpError("it is not well-formed XML") from error


def _entries(root: Element, field: str) -> list[str]:
    items = root.iterfind(f".//{field}//rdf:li", _NAMESPACES)
    return [text for item in items if (text := (item.text or "").strip())]


def _values(packet: bytes) -> Counter[str]:
    """Every text in a packet, whether it is written as an element or as an attribute."""
    texts = Counter[str]()
    for element in _parsed(packet).iter():
        named = (text for name, text in element.items() if not name.startswith(_SYNTAX))
        texts.update(" ".join(text.split()) for text in (element.text or "", *named))
    del texts[""]
    return texts
