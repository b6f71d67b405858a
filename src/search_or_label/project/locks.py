"""Keeping a second run, or a second labelling server, out of a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.locking import lock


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
