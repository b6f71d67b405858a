"""Other tools' files, in and out: one module a tool."""

from posixpath import splitext

EXPORT_NAMES = {
    "csv": "tags.csv",
    "parquet": "tags.parquet",
    "xmp": "xmp",
    "xmp-lightroom": "xmp-lightroom",
    "imagefolder": "metadata.jsonl",
    "label-studio": "tasks.json",
    "coco": "instances.json",
    "folder": "photos",
    "labels": "labels.csv",
    "model": "model.zip",
}

FOLDER_FORMATS = ("xmp", "xmp-lightroom", "folder")


def export_name(kind: str, *, selection: bool = False, changed: bool = False) -> str:
    """A part must never take the place of the whole. A folder only takes the changes in."""
    stem, suffix = splitext(EXPORT_NAMES[kind])
    if kind in FOLDER_FORMATS:
        return f"{stem}-selection" if selection else stem
    return f"{stem}{'.selection' if selection else ''}{'.changed' if changed else ''}{suffix}"
