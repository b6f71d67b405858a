"""`tag`: tag any photos with a model file."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.features.twins import are_one_shot
from search_or_label.formats.tables import guarded, refuse_to_harm, write_table
from search_or_label.library.scanning import (
    PhotoFile,
    left_out_notices,
    scan_folder,
    unreachable_notice,
)
from search_or_label.study.tagger import Tagger
from search_or_label.terminal import shown, warn


def execute(arguments: argparse.Namespace) -> None:
    if (out := arguments.out) and out.is_dir():
        out /= "tags.csv"
    if out:
        refuse_to_harm(out, [arguments.model])
        # With no study to say which files are its inputs, only an earlier result is replaced.
        if out.is_file() and out.stat().st_size and not _holds_tags(out):
            raise StudyError(
                f"{out}: is there already, and `tag` did not write it. Choose another --out."
            )
    files, notices = _find_files(arguments.paths, videos=arguments.videos)
    unreadable: dict[str, str] = {}
    tagger = Tagger.load(arguments.model, device=arguments.device)
    tags = tagger.tags(files, on_unreadable=unreadable.__setitem__)
    if unreadable:
        name, reason = min(unreadable.items())
        if len(unreadable) == len(files):
            raise StudyError(f"No photo could be read, such as '{name}': {reason}.")
        notices.append(f"{len(unreadable):,} files are left out, such as '{name}': {reason}.")
    if out:
        write_table(out, tags)
        tagged = f"{tags['image'].nunique():,} of {len(files) - len(unreadable):,} photos"
        print(f"Wrote {len(tags):,} tags for {tagged} to {shown(out)}.", flush=True)
    else:
        guarded(tags).to_csv(sys.stdout, index=False)
    warn(notices)


def _holds_tags(file: Path) -> bool:
    with suppress(ValueError):
        table = (
            pd.read_parquet(file)
            if file.suffix.lower() == ".parquet"
            else pd.read_csv(file, nrows=0)
        )
        return list(table) == ["image", "concept", "score"]
    return False


def _find_files(paths: Sequence[Path], *, videos: bool) -> tuple[list[Path], list[str]]:
    files, notices = [], []
    for path in map(Path.expanduser, paths):
        if not path.exists():
            raise StudyError(f"{path}: there is no such file or folder.")
        if not path.is_dir():
            files.append(path)
            continue
        scan = scan_folder(path, videos=videos, are_one_shot=_are_one_shot)
        left_out = left_out_notices(scan, "Add `--videos`")
        if not scan.photos:
            raise StudyError(" ".join([f"{path}: holds no photos.", *left_out]))
        files += sorted(Path(file.path) for file in scan.photos.values())
        notices += left_out + unreachable_notice(scan)
    return list(dict.fromkeys(files)), notices


def _are_one_shot(still: PhotoFile, other: PhotoFile) -> bool:
    return are_one_shot(Path(still.path), Path(other.path))
