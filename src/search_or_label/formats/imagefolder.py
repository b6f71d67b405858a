"""The metadata file of a Hugging Face imagefolder data set."""

import glob
import json
import re
from collections.abc import Iterable
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.files import write_text
from search_or_label.formats.records import PhotoTags

_RECORD = re.compile(
    rb'{"file_name": ".*", "labels": \[.*], "scores": \[.*], "sources": \[[a-z", ]*]}'
)

_CARD = """---
configs:
  - config_name: default
    data_files:
      - split: train
        path: "**"
---

Photos with their tags in `metadata.jsonl`, from search-or-label. They are all one split.
"""


def write_metadata(path: Path, photos: Iterable[PhotoTags]) -> None:
    if path.exists() and not _is_an_export(path):
        raise StudyError(
            f"{path}: is there already, and `export` did not write it. Choose another --out."
        )
    # A reader takes the columns' types from the first rows, and an empty list has none.
    records = (
        {
            "file_name": photo.path,
            "labels": [tag.concept for tag in photo.tags],
            "scores": [tag.score for tag in photo.tags],
            "sources": [tag.source for tag in photo.tags],
        }
        for photo in sorted(photos, key=lambda photo: not photo.tags)
    )
    write_text(path, "".join(f"{json.dumps(record)}\n" for record in records))


def write_card(folder: Path) -> bool:
    """Say that all files are one split, unless the folder has a README of the user's."""
    card = folder / "README.md"
    if not card.exists():
        write_text(card, _CARD)
    return card.read_bytes() == _CARD.encode()


def instructions(folder: Path) -> str:
    pattern = f"{glob.escape(str(folder))}/**"
    return (
        "With these files at the top of the photos folder, load it with\n"
        f'  datasets.load_dataset("imagefolder", data_files={{"train": {pattern!r}}})\n'
        "With `data_dir`, a word such as train or test in a name would be taken for a split."
    )


def _is_an_export(path: Path) -> bool:
    return all(map(_RECORD.fullmatch, path.read_bytes().splitlines()))
