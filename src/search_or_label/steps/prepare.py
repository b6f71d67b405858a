"""Decode one shard's originals into working copies."""

from pathlib import Path

import cv2

from search_or_label.features.working_copies import write_working_copies
from search_or_label.files import read_json
from search_or_label.study import layout


def run(shard: str, listing: str) -> None:
    cv2.setNumThreads(1)
    files = read_json(Path(listing))
    originals = zip(files["images"], map(Path, files["paths"]), strict=True)
    write_working_copies(layout.working_copies(shard), originals)
