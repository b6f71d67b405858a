"""XMP sidecars, in a tree like that of the photos."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from posixpath import splitext

from search_or_label.errors import StudyError
from search_or_label.files import written_whole
from search_or_label.formats.records import PhotoTags, Tag
from search_or_label.study import xmp


def write_sidecars(
    folder: Path, photos: Iterable[PhotoTags], unscored: Collection[str], *, by_stem: bool
) -> list[Path]:
    """Write pier.jpg.xmp, or `by_stem` pier.xmp. Return the user's own files that are in the way.

    An earlier export's sidecar is replaced, or removed if its photo has no tag any more. That
    of an `unscored` photo stays, as it may hold the models' tags from before the photo was moved.
    """
    sidecars: dict[Path, dict[str, Tag]] = defaultdict(dict)
    for photo in photos:
        name = Path(f"{splitext(photo.path)[0] if by_stem else photo.path}.xmp")
        if name.is_absolute() or ".." in name.parts:
            raise StudyError(f"The photo '{photo.path}' would get a sidecar outside {folder}.")
        if photo.path not in unscored or not (folder / name).exists():
            sidecars[folder / name] |= {tag.concept: tag for tag in photo.tags}
    kept = []
    for path, tags in sidecars.items():
        if theirs := [p for p in (path, path.with_suffix(".XMP")) if _is_the_users(p)]:
            kept += theirs[:1] if tags else []
        elif tags:
            with written_whole(path) as partial:
                partial.write_bytes(xmp.sidecar(tags.values()))
        else:
            path.unlink(missing_ok=True)
    return kept


def _is_the_users(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not xmp.is_untouched_export(path.read_bytes()))
