"""An append-only file of JSON lines that survives a kill at any moment."""

import json
import threading
from pathlib import Path
from typing import Any

from search_or_label.errors import StudyError
from search_or_label.files import written_whole

FORMAT = 1


class Journal:
    """Records in the order of their writing, after a first line that gives the format.

    `about` goes on that first line, to tell a person what the file is.
    """

    def __init__(self, path: Path, **about: Any) -> None:
        self.path = path
        self._header = {"format": FORMAT, **about}
        self._lock = threading.Lock()
        self._ready = False

    def read(self) -> list[dict[str, Any]]:
        """Every whole record. A last line that a kill cut off is left out."""
        if not self.path.exists():
            return []
        *lines, _ = self.path.read_bytes().split(b"\n")
        try:
            header, *records = map(json.loads, lines)
            found = header["format"]
        except (ValueError, KeyError, TypeError):
            raise StudyError(
                f"{self.path} is damaged. Delete it to fetch what it recorded again."
            ) from None
        if found != FORMAT:
            raise StudyError(
                f"{self.path} is in download format {found}, and this version of search-or-label "
                f"reads format {FORMAT}. Upgrade search-or-label."
            )
        return records

    def append(self, record: dict[str, Any]) -> None:
        """Add a record; safe to call from several threads."""
        line = _line(record)
        with self._lock:
            if not self._ready:
                self._prepare()
            with self.path.open("ab") as file:
                file.write(line)

    def _prepare(self) -> None:
        if self.path.exists():
            with self.path.open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)
        else:
            with written_whole(self.path) as partial:
                partial.write_bytes(_line(self._header))
        self._ready = True


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"
