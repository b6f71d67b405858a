"""An XMP packet, in which only our own tags are changed. Exiv2 does the writing.

A sidecar records what we put there in the namespace `sol`, which other programs keep:

- `sol:tags`: the concept, score and source of each tag that the user did not have. The concept is
  its keyword, or its whole path where the user has that keyword under another.
- `sol:added`: each entry that we added to a list of keywords, as `field=entry`, and the name alone
  of each list that we began.
"""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import exiv2

from search_or_label.formats.keywords import (
    ACDSEE,
    DIGIKAM,
    FLAT,
    LEVEL_SEPARATORS,
    LIGHTROOM,
    NAMESPACES,
    WRITTEN,
    Lists,
    XmpError,
    endings,
    levels_of,
    nested,
    parse_xml,
    path_key,
    read_lists,
    translated,
    without,
    without_categories,
)
from search_or_label.settings.concepts import name_key

_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_ABOUT = re.compile(rb"""\brdf:about=["']([^"'<>&]+)["']""")
_SYNTAX = ("{adobe:ns:meta/}", f"{{{NAMESPACES['rdf']}}}", "{http://www.w3.org/XML/")
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF {" ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())}/>
</x:xmpmeta>
""".encode()

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)

one_at_a_time = threading.RLock()
"""Hold it while working on a packet. Exiv2 has one table of prefixes for all threads."""


class Keyword(NamedTuple):
    """A tag to write. `levels` has the names of its parents, from the top, and then its own."""

    levels: Sequence[str]
    details: dict[str, object]


def has_our_tags(packet: bytes) -> bool:
    return NAMESPACES["sol"].encode() in packet


class Packet:
    """All the fields of one packet. Finish with one before making the next: see `_key`."""

    def __init__(self, fields: Any = None) -> None:
        self.fields = exiv2.XmpData() if fields is None else fields
        self._in_the_photo: Lists = {}
        self._about = b""
        if fields is None:
            _restore_prefixes()

    @classmethod
    def parse(cls, packet: bytes) -> Self:
        """Read a packet. Raises `XmpError` unless all of it would be written back."""
        if not packet.strip():
            return cls()
        values, parsed = _values(packet), cls()
        try:
            carrier = _carrying(packet.decode("utf-8-sig").strip().rstrip("\0"))
        except (exiv2.Exiv2Error, UnicodeDecodeError) as error:
            raise XmpError("it is not valid XMP in UTF-8") from error
        for field in carrier.xmpData():
            parsed.fields.add(field)
        # Older programs put a photo's id there, and Exiv2 does not keep it.
        parsed._about = next(iter(_ABOUT.findall(packet)), b"")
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
        packet = f"{text.rstrip()}\n".encode(errors="surrogateescape") if text else _EMPTY
        return packet.replace(b'rdf:about=""', b'rdf:about="%b"' % self._about, 1)

    def listed(self) -> dict[str, str]:
        """Every value by its key, to compare packets whatever their layout."""
        return {field.key(): field.toString() for field in self.fields}

    def lists(self) -> dict[str, list[str]]:
        return read_lists(self.to_bytes())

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
            kind = exiv2.TypeId.xmpSeq if field == DIGIKAM else exiv2.TypeId.xmpBag
            self.fields.add(exiv2.XmpKey(_key(field)), exiv2.XmpArrayValue(list(entries), kind))

    def add_flat(self, keywords: Iterable[str]) -> None:
        words = (_NOT_IN_XML.sub(" ", word) for word in keywords)
        self.set_entries(
            FLAT, list(dict.fromkeys([*self.entries(FLAT), *filter(str.strip, words)]))
        )

    def absorb(self, other: "Packet") -> None:
        """Take the fields that this one lacks, and all flat keywords."""
        known = set(map(_field_of, self.listed()))
        for field in other.fields:
            if _field_of(field.key()) not in known:
                self.fields.add(field)
        self.add_flat(other.entries(FLAT))

    def adopt(self, sources: Sequence[Lists]) -> None:
        """Take the keywords that the user has for this photo in other places."""
        own = self.lists()
        everything = {
            field: [entry for lists in (own, *sources) for entry in lists[field]] for field in own
        }
        for field in WRITTEN:
            entries = [*self.entries(field), *translated(everything, field)]
            self.set_entries(field, list(dict.fromkeys(entries)))

    def drop(self, pattern: str) -> None:
        """Remove the fields that match, by names such as `exif.GPSLatitude`."""
        kept, dropped = exiv2.XmpData(), re.compile(rf"Xmp\.(?:{pattern})")
        for field in self.fields:
            if not dropped.fullmatch(_field_of(field.key())):
                kept.add(field)
        self.fields = kept

    def remove_ours(self, in_the_photo: Lists) -> None:
        """Remove all that an export has added. `in_the_photo` has the photo's own keywords."""
        added = set(self.entries("sol:added"))
        concept = re.compile(rf"{re.escape(_key('sol:tags'))}\[\d+]/.*:concept")
        names = {text.strip() for key, text in self.listed().items() if concept.fullmatch(key)}
        self._in_the_photo = {f: without(words, names, f) for f, words in in_the_photo.items()}
        for field in WRITTEN:
            ours = added or {f"{field}={name}" for name in names}
            self.set_entries(field, [e for e in self.entries(field) if f"{field}={e}" not in ours])
        self._remove_copies(added, names)
        # A list that we began goes too, unless the user has made it their own since.
        begun = [field for field in WRITTEN if field in added]
        others = {field: words for field, words in self.lists().items() if field not in begun}
        for field in begun:
            sources = [translated(lists, field) for lists in (others, self._in_the_photo)]
            known = {path_key(entry) for entries in sources for entry in entries}
            if known.issuperset(map(path_key, self.entries(field))):
                self._erase(field)
        self._erase("sol:added")
        self._erase("sol:tags")

    def add(self, keywords: Sequence[Keyword]) -> None:
        """Add what is missing in each list, and record it. Ours must have been removed."""
        if not keywords:
            return
        had = self.lists()
        # Immich and digiKam read only the first list that they find, so it needs the user's too.
        begun = [field for field in WRITTEN if not had[field]]
        lists = {f: self._first_entries(f, had) if f in begun else self.entries(f) for f in WRITTEN}
        paths = [[_NOT_IN_XML.sub(" ", level) for level in each.levels] for each in keywords]
        added = list(begun)
        for field, entries in lists.items():
            there = endings(entries, field)
            for levels in paths:
                entry = levels[-1] if field == FLAT else nested(levels, field)
                if (key := levels_of(entry, field)) not in there:
                    there.add(key)
                    entries.append(entry)
                    added.append(f"{field}={entry}")
        theirs = {
            ending
            for source in (had, self._in_the_photo)
            for field, entries in source.items()
            for ending in endings(entries, field)
        }
        details = []
        for levels, keyword in zip(paths, keywords, strict=True):
            path = nested(levels, LIGHTROOM)
            if levels_of(path, LIGHTROOM) not in theirs:
                name = path if (name_key(levels[-1]),) in theirs else levels[-1]
                # Exiv2 would take a leading `type=` for a directive.
                details.append({"concept": re.sub("^type=", " type=", name), **keyword.details})
        for field, entries in (lists | {"sol:added": added}).items():
            self.set_entries(field, entries)
        self._record(details)

    def _first_entries(self, field: str, had: Lists) -> list[str]:
        """The photo's keywords count only where they show, as the user may have deleted them here.

        Immich takes digiKam's list from either file, else Lightroom's, else the photo's IPTC.
        darktable keeps the photo's keywords until the sidecar has Lightroom's list or the flat one.
        """
        if field == DIGIKAM:
            shown = [DIGIKAM] if had[LIGHTROOM] else list(had)
        else:
            shown = [] if had[LIGHTROOM] or had[FLAT] else list(had)
        both = {other: [*had[other], *self._in_the_photo.get(other, ())] for other in shown}
        return translated({**had, **both}, field)

    def _remove_copies(self, added: set[str], names: set[str]) -> None:
        """digiKam copies every keyword into the lists of other programs, ours too."""
        paths = [entry.partition("=")[2] for entry in added if entry.startswith(f"{LIGHTROOM}=")]
        ours = set(map(path_key, set(paths) - set(without(paths, names))))
        for field in LEVEL_SEPARATORS.keys() - {*WRITTEN, ACDSEE} if ours else ():
            self.set_entries(field, [e for e in self.entries(field) if path_key(e) not in ours])
        if ours.intersection(map(path_key, self.lists()[ACDSEE])):
            (text,) = self.entries(ACDSEE)
            self.fields[_key(ACDSEE)] = exiv2.XmpTextValue(without_categories(text, ours))

    def _record(self, details: Sequence[dict[str, object]]) -> None:
        key, prefix = _key("sol:tags"), exiv2.XmpProperties.prefix(NAMESPACES["sol"])
        if details:
            bag = exiv2.XmpTextValue()
            bag.setXmpArrayType(exiv2.XmpValue.XmpArrayType.xaBag)
            self.fields.add(exiv2.XmpKey(key), bag)
        for number, tag in enumerate(details, 1):
            for name, value in tag.items():
                member = exiv2.XmpKey(f"{key}[{number}]/{prefix}:{name}")
                self.fields.add(member, exiv2.XmpTextValue(str(value)))

    def _erase(self, field: str) -> None:
        self.drop(re.escape(_key(field).removeprefix("Xmp.")))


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
    for prefix in NAMESPACES.keys() - {"rdf", "sol"}:
        exiv2.XmpProperties.unregisterNs(NAMESPACES[prefix])
    exiv2.XmpProperties.registerNs(NAMESPACES["sol"], "sol")


def _key(field: str) -> str:
    """Exiv2's key for a field, which has the prefix that the last file gave its namespace."""
    prefix, name = field.split(":")
    return f"Xmp.{exiv2.XmpProperties.prefix(NAMESPACES[prefix])}.{name}"


def _field_of(key: str) -> str:
    """The key of the list or the structure that a value is part of."""
    return key.partition("[")[0].partition("/")[0]


def _values(packet: bytes) -> Counter[str]:
    """Every text in a packet, whether it is written as an element or as an attribute."""
    texts = Counter[str]()
    for element in parse_xml(packet).iter():
        named = (text for name, text in element.items() if not name.startswith(_SYNTAX))
        texts.update(" ".join(text.split()) for text in (element.text or "", *named))
    del texts[""]
    return texts
