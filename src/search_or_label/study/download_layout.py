"""Where the files about downloads lie. As in `layout`, a bare call gives a rule's pattern."""

from pathlib import Path

from search_or_label.study.layout import DOWNLOADS, PLAN, RESULTS

OUTCOMES = RESULTS / "downloads.csv"
CREDITS = RESULTS / "credits.csv"
# No concept's key has a hyphen, so this is never a concept's folder.
FLICKR_COLLECTION = DOWNLOADS / "flickr-collection"
MANIFEST_NAME = "manifest.csv"


def order(concept: str = "{concept}") -> Path:
    return PLAN / f"concepts/{concept}/download.json"


def store(concept: str = "{concept}") -> Path:
    return DOWNLOADS / concept


def manifest(concept: str = "{concept}") -> Path:
    return store(concept) / MANIFEST_NAME
