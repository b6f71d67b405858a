"""`export`: write the final tags, the human labels, or the models."""

import argparse
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.formats import EXPORT_NAMES, FOLDER_FORMATS, export_name
from search_or_label.layout import Layout
from search_or_label.report.closing import quality_table
from search_or_label.settings.loading import read_config
from search_or_label.study.exporting import export
from search_or_label.study.folder import StudyFolder
from search_or_label.study.orders import Order, Subset
from search_or_label.study.outline import rival_notices
from search_or_label.study.sidecar_files import unmerge
from search_or_label.study.user_files import UserFiles
from search_or_label.terminal import shown, text_table, warn

_MOST_ROWS = 30


def execute(arguments: argparse.Namespace) -> None:
    config, layout = read_config(arguments.config), Layout(arguments.config.parent)
    settings = config.export.overruled(
        arguments.precision,
        dict(arguments.threshold),
        arguments.confidence,
        each_concept=arguments.each_concept,
        recall=arguments.recall,
    )
    files = UserFiles(layout, config)
    subset = Subset(where=arguments.where) if (arguments.where or "").strip() else None
    if arguments.unmerge:
        if subset:
            raise StudyError("--unmerge is for all photos, so it cannot go with --where.")
        undone = unmerge(files)
        print(f"Took the tags of search-or-label out of {undone.content}.", flush=True)
        warn(undone.warnings)
        return
    if arguments.merge:
        kind, out = _merge_target(arguments, files)
    else:
        kind, out = _format_and_path(arguments, layout, selection=bool(subset))
    if (arguments.confidence or arguments.recall) and kind in {"labels", "model"}:
        raise StudyError(f"A promise is about this study's tags, so --format {kind} takes none.")
    warn(rival_notices(layout, arguments.config))
    order = Order(kind, out, arguments.changed, arguments.merge, subset)
    exported = export(StudyFolder(arguments.config), settings, order)
    if exported.thresholds is not None and kind == "model":
        print(_model_table(exported.thresholds), "Precision and recall are estimates.", sep="\n\n")
    elif exported.tags and subset:
        print(f"Over all photos, and not only these: {exported.tags.overview}")
    elif tags := exported.tags:
        print(quality_table(tags.table), tags.overview, sep="\n\n")
    if exported.proof:
        print(exported.proof)
    print(f"Wrote {exported.content} to {shown(out)}.")
    for what, path in exported.beside.items():
        print(f"The {what} in {shown(path)}.", flush=True)
    if arguments.merge and layout.sidecar_backups.exists():
        print(f"Your sidecars as they were are in {shown(layout.sidecar_backups)}.")
    if exported.advice:
        print(exported.advice, flush=True)
    warn(exported.warnings)


def _merge_target(arguments: argparse.Namespace, files: UserFiles) -> tuple[str, Path]:
    kind, folder = arguments.format or "xmp", files.inventory.folder
    if not kind.startswith("xmp"):
        raise StudyError("--merge is for --format xmp and xmp-lightroom.")
    if folder is None or (arguments.out and arguments.out.resolve() != folder.resolve()):
        raise StudyError("--merge writes beside the study's `photos`, and takes no other --out.")
    return kind, folder


def _format_and_path(
    arguments: argparse.Namespace, layout: Layout, *, selection: bool
) -> tuple[str, Path]:
    by_extension = {Path(name).suffix: kind for kind, name in reversed(EXPORT_NAMES.items())}
    suffix = arguments.out.suffix.lower() if arguments.out else ""
    kind = arguments.format or (by_extension.get(suffix, "csv") if suffix else "csv")
    name = export_name(kind, selection=selection, changed=arguments.changed)
    out: Path = arguments.out or layout.exports / name
    is_folder = out.is_dir() or not (out.suffix or out.exists() or kind == "model")
    return kind, out / name if is_folder and kind not in FOLDER_FORMATS else out


def _model_table(thresholds: pd.DataFrame) -> str:
    stated = ["concept", "threshold", "aim", "model_precision", "model_recall"]
    rows = thresholds[stated].head(_MOST_ROWS).rename(columns=lambda name: name.replace("_", " "))
    table, more = text_table(rows), len(thresholds) - len(rows)
    return f"{table}\nand {more:,} more concepts." if more else table
