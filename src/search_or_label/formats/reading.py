"""Telling which tool made an export, and reading it."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

from defusedxml.ElementTree import fromstring

from search_or_label.errors import StudyError
from search_or_label.files import MOST_BYTES, read_text, require_file
from search_or_label.formats import coco, cvat, label_studio, open_images, voc
from search_or_label.formats.records import Review
from search_or_label.formats.sheets import TABLE_SUFFIXES
from search_or_label.formats.tables import has_column

_UNKNOWN = "It is no export of Label Studio, CVAT, COCO, Pascal VOC or Open Images."
_SUFFIXES = (".json", ".xml", ".txt", *TABLE_SUFFIXES)


class Hints(NamedTuple):
    """What some exports need, and do not hold themselves."""

    classes: Path | None = None
    """Open Images' class descriptions."""
    controls: label_studio.Controls = label_studio.Controls()


def is_plain_table(path: Path) -> bool:
    """Whether it is a table of the user's own, as the `labels` setting takes them."""
    is_table = (
        path.suffix.lower() in TABLE_SUFFIXES and path.is_file() and not voc.is_class_list(path)
    )
    return is_table and not any(has_column(path, name) for name in ("annotation_id", "labelname"))


def read_export(path: Path, hints: Hints) -> tuple[str, list[Review]]:
    """Return the name of the format and the reviews in a file, a folder or a ZIP archive."""
    try:
        if path.suffix.lower() == ".zip" and path.is_file():
            return _read_archive(path, hints)
        return _read_folder(path, hints) if path.is_dir() else _read_file(path, hints)
    except StudyError as error:
        cause = str(error)
    except (json.JSONDecodeError, ParseError, BadZipFile, OSError) as error:
        cause = f"It is damaged or cut short ({error})."
    except (LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        # The readers take a format's structure on trust; this is where a breach surfaces.
        cause = f"It is not laid out as its format should be ({type(error).__name__}: {error})."
    raise StudyError(cause if cause.startswith(str(path)) else f"{path}: {cause}")


def _read_file(path: Path, hints: Hints) -> tuple[str, list[Review]]:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".json":
        match json.loads(read_text(path)):
            case {"images": _} as content:
                return "COCO", coco.read_instances(content)
            case [{"data": _} | {"id": _}, *_] as tasks:
                return "Label Studio", label_studio.read_tasks(tasks, hints.controls)
    elif suffix == ".xml":
        if (root := _xml(path)).tag == "annotations":
            return "CVAT", cvat.read_annotations(root)
        if root.tag == "annotation":
            return "Pascal VOC", voc.read_objects({path: root})
    elif voc.is_class_list(path):
        return "Pascal VOC", voc.read_class_lists([path])
    elif suffix in TABLE_SUFFIXES:
        if has_column(path, "annotation_id"):
            return "Label Studio", label_studio.read_rows(path, hints.controls)
        if has_column(path, "labelname"):
            return "Open Images", open_images.read_rows(path, hints.classes)
    raise StudyError(_UNKNOWN)


def _read_folder(folder: Path, hints: Hints) -> tuple[str, list[Review]]:
    files = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in _SUFFIXES)
    # VOC keeps lists in the same form for actions and body parts, beside Main.
    lists = [path for path in files if voc.is_class_list(path)]
    lists = [path for path in lists if path.parent.name == "Main" or path.parent == folder]
    roots = {path: _xml(path) for path in files if path.suffix.lower() == ".xml"}
    objects = {path: root for path, root in roots.items() if root.tag == "annotation"}
    if lists or objects:
        return "Pascal VOC", voc.combine(voc.read_class_lists(lists), voc.read_objects(objects))
    exports = list(roots) or [path for path in files if path.suffix.lower() != ".txt"]
    if len(exports) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in exports)
        raise StudyError(f"It holds several files; import one at a time: {names:.200}")
    if not exports:
        raise StudyError(_UNKNOWN)
    return _read_file(exports[0], hints)


def _read_archive(path: Path, hints: Hints) -> tuple[str, list[Review]]:
    with ZipFile(path) as archive, TemporaryDirectory() as folder:
        members = [m for m in archive.infolist() if m.filename.lower().endswith(_SUFFIXES)]
        if sum(member.file_size for member in members) > MOST_BYTES:
            raise StudyError(f"It unpacks to more than {MOST_BYTES / 10**9:g} GB of labels.")
        archive.extractall(folder, members)
        return _read_folder(Path(folder), hints)


def _xml(path: Path) -> Element:
    return fromstring(path.read_bytes().lstrip())
