"""Planning what is fetched from the web."""

from collections.abc import Sequence
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.study.concepts import Concept
from search_or_label.study.config.web import FlickrCollection, Web


def plan_downloads(web: Web, concepts: Sequence[Concept]) -> None:
    """Check the sources' settings, and write what the `download` rule reads."""
    raise StudyError("`web.source` must be `folder`.")


def fetch_collection(
    settings: FlickrCollection, concepts: Sequence[Concept], *, dry_run: bool
) -> tuple[Path, Path]:
    """Make sure that the collection is on disk. Return its folder and its table of tags."""
    raise StudyError("`photos` must be a folder.")
