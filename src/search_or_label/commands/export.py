"""`export`: write the final tags, the human labels, or the models."""

import argparse
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.formats import EXPORT_NAMES
from search_or_label.formats.tables import refuse_to_harm
from search_or_label.layout import Layout
from search_or_label.quality.overview import Overview
from search_or_label.report.closing import quality_table
from search_or_label.settings.loading import read_config
from search_or_label.study.exporting import export, own_files
from search_or_label.study.inputs import Inputs
from search_or_label.study.tag_files import Order, unmerge
from search_or_label.terminal import shown, text_table, warn
from search_or_label.workflow.plan import rival_notices


def execute(arguments: argparse.Namespace) -> None:
    config, layout = read_config(arguments.config), Layout(arguments.config.parent)
    settings = config.export.overruled(
        arguments.precision,
        dict(arguments.threshold),
        arguments.confidence,
        each_concept=arguments.each_concept,
    )
    inputs = Inputs(layout, config)
    if arguments.unmerge:
        undone = unmerge(inputs)
        print(f"Took the tags of search-or-label out of {undone.content}.", flush=True)
        warn(undone.warnings)
        return
    kind, out = (_merge_target if arguments.merge else _format_and_path)(arguments, inputs)
    if arguments.changed and (settings.promise or kind in {"labels", "model"}):
        what = "A promise is about all tags" if settings.promise else f"--format {kind} has no tags"
        raise StudyError(f"{what}, so it cannot go with --changed.")
    if arguments.confidence and kind in {"labels", "model"}:
        raise StudyError(f"A promise is about this study's tags, so --format {kind} takes none.")
    refuse_to_harm(out, own_files(layout, config, arguments.config))
    warn(rival_notices(layout, arguments.config))
    exported = export(inputs, settings, Order(kind, out, arguments.changed, arguments.merge))
    if (tagging := exported.tagging) and kind == "model":
        stated = ["concept", "threshold", "aim", "model_precision", "model_recall"]
        print(text_table(tagging.thresholds[stated].rename(columns=lambda n: n.replace("_", " "))))
        print("\nPrecision and recall are estimates.")
    elif tagging:
        assessment = tagging.assessment
        overview = Overview.of(assessment.table, assessment.prospects)
        print(quality_table(assessment.table), overview, sep="\n\n")
    print(f"Wrote {exported.content} to {shown(out)}.")
    for what, path in exported.beside.items():
        print(f"The {what} in {shown(path)}.", flush=True)
    if arguments.merge and layout.sidecar_backups.exists():
        print(f"Your sidecars as they were are in {shown(layout.sidecar_backups)}.")
    if advice := "`export --unmerge` takes the tags out." if arguments.merge else exported.advice:
        print(advice, flush=True)
    warn(exported.warnings)


def _merge_target(arguments: argparse.Namespace, inputs: Inputs) -> tuple[str, Path]:
    kind, folder = arguments.format or "xmp", inputs.library.folder
    if not kind.startswith("xmp"):
        raise StudyError("--merge is for --format xmp and xmp-lightroom.")
    if folder is None or (arguments.out and arguments.out.resolve() != folder.resolve()):
        raise StudyError("--merge writes beside the study's `photos`, and takes no other --out.")
    return kind, folder


def _format_and_path(arguments: argparse.Namespace, inputs: Inputs) -> tuple[str, Path]:
    by_extension = {Path(name).suffix: kind for kind, name in reversed(EXPORT_NAMES.items())}
    suffix = arguments.out.suffix.lower() if arguments.out else ""
    kind = arguments.format or (by_extension.get(suffix, "csv") if suffix else "csv")
    out: Path = arguments.out or inputs.layout.exports / EXPORT_NAMES[kind]
    is_folder = out.is_dir() or not (out.suffix or out.exists() or kind == "model")
    return kind, out / EXPORT_NAMES[kind] if is_folder and not kind.startswith("xmp") else out
