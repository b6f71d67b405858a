"""`export`: write the final tags, the human labels, or the models."""

import argparse
from pathlib import Path

from search_or_label.commands.arguments import EXPORT_NAMES
from search_or_label.formats import imagefolder, label_studio, sidecars
from search_or_label.formats.model_file import write_models
from search_or_label.formats.records import by_photo
from search_or_label.project.inputs import Inputs
from search_or_label.project.paths import Project
from search_or_label.project.plan import rival_notices
from search_or_label.project.tagging import Tagging, tabulate_labels, tag_collection
from search_or_label.project.take_away import models_to_take_away
from search_or_label.study.config.loading import read_config
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.tables import refuse_to_harm, write_csv, write_table
from search_or_label.terminal import shown, text_table, warn


def execute(arguments: argparse.Namespace) -> None:
    config, project = read_config(arguments.config), Project(arguments.config.parent)
    settings = config.export.overruled(arguments.precision, dict(arguments.threshold))
    kind, out = _format_and_path(arguments, project)
    refuse_to_harm(out, _own_files(project, config, arguments.config))
    inputs = Inputs(project, config)
    warn(rival_notices(project, arguments.config))
    if kind == "labels":
        labels, warnings = tabulate_labels(inputs)
        write_table(out, labels)
        print(f"Wrote {len(labels):,} labels to {shown(out)}.", flush=True)
        warn(warnings)
        return
    if kind == "model":
        models, tagging = models_to_take_away(inputs, settings)
        write_models(out, models)
        warnings, stated = [], ["concept", "threshold", "aim", "model_precision", "model_recall"]
        written = f"the models of {len(models.by_concept):,} concepts"
    else:
        tagging = tag_collection(inputs, settings)
        warnings = _write_tags(kind, out, tagging, inputs)
        stated = ["concept", "threshold", "aim", "by_person", "by_model", "precision", "recall"]
        tagged = f"{tagging.tags['image'].nunique():,} of {len(tagging.images):,} photos"
        written = f"{len(tagging.tags):,} tags for {tagged}"
    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    is_beside = kind in {"csv", "parquet", "label-studio"}
    beside = out if is_beside else project.exports / EXPORT_NAMES[kind]
    record = beside.with_name(f"{beside.stem}.thresholds.csv")
    write_csv(record, tagging.thresholds)
    print(text_table(tagging.thresholds[stated].rename(columns=lambda n: n.replace("_", " "))))
    print(f"\nWrote {written} to {shown(out)}.")
    print(f"Precision and recall are estimates. This table is in {shown(record)}.", flush=True)
    warn([*tagging.warnings, *warnings])


def _format_and_path(arguments: argparse.Namespace, project: Project) -> tuple[str, Path]:
    by_extension = {Path(name).suffix: kind for kind, name in reversed(EXPORT_NAMES.items())}
    suffix = arguments.out.suffix.lower() if arguments.out else ""
    kind = arguments.format or (by_extension.get(suffix, "csv") if suffix else "csv")
    out: Path = arguments.out or project.exports / EXPORT_NAMES[kind]
    is_folder = out.is_dir() or not (out.suffix or out.exists() or kind == "model")
    return kind, out / EXPORT_NAMES[kind] if is_folder and not kind.startswith("xmp") else out


def _write_tags(kind: str, out: Path, tagging: Tagging, inputs: Inputs) -> list[str]:
    """Return warnings."""
    if kind in {"csv", "parquet"}:
        write_table(out, tagging.tags, parquet=kind == "parquet")
        return []
    library, folder = inputs.library, inputs.library.folder
    photos = by_photo(tagging.images, tagging.tags, library.path_on_disk)
    if kind == "imagefolder":
        imagefolder.write_metadata(out, photos)
    elif kind == "label-studio":
        label_studio.write_tasks(out, photos, folder.resolve().name if folder else "")
        names = [concept.name for concept in inputs.concepts]
        label_studio.write_interface(out.with_name(f"{out.stem}.interface.xml"), names)
    else:
        if folder and out.resolve() == folder.resolve():
            # A sidecar cannot go onto a drive that is away, and must not go into its mount point.
            away = set(map(library.path_on_disk, library.out_of_reach))
            photos = [photo for photo in photos if photo.path not in away]
        same_picture = set(tagging.unscored) - set(inputs.hashes.reused_names(tagging.unscored))
        unscored = set(map(library.path_on_disk, same_picture))
        if kept := sidecars.write_sidecars(out, photos, unscored, by_stem=kind != "xmp"):
            return [
                f"{len(kept):,} sidecars of your own, such as {kept[0]}, were left as they are, "
                "so they lack the new tags. Export to another folder to get those."
            ]
    return []


def _own_files(project: Project, config: StudyConfig, config_file: Path) -> list[Path]:
    files = [section.file for section in (config.tags, config.web, *config.spaces) if section]
    if not isinstance(config.labels_complete, bool):
        files += map(Path, config.labels_complete)
    named = [project.root / file for file in (config.labels, *files) if file]
    return [config_file, project.label_store, *named]
