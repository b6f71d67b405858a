"""Pascal VOC: the lists in ImageSets/Main, or one XML file a photo. Difficult is not judged."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from search_or_label.errors import StudyError
from search_or_label.formats.records import Review
from search_or_label.study.sheets import read_text

_SPLITS = {"train", "val", "trainval", "test"}
_FLAGS = {"1", "-1", "0"}


def is_class_list(path: Path) -> bool:
    """Whether the file is named <class>_<split>.txt."""
    concept, _, split = path.stem.rpartition("_")
    return path.suffix.lower() == ".txt" and bool(concept) and split.lower() in _SPLITS


def read_class_lists(paths: Iterable[Path]) -> list[Review]:
    flagged: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            match line.strip().rsplit(maxsplit=1):
                case [image, flag] if flag in _FLAGS:
                    flagged[image][flag].add(path.stem.rpartition("_")[0])
                case [_, *_]:
                    raise StudyError(f"{path.name}, line {number}: needs an id, then 1, -1 or 0.")
    return [Review(image, flags["1"], flags["-1"]) for image, flags in flagged.items()]


def read_objects(roots: dict[Path, Element]) -> list[Review]:
    def names(root: Element, query: str) -> set[str]:
        return {thing.findtext("name", "").strip() for thing in root.iterfind(query)}

    offered = set().union(*(names(root, "object") for root in roots.values()))
    return [
        Review(
            root.findtext("filename", "").strip() or path.stem,
            names(root, "object") - names(root, "object[difficult='1']")
            | names(root, "object[difficult='0']"),
            offered=offered - names(root, "object"),
            exhaustive=True,
        )
        for path, root in roots.items()
    ]
