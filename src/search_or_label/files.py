"""Reading files, and writing them so that they appear whole or not at all."""

import errno
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from search_or_label.errors import StudyError

MOST_BYTES = 10**9
"""A file is read whole, into several times its size of memory."""


@contextmanager
def written_whole(path: Path, suffix: str = ".part") -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Is a folder, not a file", str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cache_folder() -> Path:
    """For what belongs to this machine and not to a study, and can be made again."""
    return user_cache_path("search-or-label")


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content))


def holds_json(path: Path, content: object) -> bool:
    return path.exists() and path.read_text(encoding="utf-8") == json.dumps(content)


def write_json_if_changed(path: Path, content: object) -> None:
    """Leave an up-to-date file untouched, so that the jobs which read it do not run again."""
    if not holds_json(path, content):
        write_json(path, content)


def write_json_unnoticed(path: Path, content: object) -> None:
    """Keep the file's time, for a change that the jobs which have read it need not run for."""
    before = path.stat()
    with written_whole(path) as partial:
        partial.write_text(json.dumps(content), encoding="utf-8")
        os.utime(partial, ns=(before.st_atime_ns, before.st_mtime_ns))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def require_file(path: Path) -> None:
    if not path.is_file():
        cause = "is a folder, not a file" if path.is_dir() else "there is no such file"
        raise StudyError(f"{path}: {cause}.")
    if path.stat().st_size > MOST_BYTES:
        raise StudyError(
            f"{path}: is larger than {MOST_BYTES / 10**9:g} GB. Keep only the study's photos in it."
        )


def read_text(path: Path) -> str:
    require_file(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(
            f"{path}: is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
        ) from error
    except OSError as error:
        raise StudyError(f"{path}: cannot be read ({error.strerror}).") from error


def stamp_of(file: str | Path | os.DirEntry[str]) -> str:
    status = os.stat(file)  # noqa: PTH116 - a Path takes longer to make than to look up.
    return f"{status.st_size}:{status.st_mtime_ns}"
