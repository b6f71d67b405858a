"""The lists in which programs keep keywords in XMP, and telling the user's keywords from ours."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from search_or_label.settings.concepts import name_key

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "sol": "urn:search-or-label:tags:1#",
}
FLAT, LIGHTROOM, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
WRITTEN = (FLAT, LIGHTROOM, DIGIKAM)
"""The lists that we write."""
ACDSEE = "acdsee:categories"
LEVEL_SEPARATORS = {
    DIGIKAM: "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    LIGHTROOM: "|",
    "lr:HierarchicalSubject": "|",
    "mediapro:CatalogSets": "|",
    "expressionmedia:CatalogSets": "|",
    ACDSEE: "|",
    FLAT: "|",
}
"""In the order in which digiKam looks for them. It shows only the first that it finds."""

# A name such as AC/DC would be read as two levels.
_LOOKALIKES = {"|": "\N{BROKEN BAR}", "/": "\N{DIVISION SLASH}"}
# ACDSee nests its categories in one text, which is not always well-formed XML.
_CATEGORY = re.compile(r'<Category Assigned="(\d)">([^<]*)|</Category>')

Lists = Mapping[str, Sequence[str]]
"""The entries of each list of keywords, by its field."""


class XmpError(Exception):
    """A packet cannot be changed safely. The message says why."""


class Keywords(NamedTuple):
    """The keywords in a packet: the user's, and those that an export wrote."""

    theirs: list[str]
    """A nested keyword has a bar between its levels."""
    ours: list[str]
    """A photo manager may have copied these into the photo's other files."""


def read_keywords(packet: bytes) -> Keywords:
    """Read the keywords of a packet in any encoding. A malformed one has none."""
    try:
        root = parse_xml(packet)
    except XmpError:
        return Keywords([], [])
    ours, added = _texts(root, "sol:concept"), set(_texts(root, "sol:added"))
    theirs = [
        entry.replace(LEVEL_SEPARATORS[field], "|")
        for field, entries in reversed(_lists(root).items())
        for entry in entries
        if f"{field}={entry}" not in added
    ]
    # The first release wrote no `sol:added`, and its tags may be ones that the user has too.
    return Keywords(without(theirs, ours), ours if added else [])


def read_lists(packet: bytes) -> dict[str, list[str]]:
    return _lists(parse_xml(packet))


def translated(lists: Lists, field: str) -> list[str]:
    """The keywords of all these lists, as the list `field` would have them."""
    paths = [
        ([entry] if other == FLAT else entry.split(LEVEL_SEPARATORS[other]), other)
        for other, entries in lists.items()
        for entry in entries
    ]
    deep = [levels for levels, _ in paths if len(levels) > 1]
    # A flat list repeats the levels of nested keywords, or with Windows their whole paths.
    repeats = {level for levels in deep for level in (*levels, "/".join(levels))}
    if field == FLAT:
        return list(dict.fromkeys(levels[-1] for levels, _ in paths))
    first = next((other for _, other in paths), FLAT)
    entries = (
        # Programs take a slash in a flat keyword for a level already.
        levels[0] if (other, field) == (FLAT, DIGIKAM) else nested(levels, field)
        for levels, other in paths
        if len(levels) > 1 or levels[0] not in repeats or other == first != FLAT
    )
    return list(dict.fromkeys(entries))


def nested(levels: Sequence[str], field: str) -> str:
    separator = LEVEL_SEPARATORS[field]
    return separator.join(level.replace(separator, _LOOKALIKES[separator]) for level in levels)


def leaf(keyword: str, field: str = FLAT) -> str:
    """The last level of a keyword, in the form in which names match."""
    return name_key(keyword.rpartition(LEVEL_SEPARATORS[field])[2])


def levels_of(keyword: str, field: str) -> tuple[str, ...]:
    """All its levels, in the form in which names match."""
    return tuple(map(name_key, keyword.split(LEVEL_SEPARATORS[field])))


def endings(keywords: Iterable[str], field: str) -> set[tuple[str, ...]]:
    """`Animals|Birds|crane` is also `Birds|crane` and `crane`, but not `Machines|crane`."""
    paths = (levels_of(keyword, field) for keyword in keywords)
    return {levels[start:] for levels in paths for start in range(len(levels))}


def path_key(keyword: str) -> str:
    """The same for a keyword in whichever list it stands."""
    return re.sub(f"[/|{''.join(_LOOKALIKES.values())}]", "|", keyword.strip())


def without(keywords: Iterable[str], names: Iterable[str], field: str = FLAT) -> list[str]:
    """A name stands for its keyword under any path, unless it has Lightroom's levels itself."""
    paths = {levels_of(name, LIGHTROOM) for name in names}
    return [keyword for keyword in keywords if paths.isdisjoint(endings([keyword], field))]


def without_categories(text: str, paths: set[str]) -> str:
    """ACDSee's text, with the categories of these `path_key`s no longer assigned."""
    for path, mark in _categories(text):
        if path_key(path) in paths:
            text = f"{text[: mark.start(1)]}0{text[mark.end(1) :]}"
    # digiKam shows an innermost category whether it is assigned or not.
    emptied = 1
    while emptied:
        text, emptied = re.subn(r'<Category Assigned="0">[^<]*</Category>', "", text)
    return text


def parse_xml(packet: bytes) -> Element:
    try:
        return fromstring(packet.strip().rstrip(b"\0"))
    except (ParseError, ValueError, LookupError) as error:
        raise XmpError("it is not well-formed XML") from error


def _lists(root: Element) -> dict[str, list[str]]:
    lists = {field: _texts(root, field) for field in LEVEL_SEPARATORS}
    return lists | {ACDSEE: [path for text in lists[ACDSEE] for path, _ in _categories(text)]}


def _categories(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each assigned category's path, and where it stands."""
    levels: list[str] = []
    for mark in _CATEGORY.finditer(text):
        levels = levels[:-1] if mark[1] is None else [*levels, html.unescape(mark[2]).strip()]
        if mark[1] == "1":
            yield nested(levels, ACDSEE), mark


def _texts(root: Element, field: str) -> list[str]:
    """Whether it is a list, an element or an attribute."""
    prefix, name = field.split(":")
    # Windows writes its namespace with and without the last slash.
    tags = {f"{{{uri}}}{name}" for uri in (NAMESPACES[prefix], NAMESPACES[prefix].rstrip("/"))}
    texts: list[str] = []
    for element in root.iter():
        texts += [text for tag, text in element.items() if tag in tags]
        if element.tag in tags:
            texts += element.itertext()
    return [text.strip() for text in texts if text.strip()]
