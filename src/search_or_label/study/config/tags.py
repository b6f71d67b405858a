"""Settings for rough tags."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from search_or_label.study.config.base import Section


class TagSources(Section):
    """Where rough tags come from. A photo has the tags of all the sources together."""

    file: Path | None = None
    """A table with the column image, and tag or caption. `tags: FILE` is short for this."""
    folders: bool = False
    """Whether the words in the names of a photo's folders are tags."""
    keywords: bool = False
    """Whether XMP, IPTC and Windows keywords, in a photo or its sidecar, are tags."""

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_file(cls, given: Any) -> Any:
        if isinstance(given, list | bool):
            raise ValueError("must be one file, or such as {file: tags.csv, keywords: true}")
        return {"file": given} if isinstance(given, str | Path) else given
