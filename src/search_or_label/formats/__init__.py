"""Other tools' files, in and out: one module a tool."""

EXPORT_NAMES = {
    "csv": "tags.csv",
    "parquet": "tags.parquet",
    "xmp": "xmp",
    "xmp-lightroom": "xmp-lightroom",
    "imagefolder": "metadata.jsonl",
    "label-studio": "tasks.json",
    "coco": "instances.json",
    "labels": "labels.csv",
    "model": "model.zip",
}
