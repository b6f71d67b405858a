"""Keeping a second run, or a second labelling server, out of a study."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from search_or_label.errors import StudyError

_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}


@contextmanager
def held_alone(path: Path, refusal: str) -> Iterator[None]:
    """The system releases the lock when its holder dies, so a kill leaves nothing to clean up."""
    lock = FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise StudyError(refusal) from None
    except OSError as error:
        # Some network file systems have none, and the user must then take care themselves.
        if error.errno not in _NO_LOCKS:
            raise
    try:
        yield
    finally:
        lock.release()
