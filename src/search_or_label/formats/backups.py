"""The user's sidecars as they were before a merge, in a tree like that of the photos."""

import os
import shutil
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from operator import eq
from pathlib import Path

from search_or_label.cache import digest
from search_or_label.files import written_whole
from search_or_label.formats.keywords import XmpError
from search_or_label.formats.xmp import Packet, has_our_tags


class Backups:
    """`photos` is the folder in which the sidecars lie."""

    def __init__(self, folder: Path, photos: Path) -> None:
        self._folder, self._photos = folder, photos

    def original(self, sidecar: Path, content: bytes) -> bytes | None:
        """The backup that has the same fields as `content`, wherever the sidecar lay then."""
        fields, own = _fields(content), self._folder / sidecar.relative_to(self._photos)
        if own.exists() and _fields(saved := own.read_bytes()) == fields:
            return saved
        if not (others := self._by_fields.get(fields)):
            return None

        def likeness(backup: tuple[Path, bytes]) -> tuple[bool, int]:
            was = backup[0].relative_to(self._folder)
            shared = sum(map(eq, reversed(was.parts), reversed(sidecar.parts)))
            return not (self._photos / was).exists(), shared

        return max(others, key=likeness)[1]

    def keep(self, sidecar: Path, content: bytes) -> None:
        """The backup is on the disk, under its name, by the time that this returns."""
        name = sidecar.relative_to(self._photos)
        path = self._folder / name
        if path.exists():
            if (earlier := path.read_bytes()) == content:
                return
            # The sidecar that had this name before may only have moved.
            if not has_our_tags(earlier):
                path.replace(path.with_name(f"{path.name[:50]}.{digest(earlier.hex())[:8]}~"))
        write_safely(path, content, sync=True)
        for folder in path.parents[: len(name.parts) + 1]:
            _sync_folder(folder)

    @cached_property
    def _by_fields(self) -> dict[str, list[tuple[Path, bytes]]]:
        found = defaultdict(list)
        for path in sorted(self._folder.rglob("*")):
            with suppress(OSError):
                content = path.read_bytes()
                found[_fields(content)].append((path, content))
        return found


def write_safely(path: Path, content: bytes, *, sync: bool = False) -> None:
    """Write a file so that after a kill or a power cut it is either old or new.

    With `sync`, that holds for a new file too.
    """
    with written_whole(path) as partial, partial.open("wb") as file:
        file.write(content)
        if path.exists():
            shutil.copymode(path, partial)
        if sync or path.exists():
            file.flush()
            os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    # Some network drives cannot.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _fields(content: bytes) -> str:
    try:
        return digest(sorted(Packet.parse(content).listed().items()))
    except XmpError:
        return digest(content.hex())
