"""Tag a large photo collection for the fewest hours of human work.

`Study` and `StudyError` are the public interface; the modules may change between releases.
"""

from typing import TYPE_CHECKING

from search_or_label.errors import StudyError

if TYPE_CHECKING:
    from search_or_label.api import Study

__all__ = ["Study", "StudyError"]


def __getattr__(name: str) -> object:
    """Import `Study` on first use, as every job and `--help` import this package."""
    if name != "Study":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from search_or_label.api import Study

    return Study
