"""The work of `export`."""

import argparse
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import written_whole
from search_or_label.formats import imagefolder, label_studio, sidecars
from search_or_label.formats.records import by_photo
from search_or_label.steps.current import CurrentInputs
from search_or_label.steps.tagging import Tagging, tag_collection
from search_or_label.study.config.loading import read_config
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labelling_layout import STORE
from search_or_label.study.photos import PICTURE_SUFFIXES
from search_or_label.study.sheets import WORKBOOK_SUFFIXES
from search_or_label.study.tables import write_csv
from search_or_label.terminal import shown, text_table, warn

_EXPORTS = Path("exports")


def export(arguments: argparse.Namespace, kind: str, default_name: str) -> None:
    config = read_config(arguments.config)
    settings = config.export.overruled(arguments.precision, dict(arguments.threshold))
    out: Path = arguments.out or _EXPORTS / default_name
    if not kind.startswith("xmp") and (out.is_dir() or not (out.suffix or out.exists())):
        out /= default_name
    _refuse_to_harm(out, config, arguments.config)
    inputs, name = CurrentInputs(config), shown(out, arguments.started_in)
    if kind == "labels":
        _write_table(out, labels := inputs.label_table(), parquet=out.suffix.lower() == ".parquet")
        print(f"Wrote {len(labels):,} labels to {name}.")
        return
    tagging = tag_collection(inputs, settings)
    warnings = _write_tags(kind, out, tagging, inputs)
    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    beside = out if kind in {"csv", "parquet", "label-studio"} else _EXPORTS / default_name
    record = beside.with_name(f"{beside.stem}.thresholds.csv")
    write_csv(record, tagging.thresholds)
    stated = tagging.thresholds.drop(columns=["calibrated", "model_precision", "model_recall"])
    print(text_table(stated.rename(columns=lambda name: name.replace("_", " "))), end="\n\n")
    print(
        f"Wrote {len(tagging.tags):,} tags for {tagging.tags['image'].nunique():,} of "
        f"{len(tagging.images):,} photos to {name}.\nPrecision and recall are estimates. "
        f"This table is in {shown(record, arguments.started_in)}.",
        flush=True,
    )
    warn([*tagging.warnings, *warnings])


def _write_tags(kind: str, out: Path, tagging: Tagging, inputs: CurrentInputs) -> list[str]:
    """Return warnings."""
    if kind in {"csv", "parquet"}:
        _write_table(out, tagging.tags, parquet=kind == "parquet")
        return []
    photos = by_photo(tagging.images, tagging.tags, inputs.path_on_disk)
    if kind == "imagefolder":
        imagefolder.write_metadata(out, photos)
    elif kind == "label-studio":
        label_studio.write_tasks(out, photos, inputs.folder.resolve().name if inputs.folder else "")
        names = [concept.name for concept in inputs.concepts]
        label_studio.write_interface(out.with_name(f"{out.stem}.interface.xml"), names)
    elif kept := sidecars.write_sidecars(
        out, photos, set(map(inputs.path_on_disk, tagging.unscored)), by_stem=kind != "xmp"
    ):
        return [
            f"{len(kept):,} sidecars of your own, such as {kept[0]}, were left as they are, "
            "so they lack the new tags. Export to another folder to get those."
        ]
    return []


def _write_table(path: Path, table: pd.DataFrame, *, parquet: bool) -> None:
    if parquet:
        with written_whole(path) as partial:
            table.to_parquet(partial, index=False)
    else:
        write_csv(path, table)


def _refuse_to_harm(out: Path, config: StudyConfig, config_file: Path) -> None:
    files = [config_file, STORE, config.labels]
    files += [section.file for section in (config.tags, config.web, *config.spaces) if section]
    if not isinstance(config.labels_complete, bool):
        files += map(Path, config.labels_complete)
    if out.is_file() and any(file and file.exists() and out.samefile(file) for file in files):
        raise StudyError(f"{out}: is an input of the study. Choose another --out.")
    if out.suffix.lower() in (*PICTURE_SUFFIXES, *WORKBOOK_SUFFIXES, ".xmp", ".tsv"):
        raise StudyError(f"{out}: no export is a {out.suffix} file. Choose another --out.")
