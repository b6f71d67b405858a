"""Pascal VOC: the lists in ImageSets/Main, or one XML file a photo. Difficult is not judged."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from posixpath import splitext
from xml.etree.ElementTree import Element

from search_or_label.errors import StudyError
from search_or_label.files import read_text
from search_or_label.formats.records import Review, kept_apart

_SPLITS = {"train", "val", "trainval", "test"}
_FLAGS = {"1", "-1", "0"}


def is_class_list(path: Path) -> bool:
    """Whether the file is named <class>_<split>.txt."""
    concept, _, split = path.stem.rpartition("_")
    return path.suffix.lower() == ".txt" and bool(concept) and split.lower() in _SPLITS


def read_class_lists(paths: Iterable[Path]) -> list[Review]:
    flagged: dict[tuple[str, Path], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            match line.strip().rsplit(maxsplit=1):
                case [image, flag] if flag in _FLAGS:
                    flagged[image, path.parent][flag].add(path.stem.rpartition("_")[0])
                case [_, *_]:
                    raise StudyError(f"{path.name}, line {number}: needs an id, then 1, -1 or 0.")
    names = kept_apart([image for image, _ in flagged], [_folders(place) for _, place in flagged])
    return [
        Review(name, flags["1"], flags["-1"])
        for name, flags in zip(names, flagged.values(), strict=True)
    ]


def read_objects(roots: dict[Path, Element]) -> list[Review]:
    def names(root: Element, query: str) -> set[str]:
        return {thing.findtext("name", "").strip() for thing in root.iterfind(query)}

    offered = set().union(*(names(root, "object") for root in roots.values()))
    files = [root.findtext("filename", "").strip() or path.stem for path, root in roots.items()]
    images = kept_apart(files, [_folders(path.parent) for path in roots])
    reviews = []
    for image, root in zip(images, roots.values(), strict=True):
        marked = names(root, "object")
        difficult = names(root, "object[difficult='1']") - names(root, "object[difficult='0']")
        # CVAT, which signs so, writes a file even for a frame that nobody has opened.
        was_seen = bool(marked) or root.findtext("source/image") != "Unknown"
        present = marked - difficult
        reviews.append(Review(image, present, offered=offered - marked, exhaustive=was_seen))
    return reviews


def combine(listed: list[Review], boxed: list[Review]) -> list[Review]:
    """Join the reviews of the class lists with those of the XML files.

    CVAT puts whole-photo tags in the lists and objects in the XML, each unaware of the other.
    """
    by_stem = {splitext(review.image)[0]: review for review in boxed}
    classes = {name for review in listed for name in review.present | review.absent}
    combined = []
    for review in listed:
        if (boxes := by_stem.pop(review.image, None)) is None:
            combined.append(review)
            continue
        present = review.present | boxes.present
        # Where a class has a list, that says whether it is absent, or too difficult to tell.
        offered, absent = boxes.offered - classes, review.absent - present
        combined.append(Review(boxes.image, present, absent, offered, boxes.exhaustive))
    return [*combined, *by_stem.values()]


def _folders(folder: Path) -> list[str]:
    return [part for part in folder.parts if part not in {"Annotations", "ImageSets", "Main"}]
