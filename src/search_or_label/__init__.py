"""Tag a large photo collection for the fewest hours of human work.

The names in `__all__` are the public interface; the modules may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from search_or_label.errors import StudyError

if TYPE_CHECKING:
    from search_or_label.study.study import Study, run
    from search_or_label.study.tagger import Tagger

__all__ = ["Study", "StudyError", "Tagger", "run"]

_MODULES = {"Study": "study.study", "run": "study.study", "Tagger": "study.tagger"}


def __getattr__(name: str) -> object:
    """Import on first use, as every job and `--help` import this package."""
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
