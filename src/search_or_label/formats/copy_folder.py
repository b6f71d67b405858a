"""A folder that takes copies, and knows which of its files an export wrote."""

import errno
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TextIO

import xxhash

from search_or_label.errors import StudyError
from search_or_label.formats.copies import Copy
from search_or_label.locking import held_alone

FORMAT_VERSION = 1
OWN_FOLDER = ".search-or-label"

_OF_ANOTHER_PICTURE = "is the copy of another picture, or of this one before an edit"


class CopyFolder:
    """A journal has the digest of each file before that takes its name.

    So after a kill at any moment, our files are whole, and are known to be ours. It also has the
    picture that each belongs to: cameras use names again, and a copy may outlive its original.
    """

    def __init__(self, folder: Path, journal: TextIO) -> None:
        self._folder, self._journal = folder, journal
        self._scratch = folder / OWN_FOLDER / "unfinished"
        self._pictures = defaultdict[str, dict[str | None, str]](dict)
        """By a file's name, and then by its digest."""
        journal.seek(0)
        for line in journal:
            # A full disk may have cut one short.
            with suppress(ValueError):
                version, *entry = json.loads(line)
                if version > FORMAT_VERSION:
                    raise StudyError(f"{folder} was written by a newer search-or-label. Upgrade.")
                name, digest, picture = entry
                self._pictures[name][digest] = picture

    @classmethod
    @contextmanager
    def opened(cls, folder: Path) -> Iterator[Self]:
        path = folder / OWN_FOLDER / "copies.jsonl"
        with (
            held_alone(path, f"{folder}: another export is writing there."),
            path.open("a+", encoding="ascii", errors="replace") as journal,
        ):
            opened = cls(folder, journal)
            try:
                yield opened
            finally:
                opened._scratch.unlink(missing_ok=True)

    @property
    def ignores_case(self) -> bool:
        return (self._folder / OWN_FOLDER.upper()).exists()

    def others(self, names: Iterable[str]) -> list[str]:
        """The copies of earlier exports that are still there, and not among these."""
        others = self._pictures.keys() - set(names)
        return sorted(name for name in others if (self._folder / name).exists())

    def put(self, picture: str, copies: Sequence[Copy], names: Iterable[str]) -> None:
        """Write the files of the photo with this hash, and remove its earlier ones among `names`.

        Raises `FileExistsError`, and writes none, if any other file has the name of one.
        """
        due = []
        for copy in copies:
            there = self._digest_at(copy.name)
            if there and there == _digest(copy):
                continue
            owner = self._pictures.get(copy.name, {}).get(there)
            if there is not None and owner != picture:
                reason = "is your own" if owner is None else _OF_ANOTHER_PICTURE
                raise FileExistsError(errno.EEXIST, reason, str(self._folder / copy.name))
            due.append(copy)
        for copy in due:
            self._write(copy, picture)
        for name in set(names) - {copy.name for copy in copies}:
            if (
                name in self._pictures
                and self._pictures[name].get(self._digest_at(name)) == picture
            ):
                (self._folder / name).unlink()

    def _digest_at(self, name: str) -> str | None:
        """None if the name is free, and "" if it leads to no plain file of this folder."""
        path = self._folder / name
        steps = [path, *path.parents[: name.count("/")]]
        if any(step.is_symlink() for step in steps):
            return ""
        if not path.exists():
            return None
        return _digest(Copy(name, path)) if path.is_file() else ""

    def _write(self, copy: Copy, picture: str) -> None:
        with copy.open() as source, self._scratch.open("wb") as scratch:
            shutil.copyfileobj(source, scratch)
        if copy.source:
            status = copy.source.stat()
            os.utime(self._scratch, ns=(status.st_atime_ns, status.st_mtime_ns))
        digest = _digest(copy._replace(source=self._scratch))
        self._journal.write(f"\n{json.dumps([FORMAT_VERSION, copy.name, digest, picture])}")
        self._journal.flush()
        self._pictures[copy.name][digest] = picture
        path = self._folder / copy.name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._scratch.replace(path)


def _digest(copy: Copy) -> str:
    digest = xxhash.xxh3_128()
    with copy.open() as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
