"""Writing the tags, the labels or the models, with the records that go with them."""

from dataclasses import dataclass, field
from pathlib import Path

from search_or_label.files import write_text
from search_or_label.formats import EXPORT_NAMES, imagefolder, label_studio, sidecars
from search_or_label.formats.model_file import write_models
from search_or_label.formats.records import by_photo
from search_or_label.project.inputs import Inputs
from search_or_label.project.paths import Project
from search_or_label.project.tagging import Tagging, tabulate_labels, tag_collection
from search_or_label.project.take_away import models_to_take_away
from search_or_label.report.statement import render_statement
from search_or_label.study.config.study import ExportSettings, StudyConfig
from search_or_label.study.tables import write_csv, write_table


@dataclass(frozen=True)
class Exported:
    content: str
    """In words."""
    warnings: list[str]
    tagging: Tagging | None = None
    beside: dict[str, Path] = field(default_factory=dict)
    """The further files, by what they hold."""


def export(inputs: Inputs, settings: ExportSettings, kind: str, out: Path) -> Exported:
    """`kind` is one of `EXPORT_NAMES`."""
    if kind == "labels":
        labels, warnings = tabulate_labels(inputs)
        write_table(out, labels)
        return Exported(f"{len(labels):,} labels", warnings)
    if kind == "model":
        models, tagging = models_to_take_away(inputs, settings)
        write_models(out, models)
        warnings, content = [], f"the models of {len(models.by_concept):,} concepts"
    else:
        tagging = tag_collection(inputs, settings)
        warnings = _write_tags(kind, out, tagging, inputs)
        tagged = f"{tagging.tags['image'].nunique():,} of {len(tagging.images):,} photos"
        content = f"{len(tagging.tags):,} tags for {tagged}"
    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    is_beside = kind in {"csv", "parquet", "label-studio"}
    place = out if is_beside else inputs.project.exports / EXPORT_NAMES[kind]
    record, statement = (
        place.with_name(f"{place.stem}.{end}") for end in ("thresholds.csv", "statement.html")
    )
    write_csv(record, tagging.thresholds)
    beside = {"thresholds are": record}
    if kind == "label-studio":
        beside["interface is"] = out.with_name(f"{out.stem}.interface.xml")
    if delivery := tagging.assessment.delivery:
        write_text(statement, render_statement(inputs.project, tagging, delivery, out))
        beside["statement of the promise is"] = statement
    else:
        # It would be taken for a promise about the tags that have replaced its own.
        statement.unlink(missing_ok=True)
    return Exported(content, [*tagging.warnings, *warnings], tagging, beside)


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


def own_files(project: Project, config: StudyConfig, config_file: Path) -> list[Path]:
    files = [section.file for section in (config.tags, config.web, *config.spaces) if section]
    if not isinstance(config.labels_complete, bool):
        files += map(Path, config.labels_complete)
    named = [project.root / file for file in (config.labels, *files) if file]
    return [config_file, project.label_store, *named]
