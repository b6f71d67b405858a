"""Copies of the photos for somebody else, with the tags inside, or else in sidecars."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import join, split
from typing import BinaryIO, NamedTuple

from search_or_label.formats.inside import LARGEST_FILE, can_hold_tags, with_tags
from search_or_label.formats.keywords import Lists, XmpError
from search_or_label.formats.media import kind_of
from search_or_label.formats.metadata import embedded_packet
from search_or_label.formats.records import PhotoTags
from search_or_label.formats.sidecars import Sidecars
from search_or_label.formats.xmp import Keyword, one_at_a_time

# What a file may take besides its own bytes: a packet, and the rest of a block on the disk.
_BYTES_A_FILE, _BYTES_A_TAG = 8192, 1024


class Copy(NamedTuple):
    """A file to hand over."""

    name: str
    """Its path in the folder or the archive."""
    source: Path | None
    """The file whose modification time it has, and whose content unless that is given."""
    content: bytes | None = None

    def open(self) -> BinaryIO:
        if self.content is None and self.source:
            return self.source.open("rb")
        return io.BytesIO(self.content or b"")


@dataclass
class Copier:
    """Makes the files of one photo at a time. No original is opened for writing.

    Attributes:
        folder: The library's.
        moved: For a photo that `keep_apart` has moved, the folder that it goes into.
        not_inside: Why each picture that should hold its tags has them in a sidecar.
        unmerged: Why each of the user's sidecars was copied without the tags.
    """

    folder: Path
    sidecars: Sidecars
    moved: dict[str, str] = field(default_factory=dict)
    not_inside: dict[str, str] = field(default_factory=dict)
    unmerged: dict[str, str] = field(default_factory=dict)

    def keep_apart(self, library: Iterable[str], *, ignoring_case: bool) -> None:
        """Give a subfolder to each photo that needs a name which an earlier one has."""
        taken = Counter[str]()
        for photo in library:
            names = set(self._names(photo))
            if ignoring_case:
                names = {unicodedata.normalize("NFC", name).casefold() for name in names}
            if earlier := max(taken[name] for name in names):
                self.moved[photo] = f"same name {earlier + 1}"
            for name in names:
                taken[name] = earlier + 1

    def files(self, photo: PhotoTags) -> list[Copy]:
        """The photo, its twins and their sidecars. Raises `OSError`."""
        twins, keywords = self._twins(photo.path), self.sidecars.keywords(photo.tags)
        with one_at_a_time:
            content = self._with_tags(photo.path, keywords)
            needy = [twin for twin in twins if kind_of(twin) == "camera raw"]
            needy += [photo.path] if content is None else []
            sidecars, failures = self.sidecars.for_copies(photo.path, keywords, needy)
        self.unmerged |= failures
        copies = [Copy(photo.path, self.folder / photo.path, content)]
        copies += [Copy(twin, self.folder / twin) for twin in twins]
        for name, packet in sidecars.items():
            source = self.folder / name
            copies.append(Copy(name, source if source.exists() else None, packet))
        return [copy._replace(name=self._placed(photo.path, copy.name)) for copy in copies]

    def names(self, photo: str) -> list[str]:
        """All that its files may be called."""
        return [self._placed(photo, name) for name in self._names(photo)]

    def bytes_of(self, photo: PhotoTags) -> int:
        """Of its files as they are."""
        return sum(size_of(self.folder / name) for name in self._names(photo.path))

    def most_bytes(self, photo: PhotoTags) -> int:
        """With the tags, found without reading a file."""
        allowance = _BYTES_A_FILE + _BYTES_A_TAG * len(photo.tags)
        return self.bytes_of(photo) + allowance * len(self._names(photo.path))

    def _with_tags(self, photo: str, keywords: list[Keyword]) -> bytes | None:
        if not can_hold_tags(photo):
            return None
        path = self.folder / photo
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise XmpError(f"it is larger than {LARGEST_FILE // 10**6} MB")
            own = embedded_packet(path)
            fields = own.listed()
            own.remove_ours({})
            has_ours = own.listed() != fields
            theirs: list[Lists] = [own.lists(), *self.sidecars.their_lists(photo)]
            content = path.read_bytes()
            if keywords or has_ours or theirs[1:]:
                return with_tags(content, keywords, theirs)
            return content
        except XmpError as error:
            if keywords:
                self.not_inside[photo] = str(error)
            return None

    def _twins(self, photo: str) -> list[str]:
        return list(self.sidecars.twins.get(photo, ()))

    def _names(self, photo: str) -> list[str]:
        files = [photo, *self._twins(photo)]
        new = [name for file in files for name in self.sidecars.names_for_a_copy(file)]
        return list(dict.fromkeys([*files, *new, *self.sidecars.unshared(photo)]))

    def _placed(self, photo: str, name: str) -> str:
        folder, file = split(name)
        return join(folder, self.moved.get(photo, ""), file)


def size_of(path: Path) -> int:
    """Of a file that may not be there."""
    try:
        return path.stat().st_size
    except OSError:
        return 0
