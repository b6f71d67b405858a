"""File locks, which some network file systems do not have."""

import errno
import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search_or_label.errors import StudyError

NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}


def lock(descriptor: int, *, wait: bool = True) -> None:
    """Lock a file until it is closed, if its file system can. May raise `BlockingIOError`."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise


def has_record_locks(folder: Path) -> bool:
    """Whether SQLite can lock a file there. A folder that takes no file is assumed to."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in NO_LOCKS
    return True


@contextmanager
def held_alone(path: Path, refusal: str) -> Iterator[None]:
    """The system releases the lock when its holder dies, so a kill leaves nothing to clean up.

    Where there are no locks, the user must take care themselves.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            lock(file.fileno(), wait=False)
        except BlockingIOError:
            raise StudyError(refusal) from None
        yield
