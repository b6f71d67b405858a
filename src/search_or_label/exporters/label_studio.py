"""Label Studio tasks with the tags as predictions, and the interface that shows them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from search_or_label.exporters.photo_tags import PhotoTags
from search_or_label.files import write_json, write_text

_CONTROL, _IMAGE = "concepts", "image"


def write_tasks(path: Path, photos: Iterable[PhotoTags], folder_name: str) -> None:
    """Label Studio serves local files from below its document root, the photos folder's parent."""
    write_json(path, [_task(photo, folder_name) for photo in photos])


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
    return {
        "data": {_IMAGE: f"/data/local-files/?d={address}"},
        "meta": {"tags": [tag._asdict() for tag in photo.tags]},
        "predictions": [
            {"model_version": "search-or-label", "result": [result] if photo.tags else []}
        ],
    }
