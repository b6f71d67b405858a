"""The `labels_complete` claim: which photos it covers, and where it looks doubtful."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from posixpath import dirname

from search_or_label.errors import StudyError
from search_or_label.formats.sheets import TABLE_SUFFIXES
from search_or_label.formats.tables import read_list
from search_or_label.library.matching import PhotoMatcher
from search_or_label.library.scanning import photo_id

_LIST_SUFFIXES = {*TABLE_SUFFIXES, ".txt"}
_MOST_WARNINGS = 5


def covered_photos(
    claim: bool | Sequence[str], matcher: PhotoMatcher, folder: Path | None, root: Path
) -> set[str]:
    """Resolve the claim: everything, or entries that are each a folder, a photo or a list."""
    if isinstance(claim, bool):
        return set(matcher.ids) if claim else set()
    covered: set[str] = set()
    for entry in claim:
        if not (found := _resolve(entry, matcher, folder, root)):
            raise StudyError(
                f"`labels_complete`: '{entry}' is not a photo, a folder of photos "
                "or a list of them."
            )
        covered |= found
    return covered


def doubts(
    covered: set[str], labelled: set[str], batches: Mapping[str, Iterable[str]]
) -> list[str]:
    """Warn of each folder, or batch of photos added together, that has no label at all."""
    folders = defaultdict(set)
    for image in covered:
        folders[dirname(image)].add(image)
    bare = {
        f"in the folder '{name or '.'}'": images
        for name, images in sorted(folders.items())
        if labelled.isdisjoint(images)
    }
    named = set().union(*bare.values())
    for batch in batches.values():
        images = covered.intersection(batch)
        if not images <= named and labelled.isdisjoint(images):
            bare[f"added together with '{min(images)}'"] = images
    warnings = [
        f"None of the {len(images):,} photos {where} has a label, yet `labels_complete` counts "
        "them as showing no concept. If nobody looked at them, limit it to the labelled folders."
        for where, images in bare.items()
    ]
    if len(warnings) > _MOST_WARNINGS:
        more = len(warnings) - _MOST_WARNINGS
        warnings[_MOST_WARNINGS:] = [f"The same holds for {more:,} more folders or batches."]
    return warnings


def newly_readable_notice(images: Sequence[str]) -> list[str]:
    return [
        f"{len(images):,} files such as '{image}' have no label, and may not have been readable "
        "when the labels were made, yet `labels_complete` counts them as showing no concept. Add "
        "their labels to the file, or limit `labels_complete` to what was looked at."
        for image in images[:1]
    ]


def _resolve(entry: str, matcher: PhotoMatcher, folder: Path | None, root: Path) -> set[str]:
    if entry in matcher.ids:
        return {entry}
    path, found_at = Path(entry), root / entry
    if path.suffix.lower() in _LIST_SUFFIXES:
        return set(matcher.match_rows(read_list(found_at, "image"), found_at)[0]["image"])
    if folder and found_at.is_dir() and found_at.resolve().is_relative_to(folder.resolve()):
        path = found_at.resolve().relative_to(folder.resolve())
    prefix = (
        "" if path == Path() else photo_id(path.as_posix().replace("\\", "/").rstrip("/")) + "/"
    )
    inside = {image for image in matcher.ids if image.startswith(prefix)}
    return inside or (set(found) if len(found := matcher.candidates(entry)) == 1 else set())
