"""Label Studio: its exports in, and tasks with the tags as predictions out.

In its JSON, JSON-MIN, CSV and TSV, a submitted task is judged; no other is.
"""

import json
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from search_or_label.errors import StudyError
from search_or_label.files import write_json, write_text
from search_or_label.formats.media import kind_of
from search_or_label.formats.records import PhotoTags, Review
from search_or_label.formats.tables import read_table

_YES = {"yes", "true", "present"}
_NO = {"no", "false", "absent"}
_UNSURE = {"unsure", "not sure", "unknown"}
_BOOKKEEPING = {
    *("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time"),
    *("agreement", "history", "was_cancelled"),
}

_Annotation = tuple[str, dict[str, list[str]]]
"""A photo, and what was chosen in each control."""

_CONTROL, _IMAGE = "concepts", "image"


class Controls(NamedTuple):
    """What tells a control's column from one of task data, which the flat forms write alike."""

    named: Sequence[str] | None = None
    """By the user."""
    matters: Callable[[str], bool] = lambda _: True
    """Whether a label of this name would be kept."""


def read_tasks(tasks: list[dict[str, Any]], controls: Controls) -> list[Review]:
    if any(isinstance(task.get("data"), dict) for task in tasks):
        annotations = [annotation for task in tasks for annotation in _submitted(task)]
    else:
        annotations = [_flat(record) for record in tasks if record.get("annotation_id")]
        if controls.named is None:
            controls = controls._replace(named=_evident_controls(tasks, controls.matters))
    there = {name for _, chosen in annotations for name in chosen}
    wanted = there if controls.named is None else set(controls.named)
    if unknown := wanted - there:
        raise StudyError(
            f"It has no control '{min(unknown)}', but: {', '.join(sorted(there)):.200}"
        )
    return _reviews(
        [
            (image, {name: chosen[name] for name in wanted & chosen.keys()})
            for image, chosen in annotations
        ]
    )


def read_rows(path: Path, controls: Controls) -> list[Review]:
    rows = read_table(path, ["annotation_id"], others=True).to_dict("records")
    records = [{str(name): _cell(text) for name, text in row.items()} for row in rows]
    return read_tasks(records, controls)


def _evident_controls(records: list[dict[str, Any]], matters: Callable[[str], bool]) -> list[str]:
    """The columns that hold answers. Raises `StudyError` where a label hangs on a guess."""
    choices, certain, data = defaultdict[str, set[str]](set), {_CONTROL}, set[str]()
    for record in records:
        _, columns = _flat(record)
        for name, chosen in columns.items():
            choices[name].update(chosen)
        certain.update(name for name in columns if _is_result(record[name]))
        data.update(_task_data(record))
    candidates = [name for name, chosen in choices.items() if chosen and name not in data - certain]
    # A project has a control, so the only column that is left must be that.
    if len(choices.keys() - data) == 1:
        return candidates
    for name in candidates:
        labels = [name] if _is_question(choices[name]) else choices[name]
        if name not in certain and any(map(matters, labels)):
            listed = ", ".join(f"'{n}' ({', '.join(sorted(choices[n])):.30})" for n in candidates)
            raise StudyError(
                "In this form, Label Studio writes a task's data like its answers, and these "
                f"columns could be either: {listed:.300}. Name those that hold answers, as in "
                "`--controls NAME NAME`, or export the project as JSON."
            )
    return candidates


def _task_data(record: dict[str, Any]) -> list[str]:
    """The columns that one record shows to be data."""
    names = list(record)
    if not record.get("annotation_id"):
        return [name for name in names if _chosen(record[name])]
    # JSON-MIN has the data, then the task's id, then the controls. A table is sorted instead.
    before = names[: names.index("id")] if "id" in names else []
    is_in_order = "annotation_id" not in before and any(_is_photo(record[n]) for n in before)
    return before if is_in_order else []


def _is_result(value: Any) -> bool:
    """Whether it has a form that only a control's cell takes."""
    if isinstance(value, list):
        return any(map(_is_result, value))
    return isinstance(value, dict) and bool(_chosen(value) or "rating" in value)


def _is_question(choices: Iterable[str]) -> bool:
    """A control that offers yes and no asks about the concept that it is named after."""
    return {name.lower() for name in choices} <= _YES | _NO | _UNSURE


def _reviews(annotations: list[_Annotation]) -> list[Review]:
    """Turn annotations into reviews.

    An export does not list a control's choices, so those that anyone chose stand for them.
    """
    choices = defaultdict(set)
    for _, controls in annotations:
        for control, chosen in controls.items():
            choices[control].update(chosen)
    questions = {control for control, names in choices.items() if _is_question(names)}
    offered = {name for control in choices.keys() - questions for name in choices[control]}
    reviews = []
    for image, controls in annotations:
        present, absent = set[str](), set[str]()
        for control, chosen in controls.items():
            if control not in questions:
                present.update(chosen)
            elif chosen and chosen[0].lower() in _YES:
                present.add(control)
            elif chosen and chosen[0].lower() in _NO:
                absent.add(control)
        reviews.append(Review(image, present, absent, offered, exhaustive=True))
    return reviews


def _submitted(task: dict[str, Any]) -> Iterator[_Annotation]:
    for annotation in task.get("annotations") or task.get("completions") or ():
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            controls: dict[str, list[str]] = defaultdict(list)
            for result in annotation.get("result") or ():
                controls[result.get("from_name")] += _chosen(result.get("value"))
            yield _photo(task["data"]), controls


def _flat(record: dict[str, Any]) -> _Annotation:
    controls = {
        name: _chosen(value)
        for name, value in record.items()
        if name not in _BOOKKEEPING and not name.startswith("_data_") and not _is_photo(value)
    }
    return _photo(record), controls


def _cell(text: str) -> Any:
    """Parse a cell, which is plain text for one choice, and JSON for anything more."""
    try:
        return json.loads(text) if text.startswith(("{", "[")) else text
    except json.JSONDecodeError:
        return text


def _chosen(value: Any) -> list[str]:
    """The names in a result: choices, every level of a taxonomy, and the labels of regions."""
    if isinstance(value, dict):
        keys = (key for key in value if key in {"choices", "taxonomy"} or key.endswith("labels"))
        value = [value[key] for key in keys]
    if isinstance(value, list):
        return [name for item in value for name in _chosen(item)]
    return [value] if isinstance(value, str) and value else []


def _photo(data: dict[str, Any]) -> str:
    """A task's photo, under whichever key the project has chosen."""
    for value in (data.get("image", ""), *data.values()):
        if _is_photo(value):
            return _path_in(value)
    raise StudyError(f"A task names no picture file: {json.dumps(data, ensure_ascii=False):.200}")


def _is_photo(value: Any) -> bool:
    return isinstance(value, str) and kind_of(_path_in(value)) is not None


def _path_in(reference: str) -> str:
    if not reference.startswith(("/data/", "http://", "https://")):
        return reference
    address = urlsplit(reference)
    return parse_qs(address.query.replace("+", "%2B")).get("d", [unquote(address.path)])[0]


def write_tasks(path: Path, photos: Iterable[PhotoTags], folder_name: str) -> None:
    """Write a task for each photo.

    Label Studio serves local files from below its document root, the photos folder's parent.
    """
    write_json(path, [_task(photo, folder_name) for photo in photos])


def instructions(folder: Path) -> str:
    return f"""To open them in Label Studio:
  1. Start it with LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true and
     LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT={shlex.quote(str(folder.parent))}
  2. Make a project, and paste the interface as its labelling setup's code.
  3. In Settings, Cloud Storage, add a source of the type Local files, with the path
     {folder}
     Do not sync it, or every photo gets a second task.
  4. Import the tasks."""


def write_interface(path: Path, concepts: Iterable[str]) -> None:
    view = Element("View")
    SubElement(view, "Image", name=_IMAGE, value=f"${_IMAGE}")
    choices = SubElement(view, "Choices", name=_CONTROL, toName=_IMAGE, choice="multiple")
    for concept in concepts:
        SubElement(choices, "Choice", value=concept)
    indent(view)
    write_text(path, tostring(view, encoding="unicode") + "\n")


def _task(photo: PhotoTags, folder_name: str) -> dict[str, Any]:
    address = quote(Path(folder_name, photo.path).as_posix(), errors="surrogateescape")
    value = {"choices": [tag.concept for tag in photo.tags]}
    result = {"type": "choices", "from_name": _CONTROL, "to_name": _IMAGE, "value": value}
    tags = [
        {"concept": tag.concept, "score": tag.score, "source": tag.source} for tag in photo.tags
    ]
    return {
        "data": {_IMAGE: f"/data/local-files/?d={address}"},
        "meta": {"tags": tags},
        "predictions": [
            {"model_version": "search-or-label", "result": [result] if photo.tags else []}
        ],
    }
