"""Telling which of the last run's files are still there, under whatever name, without decoding."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from posixpath import basename

import xxhash

from search_or_label.formats.media import kind_of
from search_or_label.library.scanning import PhotoFile

_BYTES_OF_AN_END = 2**20

Files = Mapping[str, PhotoFile]


def follow_files(
    before: Files, now: Files, root: Path, digests_before: Callable[[], Mapping[str, str]]
) -> dict[str, str]:
    """Return today's id for each earlier one whose file has the same content.

    A move keeps a file's name, size and time, and then nothing is read. A copy or a new name
    shows by the digest, for which only files of a missing one's size are read.
    """
    same = {i: i for i, file in before.items() if i in now and now[i].stamp == file.stamp}
    missing = {image: file for image, file in before.items() if image not in same}
    new = {image: file for image, file in now.items() if image not in same}
    if not (missing and new):
        return same

    old, arrived = (
        _grouped({image: (basename(image), file.stamp) for image, file in files.items()})
        for files in (missing, new)
    )
    for key in old.keys() & arrived.keys():
        if len(old[key]) == len(arrived[key]) == 1:
            same[old[key][0]] = arrived[key][0]
            del missing[old[key][0]], new[arrived[key][0]]

    sizes = {file.size for file in new.values()}
    digests = digests_before() if any(file.size in sizes for file in missing.values()) else {}
    known = {
        i: (kind_of(i), file.size, digests[i]) for i, file in missing.items() if digests.get(i)
    }
    sizes = {size for _, size, _ in known.values()}
    likely = [image for image, file in new.items() if file.size in sizes]
    with ThreadPoolExecutor() as pool:
        read = pool.map(file_digest, [root / new[image].path for image in likely])
        found = {
            image: (kind_of(image), new[image].size, digest)
            for image, digest in zip(likely, read, strict=True)
        }
    in_place = {image for image, content in known.items() if found.get(image) == content}
    old, arrived = (
        _grouped({image: content for image, content in contents.items() if image not in in_place})
        for contents in (known, found)
    )
    for key in old.keys() & arrived.keys():
        same.update(zip(old[key], arrived[key], strict=False))
    return same | {image: image for image in in_place}


def _grouped(keys: Mapping[str, Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for image in sorted(keys):
        groups[keys[image]].append(image)
    return groups


def file_digest(path: Path) -> str:
    """What a file is known by when its time is lost, as in a copy; "" if it cannot be read.

    Raw files and clips are large, and are not painted on in place, so their ends suffice.
    """
    with suppress(OSError), path.open("rb") as file:
        if kind_of(path.name) not in {"camera raw", "video"}:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
        start = file.read(_BYTES_OF_AN_END)
        file.seek(max(0, path.stat().st_size - _BYTES_OF_AN_END))
        return xxhash.xxh3_128_hexdigest(start + file.read())
    return ""
