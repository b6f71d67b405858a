"""Noticing that the package has changed, so that no result of older code is kept."""

import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_SOURCES = {".py", ".json", ".html", ".css"}


def release_digest() -> str:
    """Hash the code behind the models and the report.

    Features can take hours, so they are left out: their modules carry versions of their own.
    """
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*")):
        if path.suffix in _SOURCES and path.parent != _PACKAGE / "features":
            digest.update(path.read_bytes())
    return digest.hexdigest()
