"""Planning web images that lie in a folder: one subfolder a concept, and `_background`."""

import re
from collections.abc import Sequence
from pathlib import Path

from search_or_label.steps.planning.collection import listing_of
from search_or_label.study import layout
from search_or_label.study.concepts import BACKGROUND, Concept, name_key
from search_or_label.study.photos import Scan, require_folder, scan_folder


def subfolders(folder: Path) -> list[Path]:
    require_folder(folder, "web.folder")
    return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith("."))


def scan_web_folder(folder: Path, concepts: Sequence[Concept]) -> dict[str, Scan]:
    """Return the files of each concept and of the background, by key. An id starts with `web/`."""
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    key_of[BACKGROUND] = BACKGROUND
    scans = {key: Scan() for key in key_of.values()}
    for subfolder in subfolders(folder):
        if key := key_of.get(name_key(subfolder.name)):
            found, prefix = scan_folder(subfolder), f"web/{subfolder.name}/"
            scans[key].photos |= {prefix + name: file for name, file in found.photos.items()}
            scans[key].skipped |= {prefix + name: why for name, why in found.skipped.items()}
    return scans


def write_web_shards(scans: dict[str, Scan]) -> None:
    for key, scan in scans.items():
        ranked = sorted(scan.photos, key=_by_number)
        listing_of(ranked, scan).write(layout.listing(layout.web_shard(key)))


def _by_number(name: str) -> tuple[str, str]:
    """Files are often named by rank, and 2.jpg comes before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name
